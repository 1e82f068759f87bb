"""A picture of a result: the imagery, an outline round each aircraft, and a caption."""

import math
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ..imagery.scene import Scene, open_scene
from ..protocol import AIRCRAFT_LAYER

LONGEST_SIDE_PX = 2560
YELLOW, HALO, PLATE = (255, 212, 59, 255), (20, 20, 20, 150), (16, 22, 30, 215)
_FINE = 2  # Pillow does not antialias, so the marks are drawn larger and then shrunk


def picture_of(raster: Path | str, result: Path, caption: str) -> Image.Image:
    """The raster as the model saw it; of a large one, the part with the most aircraft."""
    about, _, geometries, columns = pyogrio.raw.read(result, layer=AIRCRAFT_LAYER)
    fields = dict(zip(about["fields"], columns, strict=True))
    with open_scene(raster) as scene:
        corners = shapely.get_coordinates(shapely.from_wkb(geometries))
        rings = scene.from_map(corners).reshape(-1, 5, 2)
        size = np.minimum((scene.width, scene.height), LONGEST_SIDE_PX)
        left, top = _busiest_corner(rings[:, :4].mean(axis=1), size, scene)
        pixels = np.empty((size[1], size[0], 3), np.uint8)
        scene.read(left, top, pixels)
    if size.max() < max(scene.width, scene.height):
        caption += " (the busiest part is shown)"

    marks = Image.new("RGBA", tuple(size * _FINE))
    pen = ImageDraw.Draw(marks)
    for ring, heading_deg in zip((rings - (left, top)) * _FINE, fields["heading_deg"], strict=True):
        _mark(pen, ring, has_nose=not math.isnan(heading_deg))
    font, foot = ImageFont.load_default(20 * _FINE), (30 * _FINE, marks.height - 28 * _FINE)
    plate = np.add(pen.textbbox(foot, caption, font, "ls"), np.multiply((-14, -11, 14, 9), _FINE))
    pen.rounded_rectangle(plate.tolist(), 8 * _FINE, PLATE)
    pen.text(foot, caption, "white", font, "ls")
    return Image.alpha_composite(Image.fromarray(pixels).convert("RGBA"), marks.reduce(_FINE))


def _busiest_corner(
    centres: NDArray[np.float64], size: NDArray[np.int_], scene: Scene
) -> list[int]:
    """The top left of a view round the aircraft that has the most neighbours."""
    whole = np.array([scene.width, scene.height])
    neighbours = [(np.abs(centres - each) < size / 2).all(axis=1).sum() for each in centres]
    middle = centres[np.argmax(neighbours)] if neighbours else whole / 2
    return [int(side) for side in np.clip(middle - size / 2, 0, whole - size)]


def _mark(pen: ImageDraw.ImageDraw, ring: NDArray[np.float64], has_nose: bool) -> None:
    """An oriented polygon starts with the edge across the nose, and a wedge stands on that."""
    path = np.concatenate([ring, ring[1:2]]).ravel().tolist()
    pen.line(path, HALO, 4 * _FINE, joint="curve")
    pen.line(path, YELLOW, 2 * _FINE, joint="curve")
    if has_nose:
        nose, across, ahead = ring[:2].mean(axis=0), ring[1] - ring[0], ring[0] - ring[3]
        reach = np.clip(0.2 * np.hypot(*across), 5 * _FINE, 11 * _FINE)
        across, ahead = (reach * side / np.hypot(*side) for side in (across, ahead))
        pen.polygon(
            np.ravel([nose - 0.8 * across, nose + ahead, nose + 0.8 * across]).tolist(), YELLOW
        )
