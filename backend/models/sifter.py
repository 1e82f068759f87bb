"""The sifter: a cheap check that spares the detector most of the scout's false leads."""

from torch import Tensor, nn
from torchvision.ops import Conv2dNormActivation

from .config import CHIP_PX


class Sifter(nn.Module):
    """Maps 8-bit chips (N, 32, 32, 3), each scaled to its place, to the logit of an aircraft."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Conv2dNormActivation(3, 32, stride=2),
            Conv2dNormActivation(32, 32),
            Conv2dNormActivation(32, 64, stride=2),
            Conv2dNormActivation(64, 64),
            Conv2dNormActivation(64, 96, stride=2),
            Conv2dNormActivation(96, 96),
            nn.Conv2d(96, 1, CHIP_PX // 8),
        )

    def forward(self, chips: Tensor) -> Tensor:
        images = chips.permute(0, 3, 1, 2).float()
        # Each chip gets the same contrast, so that a grey aircraft in haze looks like any other.
        images = images - images.mean(dim=(1, 2, 3), keepdim=True)
        images = images / (images.abs().mean(dim=(1, 2, 3), keepdim=True) + 6)
        logits: Tensor = self.layers(images)
        return logits.float().flatten()
