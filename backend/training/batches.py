"""Batches of crops round aircraft, round lures (clutter that resembles them), and at random."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..models.config import (
    AIRCRAFT_IN_GLANCE_PX,
    AIRCRAFT_IN_WINDOW_PX,
    CHIP_PX,
    GLANCE_PX,
    PLACE_IN_CHIP_PX,
    WINDOW_PX,
)
from ..models.views import Floats, Pixels, View, chip
from .crops import Crop, Sheet, cut
from .pictures import Picture

DRAWN_SHARE = 0.3
SHEET, X, Y, SIZE, SHRINK, PRIORITY = range(6)
"""The columns of a table of lures."""


@dataclass(frozen=True)
class Framing:
    """How one batch frames its subjects."""

    side_px: int
    count: int
    size_px: float
    size_spread: float
    """A subject is shown up to this many times larger or smaller than `size_px`."""
    wander_px: float
    aircraft_share: float
    lure_share: float
    enlarges: bool = True


GLANCE = Framing(GLANCE_PX, 48, AIRCRAFT_IN_GLANCE_PX, 1.28, 6, 0.55, 0.45)
CLOSE = Framing(WINDOW_PX, 24, AIRCRAFT_IN_WINDOW_PX, 1.35, 9, 0.5, 0.46)
WIDE = Framing(192, 6, 42, 3, 64, 0.65, 0.25, enlarges=False)
SCOUTING = Framing(96, 64, 22.4, 2.24, 32, 0.45, 0.3, enlarges=False)
CHIPS = Framing(CHIP_PX, 192, PLACE_IN_CHIP_PX, 1.4, 3, 0.45, 0.55)


@dataclass(frozen=True)
class Batch:
    """8-bit images (N, H, W, 3) with each one's boxes, poses, and row in the lures or -1."""

    images: Tensor
    boxes: list[Tensor]
    poses: list[Tensor]
    lures: list[int]

    @classmethod
    def of(cls, crops: Sequence[Crop], lures: list[int], device: torch.device) -> "Batch":
        def tensor(array: Floats) -> Tensor:
            return torch.as_tensor(array, dtype=torch.float32, device=device)

        images = torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(device)
        boxes = [tensor(crop.boxes) for crop in crops]
        return cls(images, boxes, [tensor(crop.poses) for crop in crops], lures)


