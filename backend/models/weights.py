"""Saving and loading a detector, and the ImageNet weights that training starts from."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save

from ..protocol import PlaneSightError
from .config import DetectorConfig
from .manifest import HEADER_KEY, Manifest, read_manifest
from .ms_densenet import MSDenseNet

IMAGENET_REPOSITORY = "timm/densenet121.ra_in1k"
IMAGENET_REVISION = "92007b6200e0b4a4fe68cb4e3947022a928aaaae"  # pragma: allowlist secret


def save_model(model: MSDenseNet, manifest: Manifest, path: Path) -> None:
    """Write a model file, whole or not at all. Kernels are halved; statistics need the range."""
    tensors = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in model.state_dict().items()
    }
    write_whole(path, save(tensors, {HEADER_KEY: manifest.to_json()}))


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves what was there."""
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise PlaneSightError(f"{path}: cannot be written ({error.strerror}).") from error
    finally:
        draft.unlink(missing_ok=True)


def load_model(path: Path) -> MSDenseNet:
    """A model file's network on the CPU, ready to detect."""
    model = MSDenseNet(read_manifest(path).config)
    try:
        model.load_state_dict(load_file(path))
    except RuntimeError as error:
        raise PlaneSightError(f"{path}: the weights do not match the model's manifest.") from error
    return model.eval()


def imagenet_model(config: DetectorConfig) -> MSDenseNet:
    """An untrained detector on an ImageNet backbone, which is downloaded once (32 MB)."""
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        path = hf_hub_download(IMAGENET_REPOSITORY, "model.safetensors", revision=IMAGENET_REVISION)
    except OSError as error:
        raise PlaneSightError(
            f"{IMAGENET_REPOSITORY}: the ImageNet weights cannot be downloaded from huggingface.co."
        ) from error
    model = MSDenseNet(config)
    with torch.no_grad():
        model.backbone.inherit(load_file(path))
    return model
