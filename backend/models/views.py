"""Windows on a picture. Training and detection cut them the same way, and neither needs torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .config import AIRCRAFT_IN_WINDOW_PX, CHIP_PX, PLACE_IN_CHIP_PX, WINDOW_PX

Floats = NDArray[np.float64]
Pixels = NDArray[np.uint8]

LOGIT, BOX, POSE, HEADING, SURENESS = 0, slice(1, 5), slice(5, 10), 9, 10
"""The columns of the detector's answer to a window."""


@dataclass(frozen=True)
class View:
    """Where a window is centred in its picture, and how it is scaled, mirrored and then turned."""

    centre: Floats
    scale: float
    turn_deg: float = 0.0
    mirror: bool = False
    detail: float = 1.0
    """The share of the window's resolution that survives, as if the imagery were coarser."""

    @classmethod
    def of_box(
        cls,
        box: Floats,
        turn_deg: float = 0.0,
        mirror: bool = False,
        shown_px: int = AIRCRAFT_IN_WINDOW_PX,
    ) -> "View":
        """The close look at a box."""
        size_px = max(box[2] - box[0], box[3] - box[1], 4)
        return cls((box[:2] + box[2:]) / 2, shown_px / size_px, turn_deg, mirror)

    @cached_property
    def matrix(self) -> Floats:
        """Takes row vectors from the picture's axes to the window's."""
        cos, sin = np.cos(np.radians(self.turn_deg)), np.sin(np.radians(self.turn_deg))
        side = -1 if self.mirror else 1
        return np.array([[side * cos, side * sin], [-sin, cos]], np.float64) * self.scale

    @property
    def inverse(self) -> Floats:
        return self.matrix.T / self.scale**2

    def cut(
        self,
        pixels: Pixels,
        side_px: int = WINDOW_PX,
        spoil: Callable[[Image.Image], Image.Image] | None = None,
    ) -> Image.Image:
        """The window, black beyond the picture. `spoil` acts on it before any enlargement."""
        reach = np.abs(self.inverse[0]).sum() * side_px / 2 + 2
        left, top = np.maximum(self.centre - reach, 0).astype(int)
        right, bottom = np.maximum(np.ceil(self.centre + reach), 0).astype(int)
        source = pixels[top:bottom, left:right]
        if not source.size:
            return Image.new("RGB", (side_px, side_px))
        image = Image.fromarray(source)
        # An affine transform would alias, so the shrinking is done first.
        size = np.ceil(np.multiply(image.size, min(self.scale * self.detail, 1))).astype(int)
        shrink = size / image.size
        image = image.resize((size[0], size[1]), Image.Resampling.BILINEAR)
        if spoil:
            image = spoil(image)
        back = self.inverse * shrink
        origin = (self.centre - (left, top)) * shrink - back.sum(axis=0) * side_px / 2
        coefficients = np.vstack([back, origin]).T.ravel().tolist()
        return image.transform(
            (side_px, side_px), Image.Transform.AFFINE, coefficients, Image.Resampling.BILINEAR
        )


def chip(pixels: Pixels, x: float, y: float, size_px: float) -> Pixels:
    """The sifter's view of a place. There are dozens a megapixel, so it is cut more roughly."""
    skip = max(int(size_px / CHIP_PX / 1.4), 1)
    side = max(round(size_px * CHIP_PX / PLACE_IN_CHIP_PX / skip), 4)
    left, top = round(x - side * skip / 2), round(y - side * skip / 2)
    rows, columns = (slice(max(at, 0), max(at + side * skip, 0), skip) for at in (top, left))
    part = pixels[rows, columns]
    square = np.zeros((side, side, 3), np.uint8)
    down, across = max(-top, 0) // skip, max(-left, 0) // skip
    square[down : down + part.shape[0], across : across + part.shape[1]] = part
    image = Image.frombytes("RGB", (side, side), square.data)
    small = image.resize((CHIP_PX, CHIP_PX), Image.Resampling.BILINEAR)
    return np.frombuffer(small.tobytes(), np.uint8).reshape(CHIP_PX, CHIP_PX, 3)


def in_picture(
    answers: NDArray[np.floating], views: Sequence[View], side_px: int = WINDOW_PX
) -> Floats:
    """Answers to windows, in the pictures' own pixels. Boxes hold for quarter turns only."""
    answers = answers.astype(np.float64)
    for answer, view in zip(answers, views, strict=True):
        points = (answer[1:7].reshape(3, 2) - side_px / 2) @ view.inverse + view.centre
        answer[1:7] = *points[:2].min(axis=0), *points[:2].max(axis=0), *points[2]
        answer[7:9] /= view.scale
        answer[HEADING] = (answer[HEADING] - np.radians(view.turn_deg)) * (-1 if view.mirror else 1)
    return answers


def consensus(looks: Floats) -> Floats:
    """One answer each from several, (looks, N, columns), where NaN is a look not taken."""
    mean: Floats = np.nanmean(looks, axis=0)
    noses = np.exp(1j * looks[..., HEADING]) * looks[..., SURENESS].clip(max=1)
    nose = np.nanmean(noses, axis=0)
    mean[:, HEADING], mean[:, SURENESS] = np.angle(nose), np.abs(nose)
    return mean
