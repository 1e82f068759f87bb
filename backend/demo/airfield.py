"""A synthetic airfield, drawn to look like a 0.5 m aerial photograph. No such place exists."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image, ImageFilter
from rasterio.transform import from_origin

from ..drawing.aircraft import random_aircraft
from ..drawing.figure import Figure, Points
from ..drawing.paint import paint, place
from .airside import GRASS, RUNWAY_V, TAXILANE_V, TAXIWAY_V, draw_airside, mark_parking, mark_stand
from .canvas import GSD_M, PLAN_TURN_DEG, SIZE_PX, SUN, Canvas, mottle, to_picture
from .landside import TERMINAL_V, draw_landside, serve_stand

# Open sea, so that nobody takes it for a real airport, and where grid north is true north.
CRS = "EPSG:32631"
TRANSFORM = from_origin(499_600, 6_000_500, GSD_M, GSD_M)

_NOSE_V = TERMINAL_V - 17
_STANDS = ((52, 46), (102, 46), (152, 46), (216, 72), (292, 72), (356, 46), (406, 46), (456, 46))
_EMPTY_STAND_U = 356


@dataclass(frozen=True)
class Aircraft:
    """Where a drawn aircraft really is: `x` and `y` in `CRS`, and its outline in pixels."""

    x: float
    y: float
    length_m: float
    wingspan_m: float
    heading_deg: float
    outline_px: Points


@dataclass(frozen=True)
class _Parked:
    figure: Figure
    u: float
    v: float
    plan_heading_deg: float


def write_airfield(path: Path, seed: int = 0, away: Container[int] = ()) -> list[Aircraft]:
    """Write the airfield as a GeoTIFF, and return its aircraft."""
    picture, aircraft = draw_airfield(seed, away)
    grid = {"width": picture.width, "height": picture.height, "crs": CRS, "transform": TRANSFORM}
    with rasterio.open(
        path, "w", "GTiff", count=3, dtype="uint8", tiled=True, photometric="RGB", **grid
    ) as raster:
        raster.write(np.asarray(picture).transpose(2, 0, 1))
        raster.update_tags(TIFFTAG_IMAGEDESCRIPTION="A synthetic airfield, drawn by PlaneSight")
    return aircraft


def draw_airfield(seed: int = 0, away: Container[int] = ()) -> tuple[Image.Image, list[Aircraft]]:
    """The picture and its aircraft. The seed changes the aircraft and the wear, not the plan.

    `away` numbers the aircraft that are left out.
    """
    rng = np.random.default_rng(seed)
    fleet = _fleet(rng)
    canvas = Canvas(rng, GRASS)
    draw_airside(canvas)
    for u, width_m in _STANDS:
        mark_stand(canvas, u, _NOSE_V, width_m)
        serve_stand(canvas, u, _NOSE_V, occupied=u != _EMPTY_STAND_U)
    for parked in fleet:
        if parked.u > _STANDS[-1][0] and parked.v > TAXILANE_V:
            mark_parking(canvas, parked.u, parked.v, parked.figure.length_m)
    draw_landside(canvas)

    picture = _weathered(canvas)
    aircraft = []
    for parked in (each for number, each in enumerate(fleet) if number not in away):
        figure, (column, row) = parked.figure, to_picture((parked.u, parked.v))
        heading_deg = (parked.plan_heading_deg + PLAN_TURN_DEG) % 360
        paint(picture, figure, (column, row), heading_deg, GSD_M, SUN, rng)
        x, y = TRANSFORM.c + float(column) * GSD_M, TRANSFORM.f - float(row) * GSD_M
        outline_px = np.concatenate(place(figure, (column, row), heading_deg, GSD_M))
        aircraft.append(Aircraft(x, y, figure.length_m, figure.span_m, heading_deg, outline_px))
    return _photographed(picture, rng), aircraft


def _fleet(rng: np.random.Generator) -> list[_Parked]:
    def civil(kind: str, shortest_m: float, longest_m: float) -> Figure:
        while True:
            figure = random_aircraft(kind, rng)
            brightness = np.mean([part.colour for part in figure.parts])
            if shortest_m <= figure.length_m <= longest_m and brightness > 175:
                return figure

    fleet = []
    for u, width_m in _STANDS:
        if u != _EMPTY_STAND_U:
            figure = civil("airliner", 0.76 * width_m, 0.92 * width_m)
            fleet.append(_Parked(figure, u, _NOSE_V - figure.length_m / 2, 180))
    fleet += [
        _Parked(civil("airliner", 36, 44), 238, RUNWAY_V, 90),
        _Parked(civil("airliner", 56, 66), 335, TAXIWAY_V, 270),
        _Parked(civil("airliner", 34, 40), 392, TAXILANE_V, 90),
        _Parked(civil("turboprop", 22, 28), 588, 113, 127),
    ]
    rows = [
        ("turboprop", (20, 26), range(574, 620, 40), 268, 180),
        ("business jet", (18, 28), range(574, 660, 32), 318, 0),
        ("light", (8, 10), range(690, 780, 19), 268, 180),
        ("light", (8, 10), range(699, 770, 19), 304, 0),
    ]
    for kind, lengths_m, places_u, v, heading_deg in rows:
        for u in places_u:
            fleet.append(_Parked(civil(kind, *lengths_m), u, v, rng.normal(heading_deg, 3)))
    return fleet


def _weathered(canvas: Canvas) -> Image.Image:
    """Flat paint made uneven: grass dries in patches, and pavement stains."""
    pixels, rng = canvas.pixels(), canvas.rng
    red, green, blue = pixels.transpose(2, 0, 1)
    growing = ((green - np.maximum(red, blue)) / 10).clip(0, 1) * (green > 85)
    dryness = mottle(rng, {170: 0.5, 60: 0.36, 21: 0.28, 8: 0.22, 3: 0.2}).clip(-0.7, 1.6)
    pixels += (growing * dryness)[..., None] * np.array((22, 12, 13), np.float32)
    stains = mottle(rng, {140: 0.022, 40: 0.016, 11: 0.012, 3: 0.01})
    pixels *= 1 + (stains + growing * mottle(rng, {5: 0.02, 2: 0.035}))[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _photographed(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """As a camera far above would give it: a little soft, hazy and grainy."""
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.4)), np.float32)
    pixels = 0.95 * pixels + np.array((8, 9, 12), np.float32)
    pixels += 1.7 * rng.standard_normal((*SIZE_PX[::-1], 1), np.float32)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
