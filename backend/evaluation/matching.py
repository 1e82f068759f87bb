"""Pairing finds with labels: by falling score, with the best free label above IoU 0.5."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from ..drawing.figure import Points
from ..labels.shapes import Shape

MATCH_IOU = 0.5


@dataclass(frozen=True)
class Find:
    """One feature that the product wrote, in the image file's own pixels."""

    score: float
    box_px: Points
    """The upright box's top left and bottom right."""
    corners_px: Points | None = None
    """The oriented box, its first edge across the nose; None where the pose is unknown."""


@dataclass(frozen=True)
class Pairing:
    """One image's finds and labels. A higher threshold only drops pairs: none changes partner."""

    hits: list[tuple[Find, Shape]]
    false_finds: list[Find]
    unfound: list[Shape]

    def at(self, threshold: float) -> "Pairing":
        """What is left when finds under the threshold are dropped."""
        return Pairing(
            [(find, label) for find, label in self.hits if find.score >= threshold],
            [find for find in self.false_finds if find.score >= threshold],
            self.unfound + [label for find, label in self.hits if find.score < threshold],
        )


def pooled(pairings: Sequence[Pairing]) -> Pairing:
    """Many images' pairings as one."""
    return Pairing(
        [hit for pairing in pairings for hit in pairing.hits],
        [find for pairing in pairings for find in pairing.false_finds],
        [label for pairing in pairings for label in pairing.unfound],
    )


def pair(finds: Sequence[Find], labels: Sequence[Shape]) -> Pairing:
    """Pair one image's finds with its labels. Finds on doubtful labels are left out."""
    sure = [label for label in labels if not label.doubtful]
    doubtful = shapely.union_all([_upright(label) for label in labels if label.doubtful])
    index = shapely.STRtree([_upright(label) for label in sure])
    free = set(range(len(sure)))
    hits, false_finds = [], []
    for find in sorted(finds, key=lambda find: -find.score):
        box = _upright(find)
        near: NDArray[np.intp] = index.query(box)
        overlaps = {row: _overlap(find, sure[row]) for row in sorted(free.intersection(near))}
        best = max(overlaps, key=overlaps.__getitem__, default=None)
        if best is not None and overlaps[best] > MATCH_IOU:
            free.remove(best)
            hits.append((find, sure[best]))
        elif box.intersection(doubtful).area <= box.area / 2:
            false_finds.append(find)
    return Pairing(hits, false_finds, [sure[row] for row in sorted(free)])


def _overlap(find: Find, label: Shape) -> float:
    upright = _iou(_upright(find), _upright(label))
    if label.corners_px is None:
        return upright
    # The upright box round an oriented label is up to three times the aircraft's own, so a
    # perfect find could fail against it: like is also compared with like.
    found = _upright(find) if find.corners_px is None else shapely.Polygon(find.corners_px)
    return max(upright, _iou(found, shapely.MultiPoint(label.corners_px).convex_hull))


def _upright(thing: Find | Shape) -> shapely.Geometry:
    return shapely.box(*thing.box_px.ravel())


def _iou(first: shapely.Geometry, second: shapely.Geometry) -> float:
    shared = first.intersection(second).area
    return float(shared / (first.area + second.area - shared))
