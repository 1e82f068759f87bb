"""`planesight count`."""

from pathlib import Path
from typing import Annotated

import typer

from .console import progress_bar, say
from .options import OverwriteOption

ResultsArgument = Annotated[
    list[str], typer.Argument(metavar="AIRCRAFT...", help="Results of `planesight detect`.")
]
ZonesOption = Annotated[
    str | None,
    typer.Option(metavar="POLYGONS", help="A vector file of zones to count in, in any CRS."),
]
NameFieldOption = Annotated[
    str | None,
    typer.Option(metavar="FIELD", help="The field that names the zones. Default: the likeliest."),
]


def count(
    results: ResultsArgument,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The counts: a .gpkg, .geojson or .csv file.")
    ],
    zones: ZonesOption = None,
    name_field: NameFieldOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Count aircraft for each zone and date, by wingspan class."""
    with progress_bar() as progress:
        from ..analysis import counting

        summary = counting.count(
            results, out, zones=zones, name_field=name_field, overwrite=overwrite, progress=progress
        )
    say(f"Counts written to {summary.out}")
    for line in summary.preview:
        say(f"  {line}")
    say_notes(summary.notes)


def say_notes(notes: tuple[str, ...]) -> None:
    for note in notes:
        say(f"  Note      {note}")
