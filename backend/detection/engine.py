"""The one interface behind which the networks run, and the choice of what runs them."""

import ctypes
import importlib.util
import os
import platform
import sys
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..models.config import DetectorConfig
from ..models.views import Pixels
from ..protocol import PlaneSightError

DEVICES = ("auto", "cpu", "cuda", "mps")
Answers = NDArray[np.float32]


class Engine(Protocol):
    """Networks as functions from 8-bit RGB arrays to arrays. `MSDenseNet` defines each."""

    description: str
    lanes: int
    """How many threads should call at once."""
    windows_a_call: int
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
    if device not in DEVICES:
        raise PlaneSightError(f"Unknown device {device!r}. Choose from {', '.join(DEVICES)}.")
    why_not_gpu = "the CPU was asked for" if device == "cpu" else None
    if device == "auto":
        why_not_gpu = _why_no_gpu()
    if why_not_gpu and config.looks_closely and importlib.util.find_spec("openvino"):
        from .openvino_engine import OpenVinoEngine

        return OpenVinoEngine(model, full_precision), why_not_gpu
    from .torch_engine import TorchEngine

    return TorchEngine(model, device, full_precision), why_not_gpu


def _why_no_gpu() -> str | None:
    """Importing torch takes seconds, so it is only asked where there may be a GPU."""
    if sys.platform == "darwin":
        if platform.machine() != "arm64":
            return "this Mac has no Apple GPU"
    else:
        try:
            ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
        except OSError:
            return "no NVIDIA driver was found"
    from ..models.devices import why_torch_has_no_gpu

    return why_torch_has_no_gpu()
