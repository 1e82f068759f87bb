"""Saving and loading a retriever. Its file holds what was learnt; ResNet-50 comes from `base`."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save

from ...models.weights import write_whole
from ...protocol import PlaneSightError
from .base import base_weights
from .manifest import HEADER_KEY, Design, Manifest, read_manifest
from .network import GaborCaResNet, freeze
from .transform import Transform


def new_network(design: Design) -> GaborCaResNet:
    """A network that gives just what ImageNet's ResNet-50 gives."""
    return GaborCaResNet(load_file(base_weights()), design)


def save_model(
    network: GaborCaResNet, transform: Transform, manifest: Manifest, path: Path
) -> None:
    """Write a model file, whole or not at all. Matrices are halved; statistics need the range."""
    tensors = {
        f"network.{name}": (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    tensors |= {f"transform.{name}": torch.tensor(a) for name, a in transform.arrays().items()}
    write_whole(path, save(tensors, {HEADER_KEY: manifest.to_json()}))


def load_network(path: Path) -> GaborCaResNet:
    """A model file's network on the CPU, as it was when its training ended."""
    network = new_network(read_manifest(path).design)
    learnt = {
        name.removeprefix("network."): tensor
        for name, tensor in load_file(path).items()
        if name.startswith("network.")
    }
    try:
        network.load_state_dict(learnt)
    except RuntimeError as error:
        raise PlaneSightError(f"{path}: the weights do not match the model's manifest.") from error
    return network


def frozen_network(path: Path, device: torch.device | str = "cpu") -> GaborCaResNet:
    """A model file's network, ready to describe pictures."""
    network = load_network(path).to(device)
    freeze(network)
    return network
