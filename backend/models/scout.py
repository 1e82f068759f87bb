"""The scout: a tiny network that reads every pixel and says where a close look is worth taking."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d
from torchvision.ops import Conv2dNormActivation

from .config import SCOUT_STRIDE_PX

TYPICAL_SIZE_PX = 24.0


class Scout(nn.Module):
    """Maps 8-bit images (N, H, W, 3) to one guess a cell: (N, 4, H/8, W/8).

    The four are the logit of an aircraft, its centre's offset from the cell's in cells (x, y),
    and the log of its size over `TYPICAL_SIZE_PX`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            Conv2dNormActivation(3, 32, kernel_size=4, stride=4, padding=0),
            Conv2dNormActivation(32, 64, kernel_size=4, stride=2, padding=1),
        )
        self.context = nn.Sequential(
            Conv2dNormActivation(64, 64, stride=2),
            Conv2dNormActivation(64, 64),
            Conv2dNormActivation(64, 64),
            nn.Upsample(scale_factor=2),
        )
        self.detail = Conv2dNormActivation(64, 32, kernel_size=1)
        self.mix = Conv2dNormActivation(32, 64)
        self.guess = nn.Sequential(Conv2dNormActivation(64, 32, kernel_size=1), nn.Conv2d(32, 4, 1))
        # Nearly every cell is ground: starting there spares the first steps a flood of loss.
        self.guess.state_dict()["1.bias"][0] = -5.0

    def forward(self, images: Tensor) -> Tensor:
        # The first batch normalisation does the scaling, which saves a pass over every pixel.
        cells = self.stem(images.permute(0, 3, 1, 2).float())
        guesses: Tensor = self.guess(self.mix(self.detail(cells)) + self.context(cells))
        return guesses

    def scan(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The images' places, and the images at half size for the next pass."""
        halved = avg_pool2d(images.permute(0, 3, 1, 2).float(), 2).round()
        return self.places(images), halved.permute(0, 2, 3, 1).to(torch.uint8)

    def places(self, images: Tensor) -> Tensor:
        """Every cell's score, centre x, centre y and size in pixels: (N, cells, 4)."""
        logit, dx, dy, log_size = self(images).float().unbind(1)
        columns = torch.ones_like(dx).cumsum(2) - 0.5
        rows = torch.ones_like(dy).cumsum(1) - 0.5
        x, y = (columns + dx) * SCOUT_STRIDE_PX, (rows + dy) * SCOUT_STRIDE_PX
        size = log_size.exp() * TYPICAL_SIZE_PX
        return torch.stack([logit.sigmoid(), x, y, size], dim=-1).flatten(1, 2)
