"""Marking convolutions for 8-bit arithmetic, which OpenVINO then uses."""

from typing import Any

import torch
from torch import Tensor, nn

from ..models.ranges import RANGES

WEIGHT_STEPS = 63
"""Seven bits: with eight, sums overflow on processors that lack VNNI."""
EVENNESS = 0.6
"""Channels differ a hundredfold in range. At 1 the inputs are evened out, and at 0 the weights."""
LEAST_RANGE_SHARE = 0.02
"""Of the widest channel's. One that was silent in training may not stay so."""


class _RoundedConv(nn.Module):
    """A convolution on 256 steps of its input, and a kernel of whole numbers."""

    def __init__(self, conv: Any) -> None:
        super().__init__()
        greatest, means = conv.get_buffer(RANGES)
        greatest = greatest.clamp(min=LEAST_RANGE_SHARE * greatest.max())
        weight = conv.weight.detach()
        strengths = weight.abs().amax((0, 2, 3)).clamp(min=1e-4)
        units = greatest**EVENNESS / strengths ** (1 - EVENNESS)
        units *= (greatest / units).max() / 255
        if len(units) == 3:  # Pixels are whole numbers already.
            units = torch.ones(3)
        self.per_unit = None if len(units) == 3 else 1 / units[:, None, None]
        self.stride, self.padding = conv.stride, conv.padding
        self.kernel = weight * units[:, None, None]
        self.steps = self.kernel.abs().amax((1, 2, 3)).clamp(min=1e-9) / WEIGHT_STEPS
        self.zeros = torch.zeros(len(weight), dtype=torch.int32)
        # Most of what rounding the kernel does to the output is the same everywhere.
        self.bias = (self.kernel - self._rounded_kernel()).sum((2, 3)) @ (means / units)
        if conv.bias is not None:
            self.bias += conv.bias.detach()

    def forward(self, maps: Tensor) -> Tensor:
        if self.per_unit is not None:
            maps = maps * self.per_unit
        maps = torch.fake_quantize_per_tensor_affine(maps, 1.0, 0, 0, 255)
        return torch.conv2d(maps, self._rounded_kernel(), self.bias, self.stride, self.padding)

    def _rounded_kernel(self) -> Tensor:
        return torch.fake_quantize_per_channel_affine(
            self.kernel, self.steps, self.zeros, 0, -128, 127
        )


def round_to_int8(network: nn.Module) -> None:
    """Replaces each of a network's convolutions whose ranges have been recorded."""
    for parent in list(network.modules()):
        for name, layer in list(parent.named_children()):
            if hasattr(layer, RANGES) and layer.get_buffer(RANGES).any():
                setattr(parent, name, _RoundedConv(layer))
