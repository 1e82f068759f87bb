"""Deciding from a raster's header what to read for a gallery or a query, at any pixel size."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import shapely
from rasterio.io import DatasetReader
from shapely.geometry.base import BaseGeometry

from ..imagery.acquired import acquisition_date
from ..imagery.area import Area, OutsideArea, area_in_pixels
from ..imagery.bands import choose_bands
from ..imagery.dataset import open_dataset
from ..imagery.decoder import choose_level
from ..imagery.grid import WORKING_GSD_M, Scale, scale_at
from ..imagery.placement import Placement, place
from ..imagery.plan import MOST_DECODED_PX, MOST_WORKING_PX, Plan
from ..imagery.source import Source
from .tiling import Tiling, fitting_shapes, tile_sizes_m

SMALL_PICTURE_PX = 768
SMALL_MAP_PX = 512
"""The longest side of a raster that is one entry, without and with a known pixel size."""
MOST_QUERY_PX = 2e9
_TILE_PX = 256  # The smallest tiles are read at no less than this, where the raster has the detail.
_WHOLE_PX = (384, 4096)  # One picture's shorter and longer side are halved while twice these.
_SMALLEST_QUERY_PX = 96  # A speck or a sliver gets surroundings, as every tile has.
_SCREEN_DRIVERS = frozenset({"JPEG", "PNG", "WEBP", "BMP", "GIF"})

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in native pixels."""


@dataclass(frozen=True)
class _Raster:
    """An open raster, and the part of it that is wanted."""

    source: Source
    dataset: DatasetReader
    placement: Placement
    region: BaseGeometry
    scale: Scale

    def plan(self, window: Window, factor: float, most_decoded_px: float) -> Plan:
        """For reading a window with working pixels that are `factor` times their usual size."""
        source, dataset, gsd_m = self.source, self.dataset, self.scale.working_gsd_m
        scale = replace(self.scale, working_gsd_m=gsd_m and gsd_m * factor)
        scale = replace(scale, step=scale.step * factor)
        bands, grid, region = (
            choose_bands(source, dataset),
            scale.grid(*window),
            shapely.box(*window),
        )
        # A dark wood in a photograph or on a web map is as it should be, and must not be stretched.
        if bands.dtype == "uint8" and (dataset.driver in _SCREEN_DRIVERS or source.name):
            bands = replace(bands, is_shown=True)
        level = choose_level(source, dataset, bands, float(grid.shrink.min()))
        for count, limit in (
            (grid.width * grid.height, MOST_WORKING_PX),
            (region.area * (level.width / dataset.width) ** 2, most_decoded_px),
        ):
            if count > limit:
                raise source.error(
                    f"too large: {count / 1e6:,.0f} megapixels to read, and the limit is "
                    f"{limit / 1e6:,.0f}; give an extent within it"
                )
        return Plan(
            source=source,
            native_size=(dataset.width, dataset.height),
            acquired=acquisition_date(source, dataset),
            bands=bands,
            placement=self.placement,
            region=region,
            # The stretch comes from here, and must be the same for a query as for the gallery.
            surroundings=shapely.box(0, 0, dataset.width, dataset.height),
            scale=scale,
            grid=grid,
            level=level,
        )

    def plan_whole(self, window: Window) -> Plan:
        """For reading a window as one picture."""
        finest = 1 / float(np.abs(np.diag(self.scale.step)).min())
        grid = self.scale.grid(*window)
        excess = max(np.divide(sorted((grid.width, grid.height)), _WHOLE_PX)) / finest
        return self.plan(window, finest * 2 ** max(0, int(math.log2(excess))), MOST_QUERY_PX)


def plan_tiles(source: Source, gsd_m: float | None, area: Area | None) -> tuple[Plan, Tiling]:
    """How to read and cut a raster, or the part of it round an area."""
    with _opened(source, gsd_m, area) as raster:
        window, scale = _whole_pixels(raster.region.bounds), raster.scale
        native_m = scale.native_gsd_m or (WORKING_GSD_M,)
        usual_m = scale.working_gsd_m or WORKING_GSD_M
        sizes_m = tile_sizes_m(max(native_m))
        pixel_m = min(usual_m, max(min(native_m), sizes_m[0] / _TILE_PX))
        small_px = SMALL_MAP_PX if scale.native_gsd_m else SMALL_PICTURE_PX
        if area or max(raster.dataset.shape) > small_px:
            plan = raster.plan(window, pixel_m / usual_m, MOST_DECODED_PX)
            size = plan.grid.width, plan.grid.height
            shapes = fitting_shapes(*size, [round(size_m / pixel_m) for size_m in sizes_m])
            tiling = Tiling(*size, tuple(shapes))
            if plan.level.is_sequential:  # Each piece has to decode all the rows above it.
                tiling = replace(tiling, block=(8192, 2048))
            if not tiling.is_one_entry:
                return plan, tiling
        plan = raster.plan_whole(window)
    size = plan.grid.width, plan.grid.height
    return plan, Tiling(*size, (size,))


def plan_query(source: Source, gsd_m: float | None, area: Area | None) -> Plan:
    """How to read a raster, or the box that stands for an area of it, as one picture."""
    with _opened(source, gsd_m, area) as raster:
        step, limits = raster.scale.step, np.array(raster.dataset.shape[::-1])
        ground = shapely.transform(raster.region, lambda points: points @ np.linalg.inv(step).T)
        # A rectangle that is turned against the raster keeps its size, not that of its envelope.
        share = max(shapely.oriented_envelope(ground).area / ground.envelope.area, 0.5)
        size = np.ptp(np.reshape(ground.bounds, (2, 2)), axis=0) * math.sqrt(share)
        size = np.maximum(size, _SMALLEST_QUERY_PX)
        # A leaning grid reaches past its window's sides.
        size = np.clip((np.abs(step) * [[1, -1], [0, 1]]) @ size, 1, limits)
        middle = np.reshape(raster.region.bounds, (2, 2)).mean(axis=0)
        start = np.clip(middle - size / 2, 0, limits - size)
        return raster.plan_whole(_whole_pixels((*start, *(start + size))))


@contextmanager
def _opened(source: Source, gsd_m: float | None, area: Area | None) -> Iterator[_Raster]:
    if gsd_m is not None and not 0 < gsd_m < math.inf:
        raise source.error(f"the ground pixel size must be above 0 m, not {gsd_m}")
    with open_dataset(source) as dataset:
        size, placement = (dataset.width, dataset.height), place(source, dataset, gsd_m)
        region = area_in_pixels(area, placement, *size) if area else shapely.box(0, 0, *size)
        if region.is_empty:
            raise OutsideArea(f"{source.label}: the extent lies outside this raster")
        scale = scale_at(placement, shapely.get_coordinates(region.point_on_surface()))
        if scale is None:
            raise source.error("its coordinates are no place on Earth; is its CRS right?")
        yield _Raster(source, dataset, placement, region, scale)


def _whole_pixels(bounds: tuple[float, ...]) -> Window:
    left, top, right, bottom = (round(edge, 3) for edge in bounds)
    left, top = int(left), int(top)
    return left, top, max(math.ceil(right), left + 1), max(math.ceil(bottom), top + 1)
