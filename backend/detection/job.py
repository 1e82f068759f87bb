"""The `detect` job: rasters in, a file of aircraft out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from ..imagery.acquired import parse_date
from ..imagery.area import Area, read_area
from ..imagery.source import Source, list_sources
from ..models.manifest import SHIPPED_DETECTOR, read_manifest
from ..outputs.files import check_output, write_layers
from ..protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError, Progress, no_progress
from .archive import cut_into_parts, search_parts
from .batch import plan_batch
from .georeference import GEOMETRIES
from .journal import Journal
from .parts import Settings, fingerprint
from .search import result_of
from .tables import aircraft_layer, searched_layer


@dataclass(frozen=True)
class DetectionSummary:
    """What a job found, and what it could not do."""

    out: Path
    count: int
    threshold: float
    model: str
    device: str
    why_not_gpu: str | None
    rasters: int
    """How many were searched, wholly or in part."""
    gsd_m: float | None
    """The ground size of the pixels that the model saw: the coarsest, if they differ."""
    searched_km2: float | None
    notes: tuple[str, ...]
    """Guesses that were made and limits that apply, a line each."""
    failures: tuple[str, ...]
    """What was asked for and not done, a line each. The output holds the rest."""


def detect(
    sources: Iterable[Source | str | Path],
    out: str | Path,
    *,
    threshold: float | None = None,
    gsd_m: float | None = None,
    bands: Sequence[int] | None = None,
    area: Area | str | Path | None = None,
    geometry: str = "oriented",
    acquired: date | str | None = None,
    exhaustive: bool = False,
    model: str | Path | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> DetectionSummary:
    """Finds the aircraft in rasters and folders, and writes them to a .gpkg, .geojson or .csv.

    If only a part can be searched, the rest is named in the summary's `failures`. If nothing can,
    or the job is cancelled, this raises `PlaneSightError` and writes no output. A job that was
    stopped carries on when it is run again. `scheduler` is the address of a Dask cluster to use.
    """
    check_options(threshold, gsd_m, geometry)
    out = Path(out)
    check_output(out, (AIRCRAFT_LAYER, SEARCHED_LAYER), overwrite)
    day = parse_date(acquired) if acquired else None
    listed = [
        replace(source, bands=source.bands or bands, acquired=source.acquired or day)
        for source in list_sources(
            [sources] if isinstance(sources, Source | str | Path) else sources
        )
    ]
    polygons = read_area(area) if isinstance(area, str | Path) else area
    batch = plan_batch(listed, gsd_m, polygons, progress)

    model = Path(model).absolute() if model else None
    manifest = read_manifest(model or SHIPPED_DETECTOR)
    threshold = manifest.threshold if threshold is None else threshold
    rasters = cut_into_parts(batch.rasters, progress)
    parts = [part for raster in rasters for part in raster]
    version = fingerprint(model) if scheduler or len(parts) > 1 else None
    settings = Settings(model, device, threshold, exhaustive, version)
    journal = Journal(out, settings)
    findings, resumed = search_parts(parts, settings, journal, scheduler, progress)

    results = []
    for raster in rasters:
        progress(1.0, "Writing the result")
        results.append(result_of([(part.plan, findings[part]) for part in raster], geometry))
    failures = batch.failures + [result.failure for result in results if result.failure]
    blank = [result for result in results if result.footprint.is_empty and not result.failure]
    results = [result for result in results if not result.footprint.is_empty]
    # In a folder of tiles, an area may well touch only the blank corner of some.
    remarks = batch.notes if polygons and results else failures
    remarks += [f"{result.label}: no valid pixels to search, only nodata" for result in blank]
    if not results:
        journal.discard()
        raise PlaneSightError("\n".join(failures))

    aircraft = aircraft_layer(results, manifest.name, geometry, batch.crs_wkt)
    searched = searched_layer(results, manifest.name, threshold, batch.crs_wkt)
    notes = batch.notes + write_layers(out, [aircraft, searched], overwrite)
    journal.discard()
    if resumed:
        notes.append(f"Resumed: an earlier run had done {resumed:,} of the {len(parts):,} parts")
    areas_km2 = [result.searched_km2 for result in results]
    return DetectionSummary(
        out=out,
        count=len(aircraft.geometries),
        threshold=threshold,
        model=manifest.name,
        device=_each_once(one.device for one in findings.values()),
        why_not_gpu=_each_once(one.why_not_gpu for one in findings.values()) or None,
        rasters=len(results),
        gsd_m=max((result.gsd_m for result in results if result.gsd_m), default=None),
        searched_km2=None if math.isnan(sum(areas_km2)) else sum(areas_km2),
        notes=tuple(notes),
        failures=tuple(failures),
    )


def _each_once(texts: Iterable[str | None]) -> str:
    """The workers of a cluster may differ."""
    return "; ".join(sorted(set(filter(None, texts))))


def check_options(threshold: float | None, gsd_m: float | None, geometry: str) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise PlaneSightError(f"The threshold must be from 0 to 1, not {threshold}")
    if gsd_m is not None and not 0 < gsd_m < math.inf:
        raise PlaneSightError(f"The ground pixel size must be above 0 m, not {gsd_m}")
    if geometry not in GEOMETRIES:
        raise PlaneSightError(f"The geometry must be {' or '.join(GEOMETRIES)}, not {geometry}")
