"""The looks of one date taken together, with each aircraft once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ..protocol import Progress
from .matching import repeats
from .tables import Finds, Look, Results


@dataclass(frozen=True)
class Survey:
    looks: Sequence[Look]
    finds: Finds

    @property
    def acquired(self) -> date | None:
        days = {look.acquired for look in self.looks}
        return days.pop() if len(days) == 1 else None

    @property
    def source(self) -> str | None:
        """None if there are several."""
        sources = {look.source for look in self.looks}
        return sources.pop() if len(sources) == 1 else None

    @cached_property
    def ground(self) -> BaseGeometry:
        return shapely.union_all([look.footprint for look in self.looks])


def survey_of(results: Results, looks: Sequence[Look]) -> Survey:
    finds = results.finds[np.isin(results.finds.look, [look.number for look in looks])]
    is_kept = np.ones(len(finds), bool)
    if len(looks) > 1:
        is_kept[repeats(results, finds)] = False
    return Survey(looks, finds[is_kept])


def all_surveys(results: Results, progress: Progress) -> list[Survey]:
    """Those of unknown date first, then the rest by date."""
    surveys = []
    for looks in by_date(results, results.looks):
        progress(0.1, "Sorting the finds by date")
        surveys.append(survey_of(results, looks))
    return surveys


def by_date(results: Results, looks: Sequence[Look]) -> list[list[Look]]:
    """Undated rasters are one survey while they are tiles, but not where they repeat ground.

    Pictures with no georeferencing stand alone even on one date.
    """
    undated = defaultdict(list)
    for look in looks:
        if look.acquired is None:
            undated[look.source].append(look)
    repeating = repeat_ground(list(undated.values()))
    alone = {source for number, source in enumerate(undated) if number in repeating}
    surveys = defaultdict(list)
    for look in looks:
        is_alone = results.are_pictures or (look.acquired is None and look.source in alone)
        surveys[look.acquired or date.min, is_alone and look.source or ""].append(look)
    return [surveys[key] for key in sorted(surveys)]


def repeat_ground(groups: Sequence[Sequence[Look]]) -> set[int]:
    """The groups that share with another most of the smaller one's ground, or may do so."""
    grounds = np.array([shapely.union_all([look.footprint for look in one]) for one in groups])
    repeating = (
        set(np.flatnonzero(shapely.is_empty(grounds)).tolist()) if len(groups) > 1 else set()
    )
    tree = shapely.STRtree(grounds)
    for number, ground in enumerate(grounds):
        for other in tree.query(ground).tolist() if number not in repeating else ():
            least = min(ground.area, grounds[other].area)
            if other != number and (ground & grounds[other]).area > least / 2:
                repeating |= {number, other}
                break
    return repeating


def titles(surveys: Sequence[Survey]) -> list[str]:
    """What to call each: its date, and its raster where that is needed to tell it from others."""
    days = Counter(survey.acquired for survey in surveys)
    names = []
    for survey in surveys:
        day, raster = survey.acquired, survey.looks[0].name if survey.source else "Undated"
        names.append(raster if day is None else f"{day} {raster}" if days[day] > 1 else str(day))
    return told_apart(names)


def told_apart(names: Sequence[str]) -> list[str]:
    """A name that occurs again gets a number."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return distinct


def undated_note(surveys: Sequence[Survey]) -> list[str]:
    count = sum(len(survey.looks) for survey in surveys if survey.acquired is None)
    rasters = "1 raster has" if count == 1 else f"{count:,} rasters have"
    return [f"{rasters} no date; give one when detecting, or fill in `acquired`"] if count else []
