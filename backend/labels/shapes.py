"""One labelled object, and what a label file says about one image."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..drawing.figure import Points, turned
from ..protocol import PlaneSightError


@dataclass(frozen=True)
class Shape:
    """One labelled object, of any class."""

    kind: str
    """Its class, as the label file spells it."""
    origin: str
    """The file and line that it came from, for messages."""
    box_px: Points
    """The upright box's top left and bottom right."""
    corners_px: Points | None = None
    """An oriented box's four corners, in the file's order."""
    outline_px: Points | None = None
    doubtful: bool = False
    """Marked as difficult or as a crowd: neither finding nor missing it counts."""


@dataclass(frozen=True)
class Sheet:
    """What a label file says about one image."""

    file: Path
    image_name: PurePath
    shapes: list[Shape]
    kinds: set[str] = field(default_factory=set)
    """Classes that the file declares, whether or not this image has any."""
    size_px: tuple[int, int] | None = None
    """The width and height of the image that was labelled, where the file says."""
    gsd_m: float | None = None
    is_yolo: bool = False
    """In YOLO alone, an image beside it with no label file is one with no objects."""


def numbers(values: Sequence[Any], count: int | None = None) -> NDArray[np.float64]:
    """The values as finite numbers; ValueError if they are not, or are not `count` in all."""
    if count is not None and len(values) != count:
        raise ValueError(f"expected {count} numbers, found {len(values)}")
    return np.array([_number(value) for value in values])


def points(values: Sequence[Any], count: int | None = None) -> Points:
    """x, y, x, y... as rows."""
    if len(values) % 2:
        raise ValueError("an x has no y")
    return numbers(values, count).reshape(-1, 2)


def envelope(ring: Points) -> Points:
    """The upright box round some points."""
    return np.array([ring.min(axis=0), ring.max(axis=0)])


def corners_of(box: Points) -> Points:
    """An upright box's corners, clockwise from its top left."""
    return box.ravel()[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def turned_corners(box: Points, clockwise_deg: float) -> Points:
    """The corners of an upright box after a turn about its centre, from its top left."""
    centre = box.mean(axis=0)
    return np.asarray(turned(corners_of(box) - centre, clockwise_deg) + centre)


def pose_of(corners: Points) -> tuple[float, NDArray[np.float64]]:
    """Of a box whose first edge crosses the nose: the heading in degrees, then length and span."""
    forward = corners[:2].mean(axis=0) - corners[2:].mean(axis=0)
    across = corners[1:3].mean(axis=0) - corners[[0, 3]].mean(axis=0)
    return math.degrees(math.atan2(forward[0], -forward[1])), np.hypot(*np.c_[forward, across])


def is_square(corners: Points) -> bool:
    """Many labellers draw every aircraft as a square, which tells neither length nor span."""
    return math.isclose(*pose_of(corners)[1], rel_tol=0.01)


def shape_of_ring(kind: str, origin: str, ring: Points, doubtful: bool = False) -> Shape:
    """A polygon as what it was drawn as: an upright box, an oriented box or an outline."""
    if len(ring) > 1 and (ring[0] == ring[-1]).all():
        ring = ring[:-1]
    if len(ring) < 3:
        raise ValueError("a polygon needs three corners or more")
    shape = Shape(kind, origin, envelope(ring), doubtful=doubtful)
    if len(ring) != 4:
        return replace(shape, outline_px=ring)
    # A rectangle drawn in another CRS comes back turned by a degree or two.
    edges = np.abs(ring - np.roll(ring, 1, axis=0))
    upright = (edges.min(axis=1) <= 0.03 * edges.max(axis=1)).all()
    return shape if upright else replace(shape, corners_px=ring)


def pixel_size_m(value: Any) -> float | None:
    """A ground pixel size as label files give it, where "null" and 0 mean unknown."""
    if str(value).strip().lower() in ("", "none", "null"):
        return None
    if (size_m := _number(value)) < 0:
        raise ValueError(f"the ground pixel size {value} is negative")
    return size_m or None


@contextmanager
def blaming(origin: object) -> Iterator[None]:
    """Turn a failure to read a label into one line that says where the label is."""
    try:
        yield
    except KeyError as error:
        raise PlaneSightError(f"{origin}: {error} is missing") from error
    except UnicodeError as error:
        raise PlaneSightError(f"{origin}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise PlaneSightError(f"{origin}: {error.strerror}") from error
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        raise PlaneSightError(f"{origin}: {error}") from error


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{value!r} is not a number")
    return number
