"""`planesight report`."""

from pathlib import Path
from typing import Annotated

import typer

from .console import progress_bar, say
from .count import NameFieldOption, ResultsArgument, ZonesOption, say_notes
from .options import OverwriteOption


def report(
    results: ResultsArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The report: an .html file.")],
    zones: ZonesOption = None,
    name_field: NameFieldOption = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The report's heading.")] = None,
    imagery: Annotated[
        list[str] | None,
        typer.Option(metavar="RASTER_OR_FOLDER", help="Where the imagery is, if it has moved."),
    ] = None,
    chips: Annotated[
        int | None, typer.Option(metavar="N", help="The most aircraft to picture. Default: 300.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write one HTML file with maps, counts, a chart and pictures of the aircraft."""
    with progress_bar() as progress:
        from ..analysis import reporting

        summary = reporting.report(
            results,
            out,
            zones=zones,
            name_field=name_field,
            title=title,
            imagery=imagery or (),
            chips=chips,
            overwrite=overwrite,
            progress=progress,
        )
    say(f"Report written to {summary.out}")
    say(f"  Dates     {summary.dates:,}")
    say(f"  Aircraft  {summary.aircraft:,}, of which {summary.chips:,} are pictured")
    say_notes(summary.notes)
