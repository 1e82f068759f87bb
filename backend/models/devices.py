"""Which device and precision PyTorch should use."""

import torch

from ..protocol import PlaneSightError


def torch_device(wanted: str) -> torch.device:
    """The device named `auto`, `cpu`, `cuda` or `mps`. `auto` takes a GPU where there is one."""
    usable = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if wanted == "auto":
        return torch.device(next(name for name, present in usable.items() if present))
    if not usable.get(wanted):
        raise PlaneSightError(f"Device {wanted} cannot be used here. Choose auto or cpu.")
    return torch.device(wanted)


def fast_precision(device: torch.device, *, training: bool = False) -> torch.autocast:
    """The fastest precision that the device has. Gradients need bfloat16's range."""
    if device.type == "cuda" and not training:
        return torch.autocast("cuda", torch.float16)
    if device.type == "cuda":
        return torch.autocast(
            "cuda", torch.bfloat16, enabled=torch.cuda.get_device_capability()[0] >= 8
        )
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=native)


def why_torch_has_no_gpu() -> str | None:
    if torch_device("auto").type != "cpu":
        return None
    if not (torch.backends.cuda.is_built() or torch.backends.mps.is_built()):
        return "this PyTorch was built for the CPU only"
    return "PyTorch finds no GPU that it can use: the driver may be too old"
