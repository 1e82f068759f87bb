"""A sheet to draw the airfield on, in the plan's metres: u along the runway, v away from it."""

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from ..drawing.figure import Colour, Points, bar, turned
from ..drawing.paint import Light

GSD_M = 0.5
SIZE_PX = (1600, 1000)
PLAN_TURN_DEG = -12.0
"""How far the plan is turned in the picture; real runways seldom run due east."""
SUN = Light(shadow_deg=318, shadow_length=0.62, shadow_depth=0.6, softness_px=0.35)

_PLAN_CENTRE_M = (400, 250)
_FINE = 2  # Pillow does not antialias, so shapes are drawn larger and then shrunk
_SHADOW = (10, 16, 30)


def to_picture(plan_m: ArrayLike) -> Points:
    """Where places on the plan are in the finished picture."""
    centred_px = np.subtract(plan_m, _PLAN_CENTRE_M) / GSD_M
    return np.asarray(turned(centred_px, PLAN_TURN_DEG) + np.divide(SIZE_PX, 2))


def block(u: float, v: float, length: float, width: float, turn_deg: float = 0) -> shapely.Polygon:
    """A rectangle round a place, its length along v until it is turned."""
    return shapely.Polygon(bar(length, width, turn_deg) + (u, v))


def mottle(rng: np.random.Generator, strengths: dict[int, float]) -> NDArray[np.float32]:
    """Noise round zero over the finished picture: blotches of each size in px, of each strength."""
    total = np.zeros(SIZE_PX[::-1], np.float32)
    for size_px, strength in strengths.items():
        cells = rng.standard_normal([side // size_px + 1 for side in total.shape], np.float32)
        blotches = Image.fromarray(cells).resize(SIZE_PX, Image.Resampling.BICUBIC)
        total += strength * np.asarray(blotches)
    return total


class Canvas:
    """Flat shapes painted one over another, on a plain ground."""

    def __init__(self, rng: np.random.Generator, colour: tuple[int, int, int]) -> None:
        self.rng = rng
        self._image = Image.new("RGB", (SIZE_PX[0] * _FINE, SIZE_PX[1] * _FINE), colour)
        self._pen = ImageDraw.Draw(self._image, "RGBA")

    def fill(self, shape: shapely.Geometry, colour: Colour, opacity: float = 1) -> None:
        """Paint polygons, leaving their holes as they are."""
        for polygon in shapely.get_parts(shape):
            rings = [self._path(ring) for ring in shapely.get_rings(polygon)]
            # Going out to each hole and back along the same line makes one even-odd polygon.
            if path := [value for ring in rings for value in ring + rings[0][:2]]:
                self._pen.polygon(path, _ink(colour, opacity))

    def stroke(
        self, line: shapely.Geometry, width_m: float, colour: Colour, opacity: float = 1
    ) -> None:
        """Paint lines of a given width."""
        width = max(round(width_m / GSD_M * _FINE), 1)
        for part in shapely.get_parts(line):
            self._pen.line(self._path(part), _ink(colour, opacity), width)

    def cast_shadow(self, shape: shapely.Geometry, height_m: float) -> None:
        """Paint the shadow of a convex solid that stands on the ground."""
        fall = turned(np.array([0, -height_m * SUN.shadow_length]), SUN.shadow_deg - PLAN_TURN_DEG)
        foot = shapely.get_coordinates(shape)
        swept = shapely.multipoints(np.concatenate([foot, foot + fall])).convex_hull
        self.fill(swept, _SHADOW, SUN.shadow_depth)

    def solid(self, shape: shapely.Geometry, height_m: float, colour: Colour) -> None:
        """Paint a flat-topped solid with its shadow."""
        self.cast_shadow(shape, height_m)
        self.fill(shape, colour)

    def shade(self, colour: Colour, spread: float) -> Colour:
        """The colour, a little lighter or darker by chance."""
        red, green, blue = np.multiply(colour, self.rng.normal(1, spread))
        return red, green, blue

    def pixels(self) -> NDArray[np.float32]:
        """What has been painted, at the picture's size."""
        return np.asarray(self._image.reduce(_FINE), np.float32)

    def _path(self, line: shapely.Geometry) -> list[float]:
        path: list[float] = (to_picture(shapely.get_coordinates(line)) * _FINE).ravel().tolist()
        return path


def _ink(colour: Colour, opacity: float) -> tuple[int, ...]:
    return tuple(min(max(round(value), 0), 255) for value in (*colour, 255 * opacity))
