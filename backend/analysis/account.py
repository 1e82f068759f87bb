"""The report's figures: what each date held, what changed, and how it was searched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..protocol import Progress
from .changes import Changes, find_changes
from .surveys import Survey, titles, told_apart
from .tables import Look, Results, Rows
from .zones import Zones

_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Day:
    """A survey, with its figures."""

    survey: Survey
    title: str
    by_class: Rows
    searched_km2: float | None
    share: float | None
    """Of the ground that any date covers. None where it is nearly all, or means nothing."""
    changes: Changes | None
    """Since the date before. None if either is undated, or they have no ground in common."""


@dataclass(frozen=True)
class ZoneCell:
    status: str
    share: float | None
    by_class: Rows


def days_of(results: Results, surveys: Sequence[Survey], progress: Progress) -> list[Day]:
    all_m2 = results.plane.area_m2(shapely.union_all([survey.ground for survey in surveys]))
    days = []
    for number, (survey, title) in enumerate(zip(surveys, titles(surveys), strict=True)):
        progress(0.1 + 0.2 * number / len(surveys), "Comparing the dates")
        area_m2, earlier = float(results.plane.area_m2(survey.ground)), surveys[number - 1]
        is_sequel = (
            number
            and not results.are_pictures
            and earlier.acquired
            and (earlier.ground & survey.ground).area
        )
        is_partial = 0 < area_m2 < _NEARLY_ALL * all_m2 and not results.are_pictures
        days.append(
            Day(
                survey,
                title,
                survey.finds.by_class(),
                searched_km2=area_m2 / 1e6 if area_m2 and results.is_measured else None,
                share=area_m2 / all_m2 if is_partial else None,
                changes=find_changes(results, earlier, survey) if is_sequel else None,
            )
        )
    return days


def zone_rows(zones: Zones, days: Sequence[Day], most: int) -> list[tuple[str, list[ZoneCell]]]:
    """In the file's order. Of more zones than `most`, the busiest."""
    tallies = [zones.tally(day.survey) for day in days]
    totals = np.sum([tally.by_class.sum(axis=1) for tally in tallies], axis=0)
    names, rows = told_apart(zones.names), []
    for row in np.sort(np.argsort(-totals, kind="stable")[:most]):
        cells = [
            ZoneCell(
                str(tally.status[row]),
                None if np.isnan(tally.share[row]) else float(tally.share[row]),
                tally.by_class[row],
            )
            for tally in tallies
        ]
        rows.append((names[row], cells))
    return rows


def number_range(values: Sequence[float], unit: str = "") -> str | None:
    """Such as "0.5 m" or "0.3 to 0.5 m". None if none is known."""
    known = sorted({round(value, 2) for value in values if not np.isnan(value)})
    ends = " to ".join(dict.fromkeys(f"{value:g}" for value in known[:1] + known[-1:]))
    return ends + unit if known else None


def missing_imagery(why_not: Mapping[Look, str]) -> list[str]:
    """Each reason once, however many rasters it holds for."""
    names = defaultdict(list)
    for look, why in why_not.items():
        names[why].append(look.name)
    return [
        f"No pictures from {first}{f' (and {len(others):,} more)' if others else ''}: {why}"
        for why, (first, *others) in names.items()
    ]
