"""`planesight search`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..protocol import PlaneSightError
from .console import fail, progress_bar, say
from .gallery import GalleryArgument, RetrieverOption, many, telling_of_download
from .options import BandsOption, Device, DeviceOption, GsdOption, OverwriteOption, band_numbers

if TYPE_CHECKING:
    from ..imagery.area import Area


def search(
    gallery: GalleryArgument,
    queries: Annotated[
        list[str], typer.Argument(metavar="QUERY...", help="Pictures, rasters or folders of them.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The hits: a .gpkg, .geojson or .csv file.")
    ],
    extent: Annotated[
        str | None,
        typer.Option(
            metavar="XMIN,YMIN,XMAX,YMAX", help="Only this part of the query, in its coordinates."
        ),
    ] = None,
    top: Annotated[int, typer.Option(metavar="K", help="The number of hits for each query.")] = 20,
    like: Annotated[
        list[int] | None, typer.Option(metavar="TILE", help="More like this earlier hit.")
    ] = None,
    unlike: Annotated[
        list[int] | None, typer.Option(metavar="TILE", help="Less like this earlier hit.")
    ] = None,
    gsd: GsdOption = None,
    bands: BandsOption = None,
    model: RetrieverOption = None,
    device: DeviceOption = Device.auto,
    overwrite: OverwriteOption = False,
) -> None:
    """Find the places in a gallery that look most like a picture, or like a part of a raster."""
    with progress_bar() as progress:
        from ..retrieval.searching import find_similar

        summary = find_similar(
            gallery,
            queries,
            out,
            area=_area(extent) if extent else None,
            top=top,
            like=like or (),
            unlike=unlike or (),
            gsd_m=gsd,
            bands=band_numbers(bands),
            model=model,
            device=device.value,
            overwrite=overwrite,
            progress=telling_of_download(progress),
        )
    queried = "1 query" if summary.queries == 1 else f"{summary.queries:,} queries"
    say(f"{many(summary.count, 'hit')} for {queried} written to {summary.out}")
    say(f"  Searched  {many(summary.tiles, 'tile')}")
    say(f"  Device    {'; '.join(filter(None, (summary.device, summary.why_not_gpu)))}")
    for note in summary.notes:
        say(f"  Note      {note}")
    if summary.failures:
        fail(summary.failures)


def _area(extent: str) -> "Area":
    import shapely

    from ..imagery.area import Area

    try:
        left, bottom, right, top = map(float, extent.split(","))
    except ValueError:
        left = bottom = right = top = math.nan
    if not (0 < right - left < math.inf and 0 < top - bottom < math.inf):
        raise PlaneSightError(f"--extent takes XMIN,YMIN,XMAX,YMAX, least first, not {extent}")
    return Area(shapely.box(left, bottom, right, top).wkt)
