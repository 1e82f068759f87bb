"""The report's chips: aircraft one by one, largest first, each turned nose up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .alignment import groups
from .pictures import View
from .plane import Shapes
from .rasters import Rasters
from .surveys import Survey
from .tables import CLASSES, Results

_SIDE_PX = 176
_CONTEXT = 1.45


@dataclass(frozen=True)
class Chip:
    picture: str
    """A data URL."""
    size_class: str
    wingspan_m: float | None
    length_m: float | None
    score: float | None
    verdict: str | None
    change: str | None


def share_out(counts: Sequence[int], most: int) -> list[int]:
    """As evenly as can be: what a date with few aircraft leaves goes to the others."""
    shares = [0] * len(counts)
    for done, row in enumerate(np.argsort(counts, kind="stable").tolist()):
        shares[row] = min(counts[row], (most - sum(shares)) // (len(counts) - done))
    return shares


def chips(
    results: Results,
    survey: Survey,
    changes: Shapes | None,
    count: int,
    rasters: Rasters,
    heartbeat: Callable[[], None],
) -> list[Chip]:
    """Of more aircraft than `count`, an even sample from the largest to the smallest."""
    by_size = np.lexsort((-survey.finds.size_m, -np.nan_to_num(survey.finds.wingspan_m)))
    rows = by_size[np.linspace(0, len(by_size) - 1, count).round().astype(int)]
    finds = survey.finds[rows]
    steps = _CONTEXT * finds.size_m / results.plane.scale_m(finds.centre) / _SIDE_PX
    views = [
        View(centre, step, _SIDE_PX, _SIDE_PX, turn_deg)
        for centre, step, turn_deg in zip(
            finds.centre, steps, np.nan_to_num(finds.heading_deg), strict=True
        )
    ]
    for group in groups(finds.look):
        look = results.looks[finds.look[group[0]]]
        rasters.paint(look, [views[row] for row in group], heartbeat)
    return [
        Chip(
            picture,
            CLASSES[size_class],
            wingspan_m=_known(finds.wingspan_m[row]),
            length_m=_known(finds.length_m[row]),
            score=_known(finds.score[row]),
            verdict=finds.verdict[row],
            change=None if changes is None else changes[rows[row]],
        )
        for row, size_class in enumerate(finds.size_class)
        if (picture := views[row].as_data_url())
    ]


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
