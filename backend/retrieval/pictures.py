"""From a plan to the squares that the model sees, and the thumbnails that the user sees."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import simplejpeg

from ..imagery.plan import Plan
from ..imagery.scene import Scene
from ..imagery.source import Source
from ..imagery.stretch import Picture
from .framing import plan_query

Item = TypeVar("Item")

THUMBNAIL_PX = 128
_MOST_SQUARES = 4
_MOST_SQUASH = 1.5
_HEARTBEAT_S = 0.2


def read_whole(plan: Plan) -> tuple[Picture, Scene]:
    """A plan's grid as one picture, and the scene that places it."""
    with closing(Scene(plan)) as scene:
        picture = np.empty((scene.height, scene.width, 3), np.uint8)
        scene.read(0, 0, picture)
    if scene.failure and not scene.missing().is_empty:
        raise plan.source.error(f"could not be read ({scene.failure})")
    return picture, scene


def read_picture(file: Path, side_px: int) -> Picture:
    """A whole file as one square, read as a gallery reads it."""
    return _resized(read_whole(plan_query(Source(file), None, None))[0], side_px, side_px)


def squares_of(picture: Picture, side_px: int) -> list[Picture]:
    """The picture as one square or, if that would squash it, as several along its length."""
    axis = int(picture.shape[1] > picture.shape[0])
    long, short = picture.shape[axis], picture.shape[1 - axis]
    count = min(round(long / short), _MOST_SQUARES)
    length = int(min(long / count, _MOST_SQUASH * short))
    starts = (int((number + 0.5) * long / count - length / 2) for number in range(count))
    parts = (picture[:, at : at + length] if axis else picture[at : at + length] for at in starts)
    return [_resized(part, side_px, side_px) for part in parts]


def thumbnail_of(picture: Picture) -> bytes:
    """A JPEG of the picture's own shape."""
    height, width = (
        max(1, THUMBNAIL_PX * side // max(picture.shape[:2])) for side in picture.shape[:2]
    )
    return bytes(simplejpeg.encode_jpeg(_resized(picture, width, height), 80, "RGB", "420"))


def is_featureless(picture: Picture) -> bool:
    """All of one colour."""
    return bool(cv2.meanStdDev(picture)[1].max() < 0.05)


def is_mostly_nodata(picture: Picture) -> bool:
    black = cv2.inRange(picture, np.zeros(3), np.zeros(3))
    return 2 * cv2.countNonZero(black) > black.size


def read_ahead(items: Iterator[Item], heartbeat: Callable[[], None]) -> Generator[Item, None, None]:
    """Makes each item on another thread while the one before is used. `heartbeat` may raise."""
    with ThreadPoolExecutor(1, "read") as thread:
        coming = thread.submit(next, items, None)
        while True:
            heartbeat()
            if wait([coming], _HEARTBEAT_S).not_done:
                continue
            if (item := coming.result()) is None:
                return
            coming = thread.submit(next, items, None)
            yield item


def _resized(picture: Picture, width: int, height: int) -> Picture:
    how = cv2.INTER_AREA if width <= picture.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, (width, height), interpolation=how), dtype=np.uint8)
