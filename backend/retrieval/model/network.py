"""Gabor-CA-ResNet: the one definition, from which every engine's graph is derived."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...models.ranges import keep_ranges
from .layers import AdaptedConv, Attention, Gabor
from .manifest import Design

STAGE_BLOCKS = (3, 4, 6, 3)
IMAGENET_MEAN, IMAGENET_STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


class Block(nn.Module):
    """ResNet's bottleneck, with channel attention on its residual."""

    def __init__(
        self, base: dict[str, Tensor], name: str, stride: int, rank: int, attention: bool
    ) -> None:
        super().__init__()

        def adapted(conv: str, norm: str, stride: int = 1) -> AdaptedConv:
            layer = AdaptedConv(base, f"{name}.{conv}", f"{name}.{norm}", stride, rank)
            keep_ranges(layer, layer.kernel.shape[1])
            return layer

        self.narrow = adapted("conv1", "bn1")
        self.spatial = adapted("conv2", "bn2", stride)
        self.widen = adapted("conv3", "bn3")
        self.attention = Attention(len(self.widen.kernel)) if attention else nn.Identity()
        is_first = name.endswith(".0")
        self.shortcut = (
            adapted("downsample.0", "downsample.1", stride) if is_first else nn.Identity()
        )

    def forward(self, maps: Tensor) -> Tensor:
        residual = self.widen(self.spatial(self.narrow(maps).relu_()).relu_())
        joined: Tensor = self.attention(residual).add_(self.shortcut(maps)).relu_()
        return joined


class GaborCaResNet(nn.Module):
    """(N, side, side, 3) 8-bit pictures to (N, 2048) features. `base` is ResNet-50's weights."""

    mean: Tensor
    std: Tensor

    def __init__(self, base: dict[str, Tensor], design: Design) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(3, 1, 1), persistent=False)

        def stage(number: int, rank: int) -> nn.Module:
            strides = [min(number, 2)] + [1] * (STAGE_BLOCKS[number - 1] - 1)
            return nn.Sequential(
                *(
                    Block(base, f"layer{number}.{block}", stride, rank, design.attention)
                    for block, stride in enumerate(strides)
                )
            )

        self.early = nn.Sequential(
            AdaptedConv(base, "conv1", "bn1", stride=2, rank=0),
            nn.ReLU(inplace=True),
            Gabor(64) if design.gabor else nn.Identity(),
            nn.MaxPool2d(3, 2, 1),
            stage(1, rank=0),
            stage(2, rank=0),
        )
        self.late = nn.Sequential(stage(3, design.rank), stage(4, design.rank))

    def forward(self, pictures: Tensor) -> Tensor:
        maps = (pictures.permute(0, 3, 1, 2).float() - self.mean) / self.std
        return functional.adaptive_avg_pool2d(self.late(self.early(maps)), 1).flatten(1).float()


def freeze(part: nn.Module) -> None:
    """Fix a part of the network where it lies, with its updates and normalisation merged in."""
    part.eval().requires_grad_(False)
    for layer in part.modules():
        if isinstance(layer, AdaptedConv):
            layer.merge()
