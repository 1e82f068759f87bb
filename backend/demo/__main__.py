"""`python -m planesight.backend.demo [IMAGE] --out FOLDER`."""

from pathlib import Path
from typing import Annotated

import typer

from ..command.console import fail, progress_bar, say
from ..detection.job import detect
from ..outputs.atomic import atomic_file
from ..protocol import PlaneSightError
from .airfield import write_airfield
from .picture import picture_of

SYNTHETIC_NAME = "synthetic-airfield"


def demo(
    image: Annotated[
        Path | None, typer.Argument(help="Your own raster. Default: a synthetic airfield.")
    ] = None,
    out: Annotated[
        Path, typer.Option(help="The folder for the results. An earlier demo's are replaced.")
    ] = Path("demo"),
) -> None:
    """Detect aircraft, and write a GeoPackage and a picture of them."""
    raster = image or out / f"{SYNTHETIC_NAME}.tif"
    if raster.is_dir():
        raise PlaneSightError(
            f"{raster}: the demo takes one raster; `planesight detect` takes folders"
        )
    result, picture = (out / f"{raster.stem}-aircraft.{kind}" for kind in ("gpkg", "png"))
    with progress_bar() as progress:
        if image is None:
            progress(0, "Drawing a synthetic airfield")
            with atomic_file(raster, overwrite=True) as draft:
                drawn = write_airfield(draft)
        summary = detect([raster], result, overwrite=True, progress=progress)

    found = f"PlaneSight found {summary.count} aircraft"
    if image is None:
        found += f" on a synthetic airfield, where {len(drawn)} were drawn"
    with atomic_file(picture, overwrite=True) as draft:
        picture_of(raster, result, found).convert("RGB").save(draft)
    say(found)
    rows = [("Imagery", raster), ("Aircraft", result), ("Picture", picture)]
    for name, value in [*rows, ("Device", summary.device), *(("Note", n) for n in summary.notes)]:
        say(f"  {name:<9} {value}")
    if summary.failures:
        fail(summary.failures)


if __name__ == "__main__":
    try:
        typer.run(demo)
    except PlaneSightError as error:
        fail(str(error).splitlines())
