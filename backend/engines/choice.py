"""Whether a job runs on a GPU, told without importing torch wherever that is possible."""

import ctypes
import importlib.util
import os
import platform
import sys

from ..protocol import PlaneSightError

DEVICES = ("auto", "cpu", "cuda", "mps")


def why_not_gpu(device: str) -> str | None:
    """Why a job for this device runs on the CPU, or None if it does not."""
    if device not in DEVICES:
        raise PlaneSightError(f"Unknown device {device!r}. Choose from {', '.join(DEVICES)}.")
    if device != "auto":
        return "the CPU was asked for" if device == "cpu" else None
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


def has_openvino() -> bool:
    """A bare GPU host has not, and runs its CPU's share in PyTorch."""
    return importlib.util.find_spec("openvino") is not None


def wants_full_precision() -> bool:
    return bool(os.environ.get("PLANESIGHT_FULL_PRECISION"))
