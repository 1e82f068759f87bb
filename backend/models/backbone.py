"""The compact DenseNets of the paper, under their feature pyramid."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torchvision.models import DenseNet
from torchvision.ops import FeaturePyramidNetwork
from torchvision.ops.feature_pyramid_network import LastLevelMaxPool

from .config import DENSE_BLOCKS
from .ranges import RANGES

GROWTH = 32
STEM_CHANNELS = 64


class DensePyramid(nn.Module):
    """Maps normalised images to the levels P2 to P6, at strides 4 to 64."""

    def __init__(self, depth: int, channels: int) -> None:
        super().__init__()
        self.blocks = DENSE_BLOCKS[depth]
        self.features = DenseNet(GROWTH, self.blocks, STEM_CHANNELS).features
        widths = [getattr(self.features, f"transition{n}").conv.out_channels for n in (1, 2, 3)]
        widths.append(self.features.norm5.num_features)
        self.pyramid = FeaturePyramidNetwork(widths, channels, LastLevelMaxPool())

    def forward(self, images: Tensor) -> list[Tensor]:
        taps = {}
        x = images
        for name, stage in self.features.named_children():
            if name.startswith("transition"):
                taps[name] = stage.conv(stage.relu(stage.norm(x)))
                x = stage.pool(taps[name])
            else:
                x = stage(x)
        taps["last"] = x.relu()
        return list(self.pyramid(taps).values())

    def inherit(self, densenet121: Mapping[str, Tensor]) -> None:
        """Start from DenseNet-121's weights, cut down to the layers and channels kept here."""
        own = self.features.state_dict()

        def copy(module: str, inputs: Tensor | None = None) -> None:
            for key in own:
                if key.startswith(f"{module}.") and own[key].ndim and not key.endswith(RANGES):
                    source = densenet121[f"features.{key}"]
                    if inputs is not None:
                        source = source[inputs] if source.ndim == 1 else source[:, inputs]
                    own[key].copy_(source[: len(own[key])])

        copy("conv0")
        copy("norm0")
        kept, full_width = torch.arange(STEM_CHANNELS), STEM_CHANNELS
        for number, (layers, full_layers) in enumerate(
            zip(self.blocks, DENSE_BLOCKS[121], strict=True), start=1
        ):
            for index in range(layers):
                layer = f"denseblock{number}.denselayer{index + 1}"
                copy(f"{layer}.norm1", kept)
                copy(f"{layer}.conv1", kept)
                copy(f"{layer}.norm2")
                copy(f"{layer}.conv2")
                kept = torch.cat([kept, full_width + index * GROWTH + torch.arange(GROWTH)])
            copy(f"transition{number}" if number < len(self.blocks) else "norm5", kept)
            kept = torch.arange(len(kept) // 2)
            full_width = (full_width + full_layers * GROWTH) // 2
