"""A figure is something seen from above, as flat parts in metres: x to starboard, y to the tail."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Part:
    """One polygon. A rounded part is shaded as a tube that lies along the figure."""

    points: Points
    colour: Colour
    rounded: bool = False


@dataclass(frozen=True)
class Figure:
    """Parts from the lowest to the highest, and how far above the ground they cast a shadow."""

    parts: list[Part]
    height_m: float

    @cached_property
    def points(self) -> Points:
        return np.concatenate([part.points for part in self.parts])

    @cached_property
    def middle_m(self) -> Points:
        middle: Points = (self.points.min(axis=0) + self.points.max(axis=0)) / 2
        return middle

    @property
    def length_m(self) -> float:
        return float(np.ptp(self.points[:, 1]))

    @property
    def span_m(self) -> float:
        return float(np.ptp(self.points[:, 0]))


def mirrored(starboard: ArrayLike) -> Points:
    """A symmetric polygon from its right half."""
    half = np.asarray(starboard, dtype=np.float64)
    return np.concatenate([half, half[::-1] * (-1, 1)])


def tube(front: float, length: float, width: float, nose: float, tail: float) -> Points:
    """A body on the centre line, rounded over its first `nose` and tapered over its last `tail`."""
    along = [0, 0.15 * nose, 0.5 * nose, nose, 1 - tail, 1 - tail / 2, 1]
    girth = [0.08, 0.45, 0.82, 1, 1, 0.68, 0.2]
    return mirrored(
        np.stack([np.multiply(girth, width / 2), front + np.multiply(along, length)], 1)
    )


def bar(length: float, width: float, heading_deg: float = 0.0) -> Points:
    """A rectangle round the origin."""
    return turned(mirrored([(width / 2, -length / 2), (width / 2, length / 2)]), heading_deg)


def turned(points: Points, heading_deg: float) -> Points:
    """Points turned clockwise, as seen in an image, round the origin."""
    cos, sin = np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))
    moved: Points = points @ np.array([[cos, sin], [-sin, cos]])
    return moved
