"""`planesight compare`."""

from pathlib import Path
from typing import Annotated

import typer

from .console import progress_bar, say
from .count import say_notes
from .options import OverwriteOption


def compare(
    before: Annotated[str, typer.Argument(help="The earlier result of `planesight detect`.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The changes: a .gpkg, .geojson or .csv file.")
    ],
    after: Annotated[
        str | None, typer.Argument(help="The later one. Default: BEFORE's two latest dates.")
    ] = None,
    before_date: Annotated[
        str | None, typer.Option(metavar="DATE", help="The earlier date, if a result has several.")
    ] = None,
    after_date: Annotated[
        str | None, typer.Option(metavar="DATE", help="The later date, if a result has several.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Tell which aircraft arrived, departed and stayed between two dates."""
    with progress_bar() as progress:
        from ..analysis import comparing

        summary = comparing.compare(
            before,
            after,
            out,
            before_date=before_date,
            after_date=after_date,
            overwrite=overwrite,
            progress=progress,
        )
    say(f"Changes written to {summary.out}")
    for line in summary.lines:
        say(f"  {line}")
    say_notes(summary.notes)
