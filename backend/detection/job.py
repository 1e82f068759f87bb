"""The `detect` job: rasters in, a file of aircraft out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from ..imagery.acquired import parse_date
from ..imagery.area import Area, read_area
from ..imagery.source import Source, list_sources
from ..outputs.files import check_output, write_layers
from ..protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError, Progress, no_progress
from .batch import plan_batch
from .georeference import GEOMETRIES
from .search import Tracker, search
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
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> DetectionSummary:
    """Finds the aircraft in rasters and folders, and writes them to a .gpkg, .geojson or .csv.

    If only a part can be searched, the rest is named in the summary's `failures`. If nothing can,
    or the job is cancelled, this raises `PlaneSightError` and writes nothing.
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

    from .detector import load_detector  # only now, so that bad input is refused at once

    progress(0.0, "Loading the model")
    detector = load_detector(Path(model) if model else None, device)
    threshold = detector.threshold if threshold is None else threshold
    tracker = Tracker(progress, [plan for plans in batch.rasters for plan in plans])
    results = [
        search(plans, detector, threshold, exhaustive, geometry, tracker) for plans in batch.rasters
    ]
    failures = batch.failures + [result.failure for result in results if result.failure]
    blank = [result for result in results if result.footprint.is_empty and not result.failure]
    results = [result for result in results if not result.footprint.is_empty]
    # In a folder of tiles, an area may well touch only the blank corner of some.
    remarks = batch.notes if polygons and results else failures
    remarks += [f"{result.label}: no valid pixels to search, only nodata" for result in blank]
    if not results:
        raise PlaneSightError("\n".join(failures))

    progress(1.0, "Writing the result")
    aircraft = aircraft_layer(results, detector.name, geometry, batch.crs_wkt)
    write_layers(out, [aircraft, searched_layer(results, detector.name, batch.crs_wkt)], overwrite)
    areas_km2 = [result.searched_km2 for result in results]
    return DetectionSummary(
        out=out,
        count=len(aircraft.geometries),
        threshold=threshold,
        model=detector.name,
        device=detector.device,
        why_not_gpu=detector.why_not_gpu,
        rasters=len(results),
        gsd_m=max((result.gsd_m for result in results if result.gsd_m), default=None),
        searched_km2=None if math.isnan(sum(areas_km2)) else sum(areas_km2),
        notes=tuple(batch.notes),
        failures=tuple(failures),
    )


def check_options(threshold: float | None, gsd_m: float | None, geometry: str) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise PlaneSightError(f"The threshold must be from 0 to 1, not {threshold}")
    if gsd_m is not None and not 0 < gsd_m < math.inf:
        raise PlaneSightError(f"The ground pixel size must be above 0 m, not {gsd_m}")
    if geometry not in GEOMETRIES:
        raise PlaneSightError(f"The geometry must be {' or '.join(GEOMETRIES)}, not {geometry}")
