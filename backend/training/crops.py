"""Cutting a turned, scaled and degraded square from a picture, with its labels."""

import io
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from ..models.views import Floats, Pixels, View
from .geometry import CIRCLE, hull, known_pose
from .pictures import Picture

LEAST_VISIBLE_SHARE = 0.5


class Sheet:
    """A picture with its labels as arrays."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        labels = picture.labels
        self.hulls = np.array([hull(label) for label in labels]).reshape(-1, len(CIRCLE), 2)
        self.boxes = np.concatenate([self.hulls.min(axis=1), self.hulls.max(axis=1)], axis=1)
        self.sizes_px = (self.boxes[:, 2:] - self.boxes[:, :2]).max(axis=1)
        self.poses = np.array([known_pose(label) for label in labels]).reshape(-1, 5)
        self.turns_freely = all(
            label.outline is not None or label.corners is not None for label in labels
        )


@dataclass(frozen=True)
class Crop:
    """Pixels, the whole boxes of the aircraft that are mostly inside, and their poses or NaN."""

    pixels: Pixels
    boxes: Floats
    poses: Floats


def cut(sheet: Sheet, view: View, side_px: int, rng: np.random.Generator | None = None) -> Crop:
    """Cut a crop. With `rng`, it is sometimes spoilt or loses a wedge, as real imagery does."""
    spoil = None if rng is None else partial(_spoilt, rng=rng)
    image = view.cut(sheet.picture.pixels, side_px, spoil)
    hulls = (sheet.hulls - view.centre) @ view.matrix + side_px / 2
    whole = np.concatenate([hulls.min(axis=1), hulls.max(axis=1)], axis=1)
    boxes = whole.clip(0, side_px)
    visible = _areas(boxes) / _areas(whole).clip(min=1e-6)
    kept = (visible >= LEAST_VISIBLE_SHARE) & (_areas(boxes) > 9)

    poses = sheet.poses[kept]
    poses[:, :2] = (poses[:, :2] - view.centre) @ view.matrix + side_px / 2
    poses[:, 2:4] *= view.scale
    poses[:, 4] = (-poses[:, 4] if view.mirror else poses[:, 4]) + np.radians(view.turn_deg)
    poses[visible[kept] < 0.9] = np.nan
    if rng is not None and rng.random() < 0.06:
        _blank_wedge(image, boxes[kept], rng)
    return Crop(np.asarray(image), whole[kept], poses)


def _spoilt(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    darken, sharpen, compress = rng.random(3) < (0.08, 0.15, 0.2)
    if darken:
        # Nearly every labelled aircraft is white. This leaves it grey or dark, with its shadow.
        tones, knee = np.arange(256), np.median(np.asarray(image)[::3, ::3, 1]) + 12
        slope = rng.choice([0.3, -0.5, -0.9])
        curve = np.where(tones < knee, tones, (knee + slope * (tones - knee)).clip(min=25))
        image = image.point(curve.astype(int).tolist() * 3)
    if sharpen:
        image = image.filter(ImageFilter.UnsharpMask(1.2, int(rng.integers(50, 200)), 0))
    return compressed(image, int(rng.integers(35, 90))) if compress else image


def compressed(image: Image.Image, quality: int) -> Image.Image:
    """The image with JPEG's artefacts."""
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file)


def _blank_wedge(image: Image.Image, boxes: Floats, rng: np.random.Generator) -> None:
    """Black out everything beyond a line that leaves the middle of each aircraft in view."""
    side_px = image.width
    out = np.exp(1j * rng.uniform(0, 2 * np.pi))
    middles = ((boxes[:, :2] + boxes[:, 2:]) / 2 - side_px / 2) @ (1, 1j)
    clear = (middles / out).real + (boxes[:, 2:] - boxes[:, :2]).max(axis=1) / 4
    start = clear.max(initial=rng.uniform(0, 0.4) * side_px)
    corners = (start + side_px * np.array([1j, -1j, 1 - 1j, 1 + 1j])) * out + side_px * (0.5 + 0.5j)
    ImageDraw.Draw(image).polygon([(corner.real, corner.imag) for corner in corners], "black")


def _areas(boxes: Floats) -> Floats:
    areas: Floats = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    return areas
