"""Jobs that only the plugin needs. Imports wait for the call, so that the worker starts fast."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .protocol import Progress


def warm_up(model: Path | None, device: str, progress: Progress) -> dict[str, Any]:
    """Loads everything that detection needs and runs a real forward pass."""
    from .detection import job  # noqa: F401  (rasterio and the writers take a while to import)
    from .detection.detector import load_detector

    progress(0, "Preparing the detector")
    detector = load_detector(model, device)
    detector.warm_up()
    return {
        "device": detector.device,
        "why_not_gpu": detector.why_not_gpu,
        "threshold": detector.threshold,
    }


JOBS: dict[str, Callable[..., Any]] = {"warm_up": warm_up}
