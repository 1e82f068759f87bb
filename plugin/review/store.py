"""Where a result's verdicts are kept: in its GeoPackage, and in a logbook for each raster.

The logbooks, in the QGIS profile, outlive a temporary result, and bring verdicts to the next run.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem

from ...backend.verdict_rules import pair_up
from .finds import Verdict
from .verdict_file import VerdictFile, logbook_path


class VerdictStore:
    def __init__(
        self,
        geopackage: Path | None,
        sources: Collection[str | None],
        crs: QgsCoordinateReferenceSystem,
    ) -> None:
        self._sources, self._crs = sources, crs
        self._own = VerdictFile(geopackage, crs) if geopackage else None
        self._last_logbook: VerdictFile | None = None

    @property
    def files(self) -> list[Path]:
        """The files whose verdicts count for this result."""
        paths = [self._own.path] if self._own else map(logbook_path, self._sources)
        return [path for path in paths if path.exists()]

    def read(self) -> list[Verdict]:
        if self._own:
            return self._own.verdicts
        return [each for source in self._sources for each in self._logbook(source).verdicts]

    def change(self, add: Sequence[Verdict], remove: Sequence[Verdict]) -> None:
        if self._own:
            self._own.change(add, remove)
        for source in {verdict.about.source for verdict in (*add, *remove)}:
            self._logbook(source).change(_about(source, add), _about(source, remove))

    def catch_up(self, take_all: bool = False) -> None:
        """Gives the GeoPackage and the logbooks each other's news. The later verdict wins.

        A verdict older than the GeoPackage's latest was deleted from it on purpose, so it is
        taken only with `take_all`.
        """
        if self._own is None:
            return
        by_source: dict[str | None, list[Verdict]] = {source: [] for source in self._sources}
        for verdict in self._own.verdicts:
            by_source.setdefault(verdict.about.source, []).append(verdict)
        for source, own in by_source.items():
            logbook = self._logbook(source)
            mine, theirs = _without(own, logbook.verdicts), _without(logbook.verdicts, own)
            pairs = pair_up([v.about.spot for v in mine], [v.about.spot for v in theirs])
            rivals = [(mine[one], theirs[other]) for other, one in pairs.items()]
            outdated = [min(pair[::-1], key=lambda each: each.decided) for pair in rivals]
            latest = "" if take_all else max((each.decided for each in own), default="")
            news = [v for n, v in enumerate(theirs) if n in pairs or v.decided > latest]
            self._own.change(_without(news, outdated), outdated)
            logbook.change(_without(mine, outdated), outdated)

    def _logbook(self, source: str | None) -> VerdictFile:
        """Only one stays open: an archive's result has thousands of sources."""
        path = logbook_path(source)
        if self._last_logbook is None or self._last_logbook.path != path:
            self._last_logbook = VerdictFile(path, self._crs)
        return self._last_logbook


def _about(source: str | None, verdicts: Sequence[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.about.source == source]


def _without(verdicts: Sequence[Verdict], others: Sequence[Verdict]) -> list[Verdict]:
    keys = {verdict.key for verdict in others}
    return [verdict for verdict in verdicts if verdict.key not in keys]
