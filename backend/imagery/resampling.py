"""Filling a window of the working grid from a level whose pixels have another size or shape.

Pixels are first averaged by whole factors as they are decoded, so that fine imagery neither
aliases nor fills memory. One affine warp then does the rest: under 1.8 times, a flip, a lean.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from rasterio.windows import Window

from .decoder import Level
from .grid import NEARLY
from .reader import Reader, cut
from .stretch import Picture

_BATCH_PX = 8 * 2**20  # working pixels that are resampled at a time
_WARP_PX = 4096  # OpenCV's warp takes no more than 32,767 px a side.


def resample(
    reader: Reader,
    level: Level,
    to_level: NDArray[np.float64],
    out: Picture,
    heartbeat: Callable[[], None],
) -> None:
    """Fills `out`, whose pixels the 3 x 3 matrix `to_level` takes to the level's."""
    height, width = out.shape[:2]
    if np.array_equal(to_level[:2, :2], np.eye(2)) and not (to_level % 1).any():
        window = Window(int(to_level[0, 2]), int(to_level[1, 2]), width, height)
        return reader.read(window, (1, 1), out, heartbeat)

    across, down = (2 ** max(0, int(math.log2(abs(to_level[i, i]) / NEARLY))) for i in (0, 1))
    to_shrunk = np.diag([1 / across, 1 / down, 1]) @ to_level
    size = math.ceil(level.width / across), math.ceil(level.height / down)
    batch_width = width if level.is_striped else min(width, _WARP_PX)
    batch_height = min(_WARP_PX, max(1, _BATCH_PX // batch_width))
    for batch in cut(Window(0, 0, width, height), batch_width, batch_height):
        left, top, right, bottom = _reach(to_shrunk, batch, *size)
        shrunk = np.empty((bottom - top, right - left, 3), np.uint8)
        rows = top * down, min(bottom * down, level.height)
        cols = left * across, min(right * across, level.width)
        reader.read(Window.from_slices(rows, cols), (across, down), shrunk, heartbeat)
        for part in cut(batch, _WARP_PX, _WARP_PX):
            out[part.toslices()] = _warp(shrunk, shift(-left, -top) @ to_shrunk, part)


def shift(x: float, y: float) -> NDArray[np.float64]:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], dtype=float)


def _reach(matrix: NDArray[np.float64], part: Window, width: int, height: int) -> list[int]:
    """Left, top, right and bottom of the pixels that a part is interpolated from. Never empty."""
    rows, cols = part.toranges()
    corners = (matrix @ [[*cols, *cols], [*rows, *rows[::-1]], [1] * 4])[:2]
    start = np.clip(np.floor(corners.min(axis=1)) - 1, 0, (width - 1, height - 1))
    stop = np.clip(np.ceil(corners.max(axis=1)) + 1, start + 1, (width, height))
    return [int(edge) for edge in (*start, *stop)]


def _warp(picture: Picture, to_picture: NDArray[np.float64], part: Window) -> Picture:
    left, top, right, bottom = _reach(to_picture, part, picture.shape[1], picture.shape[0])
    # OpenCV counts from the centres of pixels, not from their corners.
    matrix = shift(-left - 0.5, -top - 0.5) @ to_picture
    matrix = matrix @ shift(part.col_off + 0.5, part.row_off + 0.5)
    warped = cv2.warpAffine(
        picture[top:bottom, left:right],
        matrix[:2],
        (part.width, part.height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_CONSTANT if matrix[0, 1] else cv2.BORDER_REPLICATE,
    )
    return np.asarray(warped, dtype=np.uint8)
