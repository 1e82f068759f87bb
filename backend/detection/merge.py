"""Keeping one of each group of overlapping shapes, whatever order they came in."""

from collections.abc import Callable

import numpy as np
import shapely
from numpy.typing import NDArray

from ..models.views import Floats
from .boxes import Rows
from .finds import Finds

SAME_AIRCRAFT_OVERLAP = 0.55


def distinct_places(places: Floats, most_overlap: float) -> Floats:
    """Ordinary suppression: by falling score, at an intersection over union of `most_overlap`."""
    boxes = places[:, 1:5]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)

    def clash(one: Rows, other: Rows) -> NDArray[np.bool_]:
        low = np.maximum(boxes[one, :2], boxes[other, :2])
        shared = (np.minimum(boxes[one, 2:], boxes[other, 2:]) - low).prod(axis=1)
        return np.asarray(shared > most_overlap * (areas[one] + areas[other] - shared))

    return places[_suppress(shapely.box(*boxes.T), places[:, 0], boxes, clash)]


def distinct_aircraft(finds: Finds) -> Finds:
    """Suppression by oriented overlap: neighbours parked wing to wing stay, fragments go."""
    shapes = _diamonds(finds)
    areas = shapely.area(shapes)

    def clash(one: Rows, other: Rows) -> NDArray[np.bool_]:
        shared = shapely.area(shapely.intersection(shapes[one], shapes[other]))
        return np.asarray(shared > SAME_AIRCRAFT_OVERLAP * np.minimum(areas[one], areas[other]))

    # A tailplane can pass for an aircraft, so of two about as likely the larger wins.
    kept = _suppress(shapes, finds.scores * areas**0.03, finds.boxes_px, clash)
    return finds[kept[np.argsort(-finds.scores[kept], kind="stable")]]


def _diamonds(finds: Finds) -> NDArray[np.object_]:
    """Nose, wing tips and tail; or the middles of the box's sides, where there is no pose."""
    low, high = finds.boxes_px[:, :2], finds.boxes_px[:, 2:]
    upright = np.column_stack([(low + high) / 2, (high - low)[:, ::-1], np.zeros(len(finds))])
    x, y, length, span, heading_deg = np.where(np.isnan(finds.poses), upright, finds.poses).T
    forwards = -1j * np.exp(1j * np.radians(heading_deg))
    tips = x + 1j * y + forwards * np.array([length, 1j * span, -length, -1j * span]) / 2
    return np.asarray(shapely.polygons(np.stack([tips.real.T, tips.imag.T], axis=2)))


def _suppress(
    shapes: NDArray[np.object_],
    merit: Floats,
    boxes: Floats,
    clash: Callable[[Rows, Rows], NDArray[np.bool_]],
) -> Rows:
    order = np.lexsort([*boxes.T, -merit])
    better, worse = shapely.STRtree(shapes[order]).query(shapes[order])
    better, worse = better[better < worse], worse[better < worse]
    clashing = clash(order[better], order[worse])
    dropped = set()
    # The query lists pairs by their first shape, so each one's fate is known before its turn.
    for winner, loser in zip(better[clashing].tolist(), worse[clashing].tolist(), strict=True):
        if winner not in dropped:
            dropped.add(loser)
    return np.delete(order, list(dropped))
