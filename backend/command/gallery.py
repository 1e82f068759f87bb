"""`planesight gallery add|refresh|remove|info|fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..protocol import Progress
from .console import fail, progress_bar, say
from .options import BandsOption, Device, DeviceOption, GsdOption, SchedulerOption, band_numbers

if TYPE_CHECKING:
    from ..retrieval.updating import GalleryUpdate

app = typer.Typer(help="Keep a gallery of your own imagery, to search in.", no_args_is_help=True)

GalleryArgument = Annotated[Path, typer.Argument(metavar="GALLERY.gpkg", help="The gallery.")]
RastersArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[RASTER_OR_FOLDER...]", help="Files, folders or URLs of imagery."),
]
RetrieverOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A retriever. Default: the gallery's, else the shipped one."),
]


@app.command(no_args_is_help=True)
def add(
    gallery: GalleryArgument,
    rasters: RastersArgument = None,
    gsd: GsdOption = None,
    bands: BandsOption = None,
    model: RetrieverOption = None,
    device: DeviceOption = Device.auto,
    scheduler: SchedulerOption = None,
) -> None:
    """Add imagery, making the gallery if need be. Run it again to resume."""
    with progress_bar(logged=True) as progress:
        from ..retrieval.adding import add_to_gallery

        update = add_to_gallery(
            gallery,
            rasters or (),
            gsd_m=gsd,
            bands=band_numbers(bands),
            model=model,
            device=device.value,
            scheduler=scheduler,
            progress=telling_of_download(progress),
        )
    _report(update)


@app.command(no_args_is_help=True)
def refresh(
    gallery: GalleryArgument,
    rasters: RastersArgument = None,
    model: RetrieverOption = None,
    device: DeviceOption = Device.auto,
    scheduler: SchedulerOption = None,
) -> None:
    """Read changed files again, and leave missing ones out of searches."""
    with progress_bar(logged=True) as progress:
        from ..retrieval.adding import refresh_gallery

        update = refresh_gallery(
            gallery,
            rasters or (),
            model=model,
            device=device.value,
            scheduler=scheduler,
            progress=telling_of_download(progress),
        )
    _report(update)


@app.command(no_args_is_help=True)
def remove(gallery: GalleryArgument, rasters: RastersArgument = None) -> None:
    """Take imagery out of the gallery. The files themselves stay."""
    with progress_bar() as progress:
        from ..retrieval.upkeep import remove_from_gallery

        removal = remove_from_gallery(gallery, rasters or (), progress=progress)
    say(f"{many(removal.removed, 'raster')} removed from {removal.gallery}")
    if removal.failures:
        fail(removal.failures)


@app.command(no_args_is_help=True)
def info(
    gallery: GalleryArgument,
    every: Annotated[bool, typer.Option("--all", help="List every source.")] = False,
) -> None:
    """Say what the gallery holds, and which files are missing or unfinished."""
    from ..retrieval.upkeep import gallery_info

    found = gallery_info(gallery)
    say(f"{many(found.tiles, 'tile')} from {many(len(found.sources), 'raster')} in {found.gallery}")
    fitted = f", fitted to {found.fitted_classes} classes" if found.fitted_classes else ""
    say(f"  Model      {found.model or 'none yet'}{fitted}")
    say(f"  File       format {found.format}, {found.size_bytes / 1e6:,.1f} MB")
    for source in found.sources:
        if every or source.state != "ready":
            say(f"  {source.state.title():<10} {source.source} ({many(source.tiles, 'tile')})")


@app.command(no_args_is_help=True)
def fit(
    gallery: GalleryArgument,
    folders: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FOLDER...]", help="Learn only from the files under these."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Undo any fit.")] = False,
    model: RetrieverOption = None,
) -> None:
    """Rank by your own classes: the folders that the gallery's files lie in."""
    with progress_bar() as progress:
        from ..retrieval.tuning import fit_gallery

        done = fit_gallery(gallery, folders or (), reset=reset, model=model, progress=progress)
    if reset:
        say(f"{done.gallery} ranks as its model does")
    else:
        say(
            f"{done.gallery} fitted to {many(done.examples, 'tile')} in {len(done.classes)} classes"
        )


def telling_of_download(progress: Progress) -> Progress:
    """A download is announced in a line that stays, since the bar goes or may not be shown."""
    from ..retrieval.readiness import download_notice

    notice = download_notice()

    def tell(share: float, activity: str) -> None:
        nonlocal notice
        if notice and activity.startswith("Downloading"):
            say(notice)
            notice = None
        progress(share, activity)

    return tell


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _report(update: "GalleryUpdate") -> None:
    say(f"{many(update.new_tiles, 'tile')} added to {update.gallery}")
    say(
        f"  Rasters   {update.added:,} added, {update.changed:,} changed, "
        f"{update.unchanged:,} unchanged"
    )
    if update.device:
        say(f"  Device    {'; '.join(filter(None, (update.device, update.why_not_gpu)))}")
    for name, lines in (("Missing", update.missing), ("Note", update.notes)):
        for line in lines:
            say(f"  {name:<9} {line}")
    if update.failures:
        fail(update.failures)
