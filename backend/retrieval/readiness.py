"""Getting the model ready for work, and telling the user what that takes."""

from weakref import WeakSet

from ..protocol import Progress
from .model.base import BASE_MB, base_is_present, base_weights
from .model.embedder import Embedder

_ready: WeakSet[Embedder] = WeakSet()


def download_notice() -> str | None:
    """None once there is nothing left to download."""
    if base_is_present():
        return None
    return (
        f"The first use downloads a public network, ResNet-50 ({BASE_MB} MB), from "
        "huggingface.co. Your imagery stays on your computer."
    )


def prepare(embedder: Embedder, progress: Progress) -> None:
    """Loads the network now, under its own name, rather than in the first picture's time."""
    if embedder in _ready:
        return
    if not base_is_present():
        progress(0.0, f"Downloading ResNet-50 ({BASE_MB} MB, only once)")
        base_weights()
    progress(0.0, "Loading the model")
    _ = embedder.device
    _ready.add(embedder)
