"""Jobs that only the plugin needs. Imports wait for the call, so that the worker starts fast."""

import os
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
) -> None:
    """Writes layers of a temporary GeoPackage to the user's file, just as the command would."""
    import pyogrio
    import shapely

    from .outputs.files import write_layers
    from .outputs.layer import Layer

    check_output(out, names, overwrite, progress)
    layers = []
    for name in names:
        about, _, wkb, values = pyogrio.raw.read(draft, layer=name)
        columns = dict(zip(about["fields"], values, strict=True))
        shapes = shapely.from_wkb(wkb)
        layers.append(Layer(name, about["geometry_type"], shapes, columns, about["crs"]))
    write_layers(out, layers, overwrite)


JOBS: dict[str, Callable[..., Any]] = {
    job.__name__: job for job in (warm_up, model_threshold, needs_export, check_output, copy_layers)
}