class Pool:
    """Everything that a batch can be drawn from."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self.sheets = [Sheet(picture) for picture in pictures]
        self.aircraft = [
            (sheet, index) for sheet in self.sheets for index in range(len(sheet.boxes))
        ]
        self.lures = np.empty((0, 6))
        drawn = np.array([sheet.picture.drawn for sheet, _ in self.aircraft])
        weights = np.array([_weight(sheet, index) for sheet, index in self.aircraft])
        if drawn.any():
            weights[drawn] *= weights[~drawn].sum() / weights[drawn].sum() / (1 / DRAWN_SHARE - 1)
        self._aircraft_odds = weights.cumsum()
        self._sheet_odds = np.cumsum([picture.pixels.size for picture in pictures], dtype=float)

    def state_dict(self) -> dict[str, Tensor]:
        """What has been mined and model-labelled so far."""
        poses = np.concatenate([sheet.poses for sheet in self.sheets])
        return {"lures": torch.from_numpy(self.lures), "poses": torch.from_numpy(poses)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.lures = state["lures"].numpy().copy()
        for (sheet, index), pose in zip(self.aircraft, state["poses"].numpy(), strict=True):
            sheet.poses[index] = pose

    def batch(self, framing: Framing, rng: np.random.Generator, device: torch.device) -> Batch:
        lure_odds = self.lures[:, PRIORITY].cumsum()
        crops, lures = [], []
        for slot in (np.arange(framing.count) + 0.5) / framing.count:
            lure = -1
            size_px = framing.size_px * framing.size_spread ** rng.uniform(-1, 1)
            if slot < framing.aircraft_share:
                sheet, index = self.aircraft[_draw(self._aircraft_odds, rng)[0]]
                centre = sheet.boxes[index].reshape(2, 2).mean(axis=0)
                scale = size_px / sheet.sizes_px[index]
            elif slot < framing.aircraft_share + framing.lure_share and len(lure_odds):
                (lure,) = _draw(lure_odds, rng)
                row = self.lures[lure]
                sheet, centre, scale = (
                    self.sheets[int(row[SHEET])],
                    row[[X, Y]],
                    size_px / row[SIZE],
                )
                if framing is SCOUTING:
                    scale = rng.uniform(0.85, 1.2) / row[SHRINK]
            else:
                sheet = self.sheets[_draw(self._sheet_odds, rng)[0]]
                centre = rng.uniform(0.15, 0.85, 2) * sheet.picture.pixels.shape[1::-1]
                scale = np.exp(rng.uniform(-0.7, 0.3))
            if not framing.enlarges:
                size_px, scale = size_px * min(1, 1.4 / scale), min(scale, 1.4)
            centre = centre + rng.uniform(-1, 1, 2) * framing.wander_px / scale
            view = _random_view(sheet, centre, scale, size_px, rng)
            crops.append(cut(sheet, view, framing.side_px, rng))
            lures.append(lure)
        batch = Batch.of(crops, lures, device)
        batch.images.copy_(_recolour(batch.images, rng))
        return batch

    def lure_chips(self, rows: Floats) -> Pixels:
        return np.stack(
            [chip(self.sheets[int(row[SHEET])].picture.pixels, *row[[X, Y, SIZE]]) for row in rows]
        )


def _weight(sheet: Sheet, index: int) -> float:
    """Crowded pictures repeat themselves, and specks teach the model to call any blob a plane."""
    legible = np.interp(sheet.sizes_px[index], (9, 18), (0.05, 1))
    return float(legible * (1.4 if sheet.turns_freely else 1) / len(sheet.boxes) ** 0.35)


def _draw(cumulative_odds: Floats, rng: np.random.Generator, count: int = 1) -> list[int]:
    rows: list[int] = cumulative_odds.searchsorted(rng.random(count) * cumulative_odds[-1]).tolist()
    return rows


def _random_view(
    sheet: Sheet, centre: Floats, scale: float, size_px: float, rng: np.random.Generator
) -> View:
    # An upright box no longer fits an aircraft that is turned far from a quarter turn.
    sway_deg = (45 if sheet.turns_freely else 12) * (rng.random() < 0.5)
    turn_deg = 90 * rng.integers(4) + rng.uniform(-sway_deg, sway_deg)
    detail = min(1, rng.uniform(16, 44) / size_px) if rng.random() < 0.3 else 1
    return View(centre, scale, turn_deg, rng.random() < 0.5, detail)


def _recolour(images: Tensor, rng: np.random.Generator) -> Tensor:
    """Vary exposure, tint, saturation (down to grey), haze and noise."""

    def each(values: Floats) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=images.device)[:, None, None]

    count = (len(images), 1)
    colour = (images.float() / 255) ** each(np.exp(rng.normal(0, 0.2, count)))
    saturation = rng.uniform(0.6, 1.4, count) * (rng.random(count) > 0.1)
    colour = torch.lerp(colour.mean(dim=3, keepdim=True), colour, each(saturation))
    gain = np.exp(rng.normal(0, 0.14, count) + rng.normal(0, 0.035, (len(images), 3)))
    haze = rng.uniform(-0.25, 0.5, count) * (rng.random(count) < 0.4)
    colour = colour * each(gain * (1 - haze)) + each(haze * rng.uniform(0.4, 0.9, count))
    noise = rng.uniform(0, 0.025, count) * (rng.random(count) < 0.3)
    colour += torch.randn_like(colour[:1]) * each(noise)
    return (colour.clamp(0, 1) * 255).round() * (images.amax(dim=3, keepdim=True) > 0)
