"""Marking convolutions for 8-bit arithmetic, which OpenVINO then uses. It needs no sample data."""

import torch
from torch import Tensor, nn

DEVIATIONS = 7
"""How far above its mean an activation may go. A batch normalisation knows both."""
WEIGHT_STEPS = 63
"""Seven bits: with eight, sums overflow on processors that lack VNNI."""


class _RoundedReLU(nn.Module):
    """A batch normalisation, and the 256 steps that its positive outputs are rounded to."""

    def __init__(self, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        self.norm = norm
        self.step = float((norm.bias + DEVIATIONS * norm.weight.abs()).detach().max()) / 255

    def forward(self, maps: Tensor) -> Tensor:
        return torch.fake_quantize_per_tensor_affine(self.norm(maps).relu(), self.step, 0, 0, 255)


class WholePixels(nn.Module):
    """Changes no pixel, but tells OpenVINO that the first convolution gets 8 bits too."""

    def forward(self, pixels: Tensor) -> Tensor:
        return torch.fake_quantize_per_tensor_affine(pixels, 1.0, 0, 0, 255)


class _RoundedKernel(nn.Module):
    def __init__(self, kernel: Tensor) -> None:
        super().__init__()
        self.steps = kernel.detach().abs().amax(dim=(1, 2, 3)).clamp(min=1e-9) / WEIGHT_STEPS
        self.zeros = torch.zeros(len(kernel), dtype=torch.int32)

    def forward(self, kernel: Tensor) -> Tensor:
        return torch.fake_quantize_per_channel_affine(kernel, self.steps, self.zeros, 0, -128, 127)


def round_to_int8(network: nn.Module) -> None:
    """Changes a network in place. A ReLU must follow each of its batch normalisations."""
    for parent in list(network.modules()):
        for name, layer in list(parent.named_children()):
            if isinstance(layer, nn.BatchNorm2d):
                setattr(parent, name, _RoundedReLU(layer))
            elif isinstance(layer, nn.ReLU):
                setattr(parent, name, nn.Identity())
            elif isinstance(layer, nn.Conv2d) and layer.bias is None:
                rounding = _RoundedKernel(layer.weight)
                nn.utils.parametrize.register_parametrization(layer, "weight", rounding)
