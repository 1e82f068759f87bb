"""`planesight detect`."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .console import fail, progress_bar, say
from .options import (
    BandsOption,
    Device,
    DeviceOption,
    GsdOption,
    ModelOption,
    OverwriteOption,
    SchedulerOption,
    band_numbers,
)

if TYPE_CHECKING:
    from ..detection.job import DetectionSummary


class Geometry(str, Enum):
    oriented = "oriented"
    box = "box"
    point = "point"


def detect(
    rasters: Annotated[
        list[str],
        typer.Argument(metavar="RASTER_OR_FOLDER...", help="Files, folders or URLs of imagery."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The result: a .gpkg, .geojson or .csv file.")
    ],
    threshold: Annotated[
        float | None,
        typer.Option(metavar="T", help="The lowest score to keep, 0 to 1. Default: the model's."),
    ] = None,
    gsd: GsdOption = None,
    bands: BandsOption = None,
    area: Annotated[
        str | None, typer.Option(metavar="VECTOR", help="Search only in this file's polygons.")
    ] = None,
    geometry: Annotated[
        Geometry, typer.Option(help="A rectangle along the aircraft, an upright one, or a point.")
    ] = Geometry.oriented,
    acquired: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="When the imagery was taken, as YYYY-MM-DD."),
    ] = None,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Run the large network everywhere. Much slower.")
    ] = False,
    model: ModelOption = None,
    device: DeviceOption = Device.auto,
    scheduler: SchedulerOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Find the aircraft in imagery, with their size and heading.

    A job that was stopped carries on when the same command is run again.
    """
    with progress_bar(logged=True) as progress:
        from ..detection import job

        summary = job.detect(
            rasters,
            out,
            threshold=threshold,
            gsd_m=gsd,
            bands=band_numbers(bands),
            area=area,
            geometry=geometry.value,
            acquired=acquired,
            exhaustive=exhaustive,
            model=model,
            device=device.value,
            scheduler=scheduler,
            overwrite=overwrite,
            progress=progress,
        )
    _report(summary)
    if summary.failures:
        fail(summary.failures)


def _report(summary: "DetectionSummary") -> None:
    searched = "1 raster" if summary.rasters == 1 else f"{summary.rasters} rasters"
    if summary.searched_km2 is not None:
        searched = (
            f"{summary.searched_km2:,.{2 if summary.searched_km2 > 1 else 4}f} km² of {searched}"
        )
    if summary.gsd_m is not None:
        searched += f", at {summary.gsd_m:.2f} m a pixel"
    say(f"{summary.count} aircraft written to {summary.out}")
    say(f"  Searched  {searched}")
    say(f"  Model     {summary.model}, scores from {summary.threshold:g}")
    why = f"; {summary.why_not_gpu}" if summary.why_not_gpu else ""
    say(f"  Device    {summary.device}{why}")
    for note in summary.notes:
        say(f"  Note      {note}")
