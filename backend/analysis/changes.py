"""What became of each aircraft between two surveys."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..imagery.placement import Points
from .matching import Flags, lies_within, match_dates
from .plane import Shapes
from .surveys import Survey
from .tables import Finds, Results

ARRIVED, DEPARTED, STAYED, UNOBSERVED = CHANGES = "arrived", "departed", "stayed", "unobserved"

_EDGE_DOUBT_M = 4.0  # how well the edge of nodata, and the shift there, are known
_SMALLEST_AIRCRAFT_PX = 14


@dataclass(frozen=True)
class Changes:
    """One of `CHANGES` for each find of each survey."""

    before: Shapes
    after: Shapes
    misalignment_m: float | None
    """The median distance between the two places of an aircraft that stayed."""

    def count(self, change: str) -> int:
        earlier = 0 if change == STAYED else (self.before == change).sum()
        return int(earlier + (self.after == change).sum())


def find_changes(results: Results, before: Survey, after: Survey) -> Changes:
    matches = match_dates(results, before.finds, after.finds)
    backwards_m = {looks[::-1]: -shift for looks, shift in matches.shifts_m.items()}
    sides = []
    for survey, other, stayed, shifts_m, change in (
        (before, after, matches.first, matches.shifts_m, DEPARTED),
        (after, before, matches.second, backwards_m, ARRIVED),
    ):
        words = np.full(len(survey.finds), UNOBSERVED, dtype=object)
        words[stayed] = STAYED
        rest = np.flatnonzero(words != STAYED)
        words[rest[_would_show(results, survey.finds[rest], other, shifts_m)]] = change
        sides.append(words)
    places = before.finds.centre[matches.first]
    moves_m = np.hypot(*(after.finds.centre[matches.second] - places).T)
    moves_m *= results.plane.scale_m(places)
    is_known = len(moves_m) and results.is_measured
    return Changes(sides[0], sides[1], round(float(np.median(moves_m)), 1) if is_known else None)


def _would_show(
    results: Results, finds: Finds, other: Survey, shifts_m: dict[tuple[int, int], Points]
) -> Flags:
    """Whether the other survey would hold each find, had the aircraft been there.

    One of its looks must have searched all of that ground, finely enough and with a threshold
    that lets such a find through.
    """
    numbers = np.array([look.number for look in other.looks], dtype=np.intp)
    footprints = results.column("footprint")
    rows, near = shapely.STRtree(footprints[numbers]).query(shapely.points(finds.centre))
    there, theirs = finds[rows], numbers[near]
    pairs = zip(there.look.tolist(), theirs.tolist(), strict=True)
    moves_m = np.array([shifts_m.get(pair, (0, 0)) for pair in pairs]).reshape(-1, 2)
    scales_m = results.plane.scale_m(there.centre)
    radii = (there.size_m / 2 + _EDGE_DOUBT_M) / scales_m
    is_searched = lies_within(footprints[theirs], there.centre + moves_m / scales_m[:, None], radii)

    gsds_m, thresholds = results.column("gsd_m", float), results.column("threshold", float)
    is_coarser = gsds_m[theirs] > 1.25 * gsds_m[there.look]
    is_too_small = is_coarser & (there.size_m < _SMALLEST_AIRCRAFT_PX * gsds_m[theirs])
    is_stricter = thresholds[theirs] > thresholds[there.look]
    is_too_faint = is_stricter & (there.score < thresholds[theirs]) & ~there.is_reviewed
    would_show = np.zeros(len(finds), bool)
    would_show[rows[is_searched & ~is_too_small & ~is_too_faint]] = True
    return would_show
