"""What is added to ResNet-50. Each starts out changing nothing, which keeps what it knows."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

GABOR_ANGLES_DEG = (0, 45, 90, 135)
GABOR_SIDE_PX = 3
GABOR_WAVELENGTH_PX, GABOR_SIGMA_PX, GABOR_ASPECT = 3.0, 1.0, 0.5
ATTENTION_REDUCTION = 16


def gabor_kernels(channels: int) -> Tensor:
    """A real Gabor kernel for each channel, the angles taking turns. Flat ground gives 0."""
    angles = torch.tensor(GABOR_ANGLES_DEG).deg2rad().repeat(channels // 4).view(-1, 1, 1, 1)
    x = torch.arange(GABOR_SIDE_PX) - GABOR_SIDE_PX // 2
    y = x[:, None]
    along, across = x * angles.cos() + y * angles.sin(), y * angles.cos() - x * angles.sin()
    envelope = torch.exp(-(along**2 + (GABOR_ASPECT * across) ** 2) / (2 * GABOR_SIGMA_PX**2))
    kernels = envelope * torch.cos(2 * math.pi * along / GABOR_WAVELENGTH_PX)
    kernels = kernels - kernels.mean((2, 3), keepdim=True)
    return kernels / kernels.abs().sum((2, 3), keepdim=True)


class Gabor(nn.Module):
    """Adds to each channel its response to a fixed Gabor kernel, by a gain that is learnt."""

    kernels: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("kernels", gabor_kernels(channels), persistent=False)
        self.gain = nn.Parameter(torch.zeros(channels, 1, 1, 1))

    def forward(self, maps: Tensor) -> Tensor:
        margin = GABOR_SIDE_PX // 2
        unchanged = functional.pad(torch.ones_like(self.gain), [margin] * 4)
        kernels = unchanged + self.gain * self.kernels
        return functional.conv2d(maps, kernels, padding=margin, groups=len(kernels))


class Attention(nn.Module):
    """Squeeze and excitation. The sigmoid is doubled, so that a weight of 1 is its middle."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(channels, channels // ATTENTION_REDUCTION)
        self.excite = nn.Linear(channels // ATTENTION_REDUCTION, channels)
        nn.init.zeros_(self.excite.weight)
        nn.init.zeros_(self.excite.bias)

    def forward(self, maps: Tensor) -> Tensor:
        means = functional.adaptive_avg_pool2d(maps, 1).flatten(1)
        weights = 2 * self.excite(self.squeeze(means).relu()).sigmoid()
        scaled: Tensor = maps * weights[:, :, None, None]
        return scaled


class AdaptedConv(nn.Module):
    """A frozen convolution with a low-rank update, then its normalisation.

    The frozen kernel is no part of the state, so a model file holds only what was learnt.
    """

    kernel: Tensor

    def __init__(self, base: dict[str, Tensor], conv: str, norm: str, stride: int, rank: int):
        super().__init__()
        kernel = base[f"{conv}.weight"]
        self.register_buffer("kernel", kernel, persistent=False)
        self.stride, self.padding, self.rank = stride, kernel.shape[-1] // 2, rank
        self.norm = nn.BatchNorm2d(len(kernel))
        self.norm.load_state_dict({key: base[f"{norm}.{key}"] for key in self.norm.state_dict()})
        if rank:
            self.down = nn.Parameter(torch.randn(rank, *kernel.shape[1:]))
            self.up = nn.Parameter(torch.zeros(len(kernel), rank, 1, 1))
            # In units of the kernel's own size, one learning rate suits every layer.
            self.unit = float(kernel.std()) / math.sqrt(rank)
        self.weight: Tensor | None = None
        self.bias: Tensor | None = None
        """Both are set by `merge`."""

    def merge(self) -> None:
        """Stop learning, and become one plain convolution."""
        self.eval().requires_grad_(False)
        kernel, norm = self.kernel, self.norm
        if self.rank:
            kernel = kernel + self.unit * torch.tensordot(self.up[:, :, 0, 0], self.down, 1)
        mean, variance = norm.get_buffer("running_mean"), norm.get_buffer("running_var")
        kernel, bias = fuse_conv_bn_weights(
            kernel, None, mean, variance, norm.eps, norm.weight, norm.bias
        )
        self.weight = kernel.data.contiguous(memory_format=torch.channels_last)
        self.bias = bias.data

    def forward(self, maps: Tensor) -> Tensor:
        if self.weight is not None:
            return functional.conv2d(maps, self.weight, self.bias, self.stride, self.padding)
        out = functional.conv2d(maps, self.kernel, None, self.stride, self.padding)
        if self.rank:
            # Kept apart from the kernel, the update needs no gradient of the kernel's size.
            narrow = functional.conv2d(maps, self.down, None, self.stride, self.padding)
            out = out.add_(functional.conv2d(narrow, self.unit * self.up))
        normalised: Tensor = self.norm(out)
        return normalised
