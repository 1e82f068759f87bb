"""Taking rasters into a gallery. Each few seconds' work is stored, so a stop loses no more."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from ..cluster import CRASHED, run_tasks
from ..imagery.area import Area, OutsideArea
from ..imagery.source import Source
from ..protocol import PlaneSightError, Progress
from .describing import Described, Piece, describe
from .gallery import Gallery
from .model.transform import FEATURES
from .readiness import prepare
from .scans import Scan

_TILES_A_TASK = 192


@dataclass
class GalleryUpdate:
    """What an add or a refresh did. The first three count rasters."""

    gallery: Path
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    new_tiles: int = 0
    missing: list[str] = field(default_factory=list)
    """Files that a refresh did not find, and has left out of searches until they are back."""
    device: str | None = None
    why_not_gpu: str | None = None
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """What was asked for and not done, a line each. The gallery holds the rest."""


Wanted = tuple[Source, float | None, Area | None]


class Updater:
    def __init__(self, gallery: Gallery, progress: Progress, incomplete: Collection[str]) -> None:
        self._gallery, self._progress, self._incomplete = gallery, progress, incomplete
        self.update = GalleryUpdate(gallery.path)
        self._remarks: dict[str, list[str]] = defaultdict(list)
        self._causes: dict[Scan, str] = {}

    def run(
        self, wanted: Sequence[Wanted], model: str | Path | None, device: str, scheduler: str | None
    ) -> GalleryUpdate:
        update, pending = self.update, self._pending(wanted)
        if pending:
            self._describe(pending, self._gallery.model_file(model), device, scheduler)
        for scan in pending:
            self._account_for(scan)
        for remark, (first, *others) in self._remarks.items():
            update.notes.append(
                f"{first}{f' and {len(others):,} more' if others else ''}: {remark}"
            )
        if wanted and not (update.added or update.changed or update.unchanged or update.missing):
            raise PlaneSightError("\n".join(update.failures + update.notes))
        return update

    def _pending(self, wanted: Sequence[Wanted]) -> dict[Scan, list[int]]:
        pending, unchanged = {}, []
        for source, gsd_m, area in wanted:
            self._progress(0.0, "Opening the imagery")
            try:
                scan = Scan(source, gsd_m, area)
            except OutsideArea:
                self._remarks["the extent lies outside this raster"].append(source.label)
            except PlaneSightError as error:
                self.update.failures.append(str(error))
            else:
                if pieces := scan.pending_pieces(self._gallery):
                    pending[scan] = pieces
                else:
                    unchanged.append(scan)
        self.update.unchanged = len(unchanged)
        with self._gallery.writing():  # which also fails now if it could not be written later
            for scan in unchanged:
                scan.conclude(self._gallery)
        return pending

    def _describe(
        self, pending: dict[Scan, list[int]], model: Path | None, device: str, scheduler: str | None
    ) -> None:
        gallery = self._gallery
        embedder = gallery.embedder(model, device)
        if not scheduler:
            prepare(embedder, self._progress)
            self.update.device, self.update.why_not_gpu = embedder.device, embedder.why_not_gpu
        scans = {id(scan.plan): scan for scan in pending}
        tasks, sizes = zip(*_tasks(pending), strict=True)
        work = partial(describe, model, embedder.fingerprint, device)
        with closing(run_tasks(work, tasks, sizes, scheduler, self._progress)) as outcomes:
            for pieces, outcome in outcomes:
                for piece in pieces:
                    _ = scans[id(piece.plan)].digest  # slow, so taken before the gallery is locked
                with gallery.writing():
                    gallery.adopt(embedder, model)
                    transform = gallery.transform  # read now: a fit may have changed it meanwhile
                    for at, piece in enumerate(pieces):
                        found = outcome[at] if outcome else Described(failure=CRASHED)
                        scan, features = scans[id(piece.plan)], [t.features for t in found.tiles]
                        if found.failure:
                            self._causes.setdefault(scan, found.failure)
                        elif scan.label in self._incomplete:
                            found.failure = "its export has gaps"
                        vectors = transform(np.reshape(features, (-1, FEATURES)))
                        self.update.new_tiles += scan.store(gallery, piece.number, found, vectors)

    def _account_for(self, scan: Scan) -> None:
        query = "SELECT 1 FROM gpkgext_entries WHERE scan = ? LIMIT 1"
        has_tiles = self._gallery.value(query, scan.id)
        if cause := self._causes.get(scan):
            what = "some of it could not be read, and is left out" if has_tiles else "can't be read"
            self.update.failures.append(str(scan.source.error(f"{what} ({cause})")))
        elif not has_tiles:
            self._remarks["blank, with no valid pixels to add"].append(scan.label)
        if has_tiles and scan.plan.bands.note:
            self._remarks[scan.plan.bands.note].append(scan.label)
        self.update.added += bool(has_tiles and scan.is_new)
        self.update.changed += not scan.is_new and bool(has_tiles or not cause)


def _tasks(pending: dict[Scan, list[int]]) -> Iterator[tuple[list[Piece], int]]:
    """The pieces in groups of a few seconds' work, each with its number of tiles."""
    task, size = [], 0
    for scan, numbers in pending.items():
        for number in numbers:
            task.append(Piece(scan.plan, scan.tiling, number))
            size += len(scan.tiling.boxes(number))
            if size >= _TILES_A_TASK:
                yield task, size
                task, size = [], 0
    if task:
        yield task, size
