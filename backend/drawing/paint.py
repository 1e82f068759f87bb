"""Painting figures on a picture, lit by the sun and with their shadows."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from .figure import Figure, Part, Points, turned

TUBE_BANDS = ((1.0, 0.72), (0.78, 0.88), (0.5, 1.0), (0.22, 1.06))
"""The share of a rounded part's width, and its brightness, from its flanks to its highlight."""


@dataclass(frozen=True)
class Light:
    """Where shadows fall (clockwise from the top), their length per metre of height, and depth."""

    shadow_deg: float = 325.0
    shadow_length: float = 0.7
    shadow_depth: float = 0.55
    softness_px: float = 0.45
    glare: float = 0.0
    """How far white is overexposed. It then spreads, and a small aircraft looks plump."""


def place(
    figure: Figure, centre_px: tuple[float, float], heading_deg: float, gsd_m: float
) -> list[Points]:
    """Each part's polygon in a picture, with the middle of length and span at `centre_px`."""
    return [
        _to_picture(part.points, figure, centre_px, heading_deg, gsd_m) for part in figure.parts
    ]


def paint(
    picture: Image.Image,
    figure: Figure,
    centre_px: tuple[float, float],
    heading_deg: float,
    gsd_m: float,
    light: Light,
    rng: np.random.Generator,
) -> None:
    """Paint a figure on an RGB picture, nose towards `heading_deg`."""
    polygons = place(figure, centre_px, heading_deg, gsd_m)
    fall = turned(np.array([0.0, -1.0]), light.shadow_deg)
    shadow_px = fall * figure.height_m * light.shadow_length / gsd_m
    points = np.concatenate(polygons)
    corner = np.floor(points.min(0) + np.minimum(shadow_px, 0) - 3)
    width, height = np.ceil(points.max(0) + np.maximum(shadow_px, 0) + 3 - corner).astype(int)
    fine = 2 if max(width, height) > 70 else 4

    def path(polygon: Points) -> list[float]:
        return [float(value) for value in ((polygon - corner) * fine - 0.5).ravel()]

    sprite = Image.new("RGBA", (width * fine, height * fine))
    pen = ImageDraw.Draw(sprite)
    if figure.height_m:
        for polygon in polygons:
            pen.polygon(path(polygon + shadow_px), (8, 12, 24, round(255 * light.shadow_depth)))
    sunward = -turned(fall, -heading_deg)[0]
    for part in figure.parts:
        for polygon, brightness in _bands(part, sunward):
            colour = np.clip(np.multiply(part.colour, brightness), 0, 255).astype(int)
            on_picture = _to_picture(polygon, figure, centre_px, heading_deg, gsd_m)
            pen.polygon(path(on_picture), (*colour.tolist(), 255))
    soft = sprite.convert("RGBa").filter(ImageFilter.GaussianBlur(light.softness_px * fine))
    pixels = np.asarray(soft.reduce(fine).convert("RGBA"), dtype=np.float32)
    # Flat colour would give a drawing away; real skins are stained and panelled.
    stains = Image.fromarray(rng.normal(1, rng.uniform(0.01, 0.07), (12, 12)).astype(np.float32))
    pixels[..., :3] *= np.asarray(stains.resize((width, height)))[..., None]
    whiteness = (pixels[..., 1:2] / 60 - 2.4).clip(0, 1)
    pixels *= 1 + light.glare * whiteness * np.array([0.25, 0.25, 0.25, 1], np.float32)
    sprite = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    picture.paste(sprite, (int(corner[0]), int(corner[1])), sprite)


def _bands(part: Part, sunward: float) -> list[tuple[Points, float]]:
    if not part.rounded:
        return [(part.points, 0.97)]
    across = part.points[:, 0]
    highlight = np.array([across.mean() + sunward * np.ptp(across) * 0.25, 0])
    return [
        ((part.points - highlight) * (share, 1) + highlight, brightness)
        for share, brightness in TUBE_BANDS
    ]


def _to_picture(
    points: Points, figure: Figure, centre_px: tuple[float, float], heading_deg: float, gsd_m: float
) -> Points:
    return turned((points - figure.middle_m) / gsd_m, heading_deg) + centre_px
