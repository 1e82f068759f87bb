"""Deciding from a raster's header how to read it, or refusing it, before any pixel is decoded."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from .acquired import acquisition_date
from .area import Area, OutsideArea, area_in_pixels, polygons_of
from .bands import Bands, choose_bands
from .dataset import open_dataset
from .decoder import Level, choose_level
from .grid import Grid, Scale, scale_at
from .placement import Placement, place
from .source import Source

COARSEST_GSD_M = 2.5  # The commonest airliners are 15 px long at this size.
FINEST_GSD_M = 0.002
MOST_WORKING_PX = 20e9  # 5,000 km² at 0.5 m
MOST_DECODED_PX = 200e9
_MARGIN_PX = 192  # Working pixels round an area, so that an aircraft on its edge is seen whole.


@dataclass(frozen=True)
class Plan:
    """All that is needed to read one part of a raster as a scene."""

    source: Source
    native_size: tuple[int, int]
    acquired: date | None
    bands: Bands
    placement: Placement
    region: BaseGeometry
    """What is to be searched, in native pixels."""
    surroundings: BaseGeometry
    """What is to be read: the region and a margin."""
    scale: Scale
    grid: Grid
    level: Level


def plan_scenes(
    source: Source, *, gsd_m: float | None = None, area: Area | None = None, split: bool = True
) -> list[Plan]:
    """One plan for a raster or, with `split`, one for each far-apart part of the area in it."""
    with open_dataset(source) as dataset:
        size = dataset.width, dataset.height
        bands, placement = choose_bands(source, dataset), place(source, dataset, gsd_m)
        acquired = acquisition_date(source, dataset)
        whole = shapely.box(0, 0, *size)
        wanted = area_in_pixels(area, placement, *size) if area else whole
        if wanted.is_empty:
            raise OutsideArea(f"{source.label}: the area to search lies outside this raster")
        regions = [wanted]
        if split and len(shapely.get_parts(wanted)) > 1:
            regions = _far_apart(wanted, 2 * _margin_px(_scale(source, placement, wanted)))
        plans = []
        for region in regions:
            scale = _scale(source, placement, region)
            around = region.buffer(_margin_px(scale), join_style="mitre") & whole if area else whole
            left, top, right, bottom = around.bounds
            grid = scale.grid(int(left), int(top), math.ceil(right), math.ceil(bottom))
            level = choose_level(source, dataset, bands, float(grid.shrink.min()))
            plans.append(
                Plan(source, size, acquired, bands, placement, region, around, scale, grid, level)
            )
    _require_within_limits(source, plans)
    return plans


def _scale(source: Source, placement: Placement, region: BaseGeometry) -> Scale:
    scale = scale_at(placement, shapely.get_coordinates(region.point_on_surface()))
    if scale is None:
        raise source.error("its coordinates are no place on Earth in its CRS; is the CRS right?")
    if scale.native_gsd_m and max(scale.native_gsd_m) > COARSEST_GSD_M * 1.01:
        raise source.error(
            f"too coarse to show aircraft: its pixels are {max(scale.native_gsd_m):,.1f} m on the "
            f"ground, and the limit is {COARSEST_GSD_M} m"
        )
    if scale.native_gsd_m and min(scale.native_gsd_m) < FINEST_GSD_M:
        raise source.error(
            f"its pixels would be {min(scale.native_gsd_m):.2g} m on the ground, too small to be "
            "true; correct its CRS or state the pixel size"
        )
    return scale


def _margin_px(scale: Scale) -> float:
    return _MARGIN_PX * float(np.abs(scale.step).max())


def _far_apart(wanted: BaseGeometry, distance_px: float) -> list[BaseGeometry]:
    """Airfields scattered over a mosaic become scenes of their own, with nothing read between."""
    reaches = shapely.buffer(shapely.envelope(shapely.get_parts(wanted)), distance_px, quad_segs=1)
    return [polygons_of(wanted & group) for group in shapely.get_parts(shapely.union_all(reaches))]


def _require_within_limits(source: Source, plans: list[Plan]) -> None:
    working_px = sum(plan.grid.width * plan.grid.height for plan in plans)
    decoded_px = sum(
        plan.surroundings.area * (plan.level.width / plan.native_size[0]) ** 2 for plan in plans
    )
    for count, limit, doing, way_round in (
        (working_px, MOST_WORKING_PX, "search", "search an area within it"),
        (decoded_px, MOST_DECODED_PX, "decode", "search an area within it, or build overviews"),
    ):
        if count > limit:
            raise source.error(
                f"too large: {count / 1e6:,.0f} megapixels to {doing}, and the limit is "
                f"{limit / 1e6:,.0f}; {way_round}"
            )
