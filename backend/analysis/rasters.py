"""Finding the imagery behind results again, wherever it is now, or saying why it can't be shown."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from ..imagery.source import Source, list_sources
from ..protocol import Cancelled, PlaneSightError
from .pictures import View, paint
from .tables import Look, Results


class Rasters:
    """Reads only local files and what the user names: a result may have come from anyone."""

    def __init__(self, results: Results, given: Sequence[Source | str | Path]) -> None:
        self._results = results
        self._named: dict[str | None, list[Source]] = defaultdict(list)
        for source in (Source(entry) for entry in given if not isinstance(entry, Source)):
            if source.is_local and not os.path.exists(source.path):
                raise source.error("no such file or folder")
        for source in list_sources(given):
            self._named[source.label].append(source)
        self._moved = self._find_moved()
        self._last_days: dict[str | None, date] = {}
        for look in results.looks:
            day = look.acquired or date.min
            self._last_days[look.source] = max(day, self._last_days.get(look.source, day))
        self.why_not: dict[Look, str] = {}
        """For each look that was asked for and could not be shown."""

    def paint(self, look: Look, views: Sequence[View], heartbeat: Callable[[], None]) -> None:
        sources = self._sources(look)
        if (look.acquired or self._last_days[look.source]) < self._last_days[look.source]:
            self.why_not[look] = "it was searched again for a later date, and may now show that one"
            return
        if not sources:
            is_file = Source(look.source or ".").is_local
            where = (
                "it is no longer where it was" if is_file else "it is not a file on this computer"
            )
            self.why_not[look] = where if look.source else "the result does not name it"
            return
        crs_wkt = self._results.crs_wkts[look.file_number]
        for source in sources:
            try:
                paint(views, source, self._results.plane, crs_wkt, heartbeat)
            except Cancelled:
                raise
            except PlaneSightError as error:
                cause = str(error).removeprefix(f"{source.label}: ")
                self.why_not[look] = cause.replace(source.label, look.name)
        if all(view.pixels is None for view in views):
            self.why_not.setdefault(look, "it no longer has pixels where it was searched")

    def _sources(self, look: Look) -> list[Source]:
        if look.source in self._named:
            return self._named[look.source]
        if look.source and os.path.isfile(look.source):
            return [Source(Path(look.source))]
        return [self._moved[look.source]] if look.source in self._moved else []

    def _find_moved(self) -> dict[str | None, Source]:
        """By the longest ending of the old path: among those given, or beside the result.

        A file that could be either of two rasters is neither.
        """
        by_ending = defaultdict(list)
        for label, sources in self._named.items():
            for ending in _endings(label or ""):
                by_ending[ending].append(sources[0])
        moved: dict[str | None, Source] = {}
        for look in self._results.looks:
            if look.source and os.path.isfile(look.source):
                moved[look.source] = Source(Path(look.source))
                continue
            folder = self._results.files[look.file_number].parent
            for ending in _endings(look.source or ""):
                beside = [
                    Source(path) for path in [folder.joinpath(*ending)] if os.path.isfile(path)
                ]
                if len(found := by_ending[ending] or beside) == 1:
                    moved[look.source] = found[0]
                    break
        claims = Counter(source.address for source in moved.values())
        return {old: source for old, source in moved.items() if claims[source.address] == 1}


def _endings(path: str) -> list[tuple[str, ...]]:
    """Longest first, down to the file's name."""
    parts = [
        part for part in re.split(r"[\\/]", path) if part not in ("", "..") and ":" not in part
    ]
    return [tuple(parts[start:]) for start in range(len(parts))]
