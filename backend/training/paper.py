"""The paper's own sampling and schedule, for the `paper` preset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from ..models.config import PAPER_OVERLAP_PX, PAPER_TILE_PX
from ..models.views import View
from .batches import Batch
from .crops import Sheet, cut
from .pictures import Label, Picture

SIDES_PX = (768, 896, 1024, 1152, 1280)
TILES_A_STEP = 2
"""The paper gives no batch size. Two is the usual one for its learning rate."""


class PaperTiles:
    """The tiles that hold an aircraft, each drawn at one of five sizes and four quarter turns."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self.tiles = []
        for picture in pictures:
            sheet = Sheet(replace(picture, labels=[Label(each.box) for each in picture.labels]))
            middles = (sheet.boxes[:, :2] + sheet.boxes[:, 2:]) / 2
            rows, columns = (
                range(0, max(side - PAPER_OVERLAP_PX, 1), PAPER_TILE_PX - PAPER_OVERLAP_PX)
                for side in picture.pixels.shape[:2]
            )
            for centre in (np.array([x, y]) + PAPER_TILE_PX / 2 for y in rows for x in columns):
                if (np.abs(middles - centre) < PAPER_TILE_PX / 2).all(axis=1).any():
                    self.tiles.append((sheet, centre))

    def batch(self, rng: np.random.Generator, device: torch.device) -> Batch:
        side_px = int(rng.choice(SIDES_PX))
        crops = []
        for index in rng.integers(len(self.tiles), size=TILES_A_STEP):
            sheet, centre = self.tiles[index]
            view = View(centre, side_px / PAPER_TILE_PX, 90.0 * rng.integers(4))
            crop = cut(sheet, view, side_px)
            crops.append(replace(crop, boxes=crop.boxes.clip(0, side_px)))
        return Batch.of(crops, [-1] * TILES_A_STEP, device)


def paper_optimiser(parameters: list[torch.nn.Parameter]) -> torch.optim.Optimizer:
    return torch.optim.SGD(parameters, lr=0.0025, momentum=0.9, weight_decay=0.0001)


def paper_rate(done: float) -> float:
    """The learning rate: a tenth from step 40,000 of 70,000, and a hundredth from 60,000."""
    return 0.0025 * 0.1 ** ((done >= 4 / 7) + (done >= 6 / 7))
