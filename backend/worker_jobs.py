"""Jobs that only the plugin needs. Imports wait for the call, so that the worker starts fast."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .protocol import Progress

if TYPE_CHECKING:
    from .imagery.source import Source


def warm_up(model: Path | None, device: str, progress: Progress) -> dict[str, Any]:
    """Loads everything that detection needs and runs a real forward pass."""
    from .detection import job  # noqa: F401  (rasterio and the writers take a while to import)
    from .detection.detector import load_detector

    progress(0, "Preparing the detector")
    detector = load_detector(model, device)
    detector.warm_up()
    return {"device": detector.device, "why_not_gpu": detector.why_not_gpu}


def model_threshold(model: Path | None, progress: Progress) -> float:
    """The threshold that a model uses when it is given none."""
    from .models.manifest import SHIPPED_DETECTOR, read_manifest

    return read_manifest(model or SHIPPED_DETECTOR).threshold


def needs_export(source: "Source", progress: Progress) -> bool:
    """Whether a raster that QGIS has open is beyond the backend's GDAL."""
    from .imagery.dataset import GDAL_ERRORS, gdal_settings, open_handle

    try:
        with gdal_settings(), open_handle(source):
            return False
    except GDAL_ERRORS:
        # A file that has gone since QGIS opened it is for `detect` to report.
        return not source.is_local or os.path.exists(source.path)


def check_output(out: Path, names: list[str], overwrite: bool, progress: Progress) -> None:
    """Fails now if `copy_layers` would after the search."""
    from .outputs import files

    files.check_output(out, names, overwrite)


def copy_layers(
    draft: Path, out: Path, names: list[str], overwrite: bool, progress: Progress
) -> list[str]:
    """Writes layers of a temporary GeoPackage to the user's file, just as the command would.

    Returns a note for each edited layer that was kept under another name.
    """
    from .outputs.files import write_layers
    from .outputs.reading import read_layer

    check_output(out, names, overwrite, progress)
    return write_layers(out, [read_layer(draft, name) for name in names], overwrite)


def gallery_overview(gallery: Path | None, create: bool, progress: Progress) -> dict[str, Any]:
    """What the dock says of a gallery, and of a download that is yet to come."""
    from .retrieval.jobs import add_to_gallery, gallery_info
    from .retrieval.readiness import download_notice

    if gallery and create:
        add_to_gallery(gallery)
    info = gallery_info(gallery) if gallery else None
    sources = info.sources if info else []
    return {
        "tiles": info.tiles if info else 0,
        "sources": [one.source for one in sources],
        "not_ready": dict(Counter(one.state for one in sources if one.state != "ready")),
        "download": download_notice(),
    }


def warm_up_search(gallery: Path, progress: Progress) -> None:
    """Loads a gallery's entries and its model, so that the first search is as quick as the rest."""
    from .retrieval.catalogue import catalogue_of
    from .retrieval.gallery import open_gallery
    from .retrieval.readiness import prepare

    with open_gallery(gallery) as opened, opened.reading():
        catalogue_of(opened)
        prepare(opened.embedder(opened.model_file(None), "auto"), progress)


def fetch_base(folder: Path | None, progress: Progress) -> Path:
    """For Set up: puts ResNet-50 where searches find it, from a folder or else by download."""
    from .retrieval.model import base

    return base.fetch_base(folder, progress)


JOBS: dict[str, Callable[..., Any]] = {
    job.__name__: job
    for job in (
        warm_up,
        model_threshold,
        needs_export,
        check_output,
        copy_layers,
        gallery_overview,
        warm_up_search,
        fetch_base,
    )
}
