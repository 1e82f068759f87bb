"""Pictures of places on the plane, cut from a raster at any scale and turn."""

import base64
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from io import BytesIO

import cv2
import numpy as np
import shapely
from PIL import Image

from ..imagery.bands import choose_bands
from ..imagery.dataset import open_dataset
from ..imagery.decoder import choose_level
from ..imagery.grid import Scale
from ..imagery.placement import Placement, Points, near_longitude, parse_crs, place
from ..imagery.plan import Plan
from ..imagery.scene import Scene
from ..imagery.source import Source
from ..imagery.stretch import Picture
from ..outputs.reproject import is_placed
from .plane import Plane

_BACKGROUND = (16, 22, 30)
_KNOTS = 9  # across and down: a projection is as good as straight between them


@dataclass(eq=False)
class View:
    """A picture waiting for its pixels."""

    centre: Points
    step: float
    """The size of a pixel on the plane."""
    width: int
    height: int
    turn_deg: float = 0.0
    """The bearing of its top."""
    pixels: Picture | None = field(default=None, repr=False)

    def to_plane(self, points_px: Points) -> Points:
        return np.asarray((points_px - self._middle_px) @ self._axes + self.centre)

    def to_px(self, points: Points) -> Points:
        return np.asarray((points - self.centre) @ np.linalg.inv(self._axes) + self._middle_px)

    def outline(self) -> shapely.Polygon:
        return shapely.transform(shapely.box(0, 0, self.width, self.height), self.to_plane)

    def as_data_url(self) -> str | None:
        if self.pixels is None:
            return None
        file = BytesIO()
        Image.fromarray(self.pixels).save(file, "JPEG", quality=82, optimize=True)
        return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()

    @property
    def _middle_px(self) -> Points:
        return np.array([self.width / 2, self.height / 2])

    @property
    def _axes(self) -> Points:
        sin, cos = math.sin(math.radians(self.turn_deg)), math.cos(math.radians(self.turn_deg))
        return np.asarray(self.step * np.array([[cos, -sin], [-sin, -cos]]))


def paint(
    views: Sequence[View],
    source: Source,
    plane: Plane,
    crs_wkt: str | None,
    heartbeat: Callable[[], None],
) -> None:
    """Gives each view what the raster has of it. `crs_wkt` stands in for a CRS that it lacks."""
    plans = []
    with open_dataset(source) as dataset:
        bands, placement = choose_bands(source, dataset), place(source, dataset, None)
        size = dataset.width, dataset.height
        by_shrink = defaultdict(list)
        for view in views:
            knots = _knots_px(view, plane, placement, crs_wkt)
            if np.isfinite(knots).all() and (box := _box(knots) & shapely.box(0, 0, *size)).area:
                across_px = math.dist(knots[0, 0], knots[0, -1]) / view.width
                shrink = 2 ** (max(0, math.floor(2 * math.log2(across_px))) / 2)
                by_shrink[shrink].append((view, knots, box))
        for shrink, wanted in by_shrink.items():
            scale = Scale(None, None, shrink * np.eye(2))
            around = shapely.union_all([box for _, _, box in wanted]).envelope
            grid, level = scale.grid(0, 0, *size), choose_level(source, dataset, bands, shrink)
            plan = Plan(source, size, None, bands, placement, around, around, scale, grid, level)
            plans.append((plan, wanted))
    for plan, wanted in plans:
        with closing(Scene(plan, heartbeat)) as scene:
            # From the top down, since a JPEG or a PNG can be decoded only that way.
            for view, knots, box in sorted(wanted, key=lambda each: each[2].bounds[1]):
                heartbeat()
                _fill(view, scene, knots, box)


def _knots_px(view: View, plane: Plane, placement: Placement, crs_wkt: str | None) -> Points:
    """(rows, columns, 2): where a lattice over the view lies, in the raster's native pixels."""
    lattice = np.meshgrid(np.linspace(0, view.width, _KNOTS), np.linspace(0, view.height, _KNOTS))
    crs_wkt = placement.crs_wkt if is_placed(placement.crs_wkt) else crs_wkt
    points = plane.to_crs(view.to_plane(np.stack(lattice, axis=-1).reshape(-1, 2)), crs_wkt)
    if plane.middle_deg is not None and crs_wkt and parse_crs(crs_wkt).is_geographic:
        points = near_longitude(points, placement.to_map(np.zeros((1, 2)))[0, 0])
    return placement.from_map(points).reshape(_KNOTS, _KNOTS, 2)


def _box(knots: Points) -> shapely.Polygon:
    return shapely.box(*knots.min(axis=(0, 1)) - 2, *knots.max(axis=(0, 1)) + 2)


def _fill(view: View, scene: Scene, knots: Points, box: shapely.Polygon) -> None:
    corners = scene.from_native(np.reshape(box.bounds, (2, 2)))
    start = np.floor(corners[0]).clip(0).astype(int)
    stop = np.minimum(np.ceil(corners[1]), (scene.width, scene.height)).astype(int)
    window = np.empty((*(stop - start)[::-1], 3), np.uint8)
    scene.read(int(start[0]), int(start[1]), window)

    in_window = (scene.from_native(knots.reshape(-1, 2)) - start).reshape(knots.shape)
    down, across = _between_knots(view.height), _between_knots(view.width)
    x, y = ((down @ in_window[..., axis] @ across.T).astype(np.float32) for axis in (0, 1))
    # OpenCV counts from the centres of pixels.
    picture = cv2.remap(window, x - 0.5, y - 0.5, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    has_data = (x >= 0) & (y >= 0) & (x <= window.shape[1]) & (y <= window.shape[0])
    has_data &= picture.any(axis=2)
    if has_data.any():
        if view.pixels is None:
            view.pixels = np.full(picture.shape, _BACKGROUND, np.uint8)
        np.copyto(view.pixels, picture, where=has_data[..., None])


def _between_knots(count: int) -> Points:
    """(count, knots): the weights that interpolate a row of knots to the middle of each pixel."""
    places = (np.arange(count) + 0.5) / count * (_KNOTS - 1)
    return np.asarray(1 - np.abs(places[:, None] - np.arange(_KNOTS))).clip(0)
