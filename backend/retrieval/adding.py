"""Adding imagery to a gallery, and bringing it up to date."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from ..imagery.area import Area
from ..imagery.source import Source, list_sources
from ..protocol import Progress, no_progress
from .gallery import open_gallery
from .updating import GalleryUpdate, Updater
from .upkeep import sources_under


def add_to_gallery(
    gallery: str | Path,
    sources: Iterable[Source | str | Path] = (),
    *,
    area: Area | None = None,
    gsd_m: float | None = None,
    bands: Sequence[int] | None = None,
    acquired: date | str | None = None,
    incomplete: Collection[str] = (),
    model: str | Path | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> GalleryUpdate:
    """Adds rasters and folders to a gallery, which is made if need be. What it holds is skipped.

    `incomplete` names exports with gaps, which are added but replace nothing.
    """
    wanted = [
        (replace(one, bands=one.bands or bands, acquired=one.acquired or acquired), gsd_m, area)
        for one in list_sources([sources] if isinstance(sources, Source | str | Path) else sources)
    ]
    with open_gallery(gallery, create=True) as opened:
        opened.follow_sources(set_aside_missing=False)
        return Updater(opened, progress, incomplete).run(wanted, model, device, scheduler)


def refresh_gallery(
    gallery: str | Path,
    sources: Iterable[str | Path] = (),
    *,
    model: str | Path | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> GalleryUpdate:
    """Reads again the files that have changed, of all or of those named, and notes the missing."""
    with open_gallery(gallery) as opened:
        opened.follow_sources(set_aside_missing=True)
        listed, failures = sources_under(opened, sources)
        wanted = []
        for source in (source for source in listed if not source["is_missing"]):
            query = "SELECT settings, max(id) FROM gpkgext_scans WHERE source = ? GROUP BY part"
            for scan in opened.rows(query, source["id"]):
                if was := json.loads(scan["settings"]):
                    area = was["area"] and Area(**was["area"])
                    wanted.append((Source(source["label"], **was["source"]), was["gsd_m"], area))
        job = Updater(opened, progress, ())
        job.update.missing = [source["label"] for source in listed if source["is_missing"]]
        job.update.failures = failures
        return job.run(wanted, model, device, scheduler)
