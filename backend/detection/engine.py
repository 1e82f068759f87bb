"""The one interface behind which the networks run, and the choice of what runs them."""

from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..engines.choice import has_openvino, why_not_gpu
from ..models.config import DetectorConfig
from ..models.views import Pixels

Answers = NDArray[np.float32]


class Engine(Protocol):
    """Networks as functions from 8-bit RGB arrays to arrays. `MSDenseNet` defines each."""

    description: str
    lanes: int
    """How many threads should call at once."""
    windows_a_call: dict[int, int]
    """By the windows' side."""
    chips_a_call: int
    scout_tile_px: int

    def scan(self, tile: Pixels) -> tuple[Answers, Pixels]: ...

    def sift(self, chips: Pixels) -> Answers: ...

    def look(self, windows: Pixels) -> Answers: ...

    def survey(self, tile: Pixels) -> Answers: ...


def open_engine(
    model: Path, config: DetectorConfig, device: str, full_precision: bool
) -> tuple[Engine, str | None]:
    """The fastest engine for a device, and the reason if that is not a GPU."""
    reason = why_not_gpu(device)
    if reason and config.looks_closely and has_openvino():
        from .openvino_engine import OpenVinoEngine

        return OpenVinoEngine(model, full_precision), reason
    from .torch_engine import TorchEngine

    return TorchEngine(model, device, full_precision), reason
