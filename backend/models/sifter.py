"""The sifter: a cheap check that drops most of the scout's false leads, and frames the rest."""

from torch import Tensor, nn
from torchvision.ops import Conv2dNormActivation

from .config import CHIP_PX


class Sifter(nn.Module):
    """Maps 8-bit chips (N, 32, 32, 3), each scaled to its place, to a guess each: (N, 4).

    The four are the logit of an aircraft, its centre's offset from the place's in sizes (x, y),
    and the log of its size over the place's.
    """

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Conv2dNormActivation(3, 32, stride=2),
            Conv2dNormActivation(32, 32),
            Conv2dNormActivation(32, 64, stride=2),
            Conv2dNormActivation(64, 64),
            Conv2dNormActivation(64, 64),
            Conv2dNormActivation(64, 128, stride=2),
            Conv2dNormActivation(128, 128),
            Conv2dNormActivation(128, 128, CHIP_PX // 8, padding=0),
            nn.Conv2d(128, 4, 1),
        )

    def forward(self, chips: Tensor) -> Tensor:
        images = chips.float()
        # Each chip gets the same contrast, so that a grey aircraft in haze looks like any other.
        images = images - images.mean(dim=(1, 2, 3), keepdim=True)
        images = images / (images.abs().mean(dim=(1, 2, 3), keepdim=True) + 6)
        guesses: Tensor = self.layers(images.permute(0, 3, 1, 2))
        return guesses.float().flatten(1)
