"""Which finds of two looks are the same aircraft."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.placement import Points
from .alignment import LONGEST_SHIFT_M, align
from .plane import Shapes
from .tables import Finds, Numbers, Results, Rows

Flags = NDArray[np.bool_]

_LEAST_REACH_M = 4.0
_REACH = 0.25  # of an aircraft's size; the next stand is four times as far
_CUT_REACH = 0.6  # The middle of half an aircraft is not the aircraft's.
_MOST_RATIO, _MOST_MEAN_RATIO, _MOST_OUTLINE_RATIO = 1.3, 1.2, 1.5
_MEASURING_ERROR_M = 2.0
_MOST_TURN_DEG = 45.0
_COMPASS = np.column_stack([np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)])


@dataclass(frozen=True)
class Matches:
    """Rows of two tables that are the same aircraft."""

    first: Rows
    second: Rows
    shifts_m: dict[tuple[int, int], Points]
    """East and north, from a look of the first table to one of the second."""


def match_dates(results: Results, before: Finds, after: Finds) -> Matches:
    """Aircraft that are alike, and stand in the same place once the images are aligned."""
    first, second = _neighbours(results, before, after)
    return _match(results, before, after, first, second, is_one_day=False)


def repeats(results: Results, finds: Finds) -> Rows:
    """The finds of one date that another look shows better."""
    first, second = _neighbours(results, finds, finds)
    apart = finds.look[first] < finds.look[second]
    if not apart.any():
        return np.empty(0, np.intp)
    matches = _match(results, finds, finds, first[apart], second[apart], is_one_day=True)
    is_cut = _is_cut(results, finds)
    merit = 4 * finds.is_reviewed + 2 * ~is_cut + np.nan_to_num(finds.score)
    keeps_first = merit[matches.first] >= merit[matches.second]
    return np.where(keeps_first, matches.second, matches.first)


def lies_within(footprints: Shapes, centres: Points, radii: Numbers) -> Flags:
    """Whether each circle on the plane is inside its footprint."""
    inside = shapely.intersects_xy(footprints, *centres.T)
    for direction in _COMPASS:
        inside &= shapely.intersects_xy(footprints, *(centres + radii[:, None] * direction).T)
    return np.asarray(inside)


def _is_cut(results: Results, finds: Finds) -> Flags:
    """Whether the edge of its own look may have cut each find."""
    footprints = results.column("footprint")[finds.look]
    radii = (finds.size_m / 2 + 1) / results.plane.scale_m(finds.centre)
    return np.asarray(~lies_within(footprints, finds.centre, radii) & ~shapely.is_empty(footprints))


def _covers(results: Results, looks: Rows, places: Points) -> Flags:
    """Whether each look searched each place, or may have."""
    footprints = results.column("footprint")[looks]
    return np.asarray(shapely.intersects_xy(footprints, *places.T) | shapely.is_empty(footprints))


def _neighbours(results: Results, these: Finds, those: Finds) -> tuple[Rows, Rows]:
    reach_m = LONGEST_SHIFT_M + np.maximum(_LEAST_REACH_M, _REACH * these.size_m)
    reach = (reach_m / results.plane.scale_m(these.centre))[:, None]
    boxes = shapely.box(*(these.centre - reach).T, *(these.centre + reach).T)
    first, second = shapely.STRtree(shapely.points(those.centre)).query(boxes)
    return first, second


def _match(
    results: Results, these: Finds, those: Finds, first: Rows, second: Rows, is_one_day: bool
) -> Matches:
    cuts = _is_cut(results, these)[first], _is_cut(results, those)[second]
    is_cut = cuts[0] | cuts[1]
    sizes_m = np.maximum(these.size_m[first], those.size_m[second])
    unlike = _unlikeness(these, those, first, second, cuts, sizes_m)
    places, scales_m = these.centre[first], results.plane.scale_m(these.centre)[first, None]
    offsets_m = (those.centre[second] - places) * scales_m
    scenes = these.look[first] * len(results.looks) + those.look[second]
    # Two rows on either side of the seam between tiles are not one row, seen twice.
    is_shared = _covers(results, those.look[second], places)
    is_shared &= _covers(results, these.look[first], those.centre[second])
    weights = np.exp(-(unlike**2) / 2) * ((unlike <= 1) & is_shared & ~is_cut)
    overall_m, local_m = align(scenes, first, places, offsets_m, weights)

    reaches_m = np.maximum(_LEAST_REACH_M, np.where(is_cut, _CUT_REACH, _REACH) * sizes_m)
    distances = np.hypot(*(offsets_m - local_m).T) / reaches_m
    # Within a day, one place holds one aircraft, even if two images measure it differently.
    near = np.flatnonzero((distances <= 1) & (unlike <= (3 if is_one_day else 1)))
    near = near[np.argsort((distances + unlike / 4 + is_cut)[near], kind="stable")]
    claims = first[near], second[near]
    if is_one_day:  # A find has one twin in each other look.
        count = len(results.looks)
        claims = (
            claims[0] * count + those.look[claims[1]],
            claims[1] * count + these.look[claims[0]],
        )
    chosen = near[_first_come(*claims)]
    _, examples = np.unique(scenes, return_index=True)
    shifts_m = {divmod(int(scenes[row]), len(results.looks)): overall_m[row] for row in examples}
    return Matches(first[chosen], second[chosen], shifts_m)


def _unlikeness(
    these: Finds,
    those: Finds,
    first: Rows,
    second: Rows,
    cuts: tuple[Flags, Flags],
    sizes_m: Numbers,
) -> Numbers:
    """0 for twins, and above 1 for aircraft that are clearly different."""

    def growth(name: str) -> Numbers:
        change = np.log(getattr(those, name))[second] - np.log(getattr(these, name))[first]
        return np.asarray(change * ~np.where(change > 0, *cuts))  # A cut find looks smaller.

    length, span, slack = growth("length_m"), growth("wingspan_m"), _MEASURING_ERROR_M / sizes_m
    by_measures = np.fmax(
        np.fmax(np.abs(length), np.abs(span)) / (np.log(_MOST_RATIO) + slack),
        np.abs(length + span) / 2 / (np.log(_MOST_MEAN_RATIO) + slack),
    )
    by_outline = np.abs(growth("side_m")) / (np.log(_MOST_OUTLINE_RATIO) + slack)
    # Only the axis counts: nose and tail are the detector's likeliest confusion.
    turn_deg = np.abs((these.heading_deg[first] - those.heading_deg[second] + 90) % 180 - 90)
    by_turn = turn_deg / _MOST_TURN_DEG * ~(cuts[0] | cuts[1])
    by_size = np.where(np.isnan(by_measures), by_outline, by_measures)
    return np.asarray(np.nan_to_num(np.fmax(by_size, by_turn)))


def _first_come(firsts: Rows, seconds: Rows) -> list[int]:
    """The pairs that are left when each takes its two members from all later ones."""
    chosen, taken_firsts, taken_seconds = [], set(), set()
    for row, (first, second) in enumerate(zip(firsts.tolist(), seconds.tolist(), strict=True)):
        if first not in taken_firsts and second not in taken_seconds:
            chosen.append(row)
            taken_firsts.add(first)
            taken_seconds.add(second)
    return chosen
