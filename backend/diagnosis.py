"""The `doctor` job: whether this installation can detect aircraft and search, and on what."""

import platform
import sys
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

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
    retriever: str | None = None
    """Its name, and whether it was run."""
    failures: tuple[str, ...] = ()


def doctor(
    *, model: str | Path | None = None, device: str = "auto", progress: Progress = no_progress
) -> Diagnosis:
    """Runs each network once, and takes a small raster all the way to a GeoPackage.

    It downloads nothing, so the retriever is run only once its public base is at hand.
    """
    found = Diagnosis(
        f"{platform.python_version()} ({sys.executable})",
        platform.platform(),
        {name: _version(name) for name in _LIBRARIES},
    )
    for check in (partial(_try_detecting, model), _try_searching):
        try:
            with TemporaryDirectory() as folder:
                found = replace(found, **check(_test_raster(Path(folder)), device, progress))
        except Cancelled:
            raise
        except Exception as error:  # Whatever a broken installation raises is the diagnosis.
            kind = "" if isinstance(error, PlaneSightError) else f"{type(error).__name__}: "
            failures = dict.fromkeys((*found.failures, kind + " ".join(str(error).split())))
            found = replace(found, failures=tuple(failures))
    return found


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return "not installed"


def _try_detecting(
    model: str | Path | None, raster: Path, device: str, progress: Progress
) -> dict[str, Any]:
    from .detection.detector import load_detector
    from .detection.job import detect

    progress(0.0, "Loading the model")
    detector = load_detector(Path(model) if model else None, device)
    detector.warm_up()
    progress(0.5, "Searching a test raster")
    detect([raster], raster.with_suffix(".gpkg"), model=model, device=device)
    return {
        "model": detector.name,
        "threshold": detector.threshold,
        "device": detector.device,
        "why_not_gpu": detector.why_not_gpu,
    }


def _try_searching(raster: Path, device: str, progress: Progress) -> dict[str, Any]:
    from .retrieval.jobs import add_to_gallery, find_similar
    from .retrieval.model.embedder import load_embedder
    from .retrieval.readiness import download_notice

    progress(0.6, "Searching a test gallery")
    name = load_embedder(None, device).name
    if notice := download_notice():
        return {"retriever": f"{name}, not run yet. {notice}"}
    gallery = add_to_gallery(raster.with_suffix(".gpkg"), [raster], device=device).gallery
    find_similar(gallery, [raster], raster.with_suffix(".csv"), device=device)
    return {"retriever": name}


def _test_raster(folder: Path) -> Path:
    import numpy as np
    import rasterio

    raster, transform = folder / "test.tif", rasterio.Affine(0.5, 0, 5e5, 0, -0.5, 5e6)
    with rasterio.open(raster, "w", "GTiff", 64, 64, 1, "EPSG:32631", transform, "uint8") as new:
        new.write(np.tile(np.arange(96, 160, dtype=np.uint8), (1, 64, 1)))
    return raster
