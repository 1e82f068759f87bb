"""The `doctor` job: whether this installation can detect aircraft, and on what."""

import platform
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from .protocol import Cancelled, PlaneSightError, Progress, no_progress

_LIBRARIES = ("torch", "torchvision", "openvino", "numpy", "rasterio", "pyogrio", "pyproj")


@dataclass(frozen=True)
class Diagnosis:
    """What is installed and what was tried. The model's fields are None if it did not load."""

    python: str
    system: str
    libraries: dict[str, str]
    model: str | None = None
    threshold: float | None = None
    device: str | None = None
    why_not_gpu: str | None = None
    failures: tuple[str, ...] = ()


def doctor(
    *, model: str | Path | None = None, device: str = "auto", progress: Progress = no_progress
) -> Diagnosis:
    """Runs each network once, and takes a small raster all the way to a GeoPackage."""
    installed = (
        f"{platform.python_version()} ({sys.executable})",
        platform.platform(),
        {name: _version(name) for name in _LIBRARIES},
    )
    try:
        from .detection.detector import load_detector

        progress(0.0, "Loading the model")
        detector = load_detector(Path(model) if model else None, device)
        detector.warm_up()
        progress(0.8, "Searching a test raster")
        _search_test_raster(model, device)
    except Cancelled:
        raise
    except Exception as error:  # Whatever a broken installation raises is the diagnosis.
        kind = "" if isinstance(error, PlaneSightError) else f"{type(error).__name__}: "
        return Diagnosis(*installed, failures=(kind + " ".join(str(error).split()),))
    return Diagnosis(
        *installed, detector.name, detector.threshold, detector.device, detector.why_not_gpu
    )


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "not installed"


def _search_test_raster(model: str | Path | None, device: str) -> None:
    import numpy as np
    import rasterio

    from .detection.job import detect

    with TemporaryDirectory() as folder:
        raster, transform = Path(folder, "test.tif"), rasterio.Affine(0.5, 0, 5e5, 0, -0.5, 5e6)
        with rasterio.open(
            raster, "w", "GTiff", 64, 64, 1, "EPSG:32631", transform, "uint8"
        ) as new:
            new.write(np.full((1, 64, 64), 128, np.uint8))
        detect([raster], Path(folder, "test.gpkg"), model=model, device=device)
