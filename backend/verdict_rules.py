"""What a verdict is, and which find it is about. Standard library only: QGIS imports it.

A verdict names a picture and a place, never a feature, so it holds for any later run.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .protocol import PlaneSightError

VERDICTS_LAYER = "verdicts"
VERDICTS_FORMAT = 1
MEASURES = ("length_m", "wingspan_m", "heading_deg")
VERDICT_FIELDS = ("verdict", "source", "acquired", "score", *MEASURES, "decided", "format")
ACCEPTED, REJECTED, ADDED = "accepted", "rejected", "added"

_REACH = 0.3
"""Of a verdict's width and height. The aircraft on the next stand is at least twice as far."""
_MOST_SIZE_RATIO = 2.2
"""A turned rectangle's bounds are up to twice those of the upright box round the same aircraft."""


class Spot(NamedTuple):
    """Where a find or a verdict is: in which picture, and its bounds there."""

    source: str | None
    acquired: object
    """Any kind of date, or None."""
    left: float
    bottom: float
    right: float
    top: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2


def same_day(one: object, other: object) -> bool:
    """A file may be replaced by a later picture, or be given its date only after a review."""
    return one is None or other is None or one == other


def pair_up(verdicts: Sequence[Spot], finds: Sequence[Spot]) -> dict[int, int]:
    """The verdict of each find that has one, both by position. No verdict serves two finds."""
    by_source = defaultdict(list)
    for number, find in enumerate(finds):
        if find.left <= find.right:  # A feature with no shape has NaN, which can't be sorted.
            by_source[find.source].append((*find.centre, number))
    for row in by_source.values():
        row.sort()

    candidates = []
    for verdict_number, verdict in enumerate(verdicts):
        row, (x, y) = by_source[verdict.source], verdict.centre
        across = _REACH * (verdict.right - verdict.left)
        along = _REACH * (verdict.top - verdict.bottom)
        strip = row[bisect_left(row, (x - across,)) : bisect_right(row, (x + across,))]
        for number in [number for _, find_y, number in strip if abs(find_y - y) <= along]:
            if (offset := _offset(verdict, finds[number])) <= _REACH:
                candidates.append((offset, number, verdict_number))

    pairs: dict[int, int] = {}
    used = set()
    for _, number, verdict_number in sorted(candidates):
        if number not in pairs and verdict_number not in used:
            pairs[number] = verdict_number
            used.add(verdict_number)
    return pairs


def check_verdicts(
    file: object, fields: Iterable[str], formats: Iterable[object], verdicts: Iterable[object]
) -> None:
    """Refuses a layer that would be misread."""
    if any(isinstance(each, (int, float)) and each > VERDICTS_FORMAT for each in formats):
        raise PlaneSightError(f"{file}: its verdicts are from a newer PlaneSight; update this one")
    if missing := ", ".join(sorted(set(VERDICT_FIELDS) - set(fields))):
        raise PlaneSightError(f"{file}: its layer verdicts lacks the fields {missing}")
    for word in set(verdicts) - {ACCEPTED, REJECTED, ADDED}:
        raise PlaneSightError(f"{file}: the verdict {word!r} is not accepted, rejected or added")


def _offset(verdict: Spot, find: Spot) -> float:
    """How far apart their centres are, in sizes of the verdict. 1 if they can't be the same."""
    width, height = verdict.right - verdict.left, verdict.top - verdict.bottom
    if not (width > 0 and height > 0 and same_day(verdict.acquired, find.acquired)):
        return 1
    ratio = ((find.right - find.left) * (find.top - find.bottom) / (width * height)) ** 0.5
    if ratio and not 1 / _MOST_SIZE_RATIO <= ratio <= _MOST_SIZE_RATIO:  # A point has no size.
        return 1
    (x, y), (find_x, find_y) = verdict.centre, find.centre
    return max(abs(find_x - x) / width, abs(find_y - y) / height)
