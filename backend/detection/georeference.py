"""From finds in working pixels to aircraft on the map, measured on the ground."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.scene import Scene
from .finds import Finds

GEOMETRIES = ("oriented", "box", "point")


@dataclass(frozen=True)
class Aircraft:
    """One row an aircraft. A measure is NaN where it is unknown."""

    geometries: NDArray[Any]
    scores: NDArray[np.float64]
    lengths_m: NDArray[np.float64]
    wingspans_m: NDArray[np.float64]
    headings_deg: NDArray[np.float64]


def within_search(finds: Finds, scene: Scene) -> Finds:
    """Those whose centre is in the area, and which do not lie wholly where there is no data."""
    centres = scene.to_native(_centres_px(finds))
    boxes = shapely.transform(shapely.box(*finds.boxes_px.T), scene.to_native)
    wanted = shapely.intersects(scene.searched(), boxes)
    width, height = scene.plan.native_size
    # An aircraft that the raster's own edge cuts may have its centre just beyond it.
    return finds[
        wanted & shapely.intersects_xy(scene.plan.region, centres.clip(0, (width, height)))
    ]


def georeference(finds: Finds, scene: Scene, geometry: str) -> Aircraft:
    """An oriented polygon starts with the edge across the nose, and runs anticlockwise."""
    centres = _centres_px(finds)
    _, _, lengths_px, spans_px, turns_deg = finds.poses.T
    sin, cos = np.sin(np.radians(turns_deg)), np.cos(np.radians(turns_deg))
    tail_to_nose = np.column_stack([sin, -cos]) * lengths_px[:, None]
    left_to_right = np.column_stack([cos, sin]) * spans_px[:, None]

    if geometry == "point":
        geometries = shapely.points(scene.to_map(centres))
    else:
        corners = finds.boxes_px[:, [[2, 1], [0, 1], [0, 3], [2, 3]]].astype(float)
        if geometry == "oriented":
            sides = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) / 2
            turned = centres[:, None] + sides @ np.stack([tail_to_nose, left_to_right], axis=1)
            corners = np.where(np.isnan(turned), corners, turned)
        geometries = shapely.polygons(scene.to_map(corners.reshape(-1, 2)).reshape(-1, 4, 2))

    placement = scene.plan.placement
    to_ground = placement.ground_axes(scene.to_native(centres)) @ scene.plan.grid.to_native[:2, :2]
    east, north = np.einsum("nij,nj->in", to_ground, tail_to_nose)
    span = np.einsum("nij,nj->in", to_ground, left_to_right)
    metres = 1.0 if placement.is_measured else np.nan
    return Aircraft(
        geometries,
        finds.scores,
        lengths_m=(np.hypot(east, north) * metres).round(2),
        wingspans_m=(np.hypot(*span) * metres).round(2),
        headings_deg=(np.degrees(np.arctan2(east, north)) % 360).round(1) % 360,
    )


def _centres_px(finds: Finds) -> NDArray[np.float64]:
    of_boxes = (finds.boxes_px[:, :2] + finds.boxes_px[:, 2:]) / 2
    return np.where(np.isnan(finds.poses[:, :2]), of_boxes, finds.poses[:, :2]).astype(float)
