"""Which of the labels' classes are aircraft."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ..protocol import PlaneSightError

_AIRCRAFT = re.compile(r"air.?craft|plane|airliner|\bjets?\b|fixed.wing|fighter|bomber|glider")
_SOMETHING_ELSE = re.compile(
    r"heli|rotor|carrier|hangar|shelter|bridge|\bski\b|ship|boat|vehicle|\bcars?\b|truck|\btank\b"
    r"|harbou?r|court|field|pool|roundabout|diamond|crane|building|airport|runway|background"
    r"|\b(no|not|non)\b"
)


def aircraft_kinds(kinds: set[str], wanted: Sequence[str], labels: object) -> set[str]:
    """The classes that match `wanted` (names or `*` patterns), else those named as aircraft.

    A lone class needs no such name: people call theirs "0", "object" or "avion".
    """
    listed = ", ".join(sorted(kinds))
    chosen: set[str] = set()
    for pattern in wanted:
        matches = {k for k in kinds if k == pattern or fnmatchcase(k.lower(), pattern.lower())}
        if not matches:
            raise PlaneSightError(f"{labels}: no class is called {pattern!r}; there are: {listed}")
        chosen |= matches
    if wanted or not kinds:
        return chosen

    words = {kind: re.sub(r"[_-]", " ", kind.lower()) for kind in kinds}
    possible = {kind for kind in kinds if not _SOMETHING_ELSE.search(words[kind])}
    named = {kind for kind in possible if _AIRCRAFT.search(words[kind])}
    if chosen := possible if len(kinds) == 1 else named:
        return chosen
    raise PlaneSightError(
        f"{labels}: cannot tell which classes are aircraft among {listed}; "
        "name them with --class (* takes all)"
    )
