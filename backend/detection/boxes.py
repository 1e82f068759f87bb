"""Upright boxes, as rows of left, top, right and bottom."""

import numpy as np
from numpy.typing import NDArray

from ..models.views import Floats

Rows = NDArray[np.intp]


def centres_of(boxes: Floats) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def sizes_of(boxes: Floats) -> Floats:
    """Each box's longer side."""
    sizes: Floats = (boxes[:, 2:] - boxes[:, :2]).max(axis=1).clip(min=1)
    return sizes


def squares(centres: Floats, sizes: Floats) -> Floats:
    reach = sizes[:, None] / 2
    return np.hstack([centres - reach, centres + reach])


def pairs_within(reach: Floats, centres: Floats, points: Floats) -> tuple[Rows, Rows]:
    """Each centre's row, paired with that of each point within the centre's own `reach`."""
    by_x = np.argsort(points[:, 0])
    first, last = np.searchsorted(points[by_x, 0], [centres[:, 0] - reach, centres[:, 0] + reach])
    centre = np.repeat(np.arange(len(centres)), last - first)
    point = by_x[np.arange(len(centre)) + (last - np.cumsum(last - first))[centre]]
    is_near = np.hypot(*(points[point] - centres[centre]).T) < reach[centre]
    return centre[is_near], point[is_near]
