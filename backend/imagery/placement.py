"""Where a raster's pixels lie: on the map, and on the ground."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError
from rasterio.io import DatasetReader
from rasterio.transform import GCPTransformer, RPCTransformer

from .dataset import gdal_settings
from .source import Source

Points = NDArray[np.float64]
Mapping = Callable[[Points], Points]

LON_LAT = "EPSG:4326"
_ELLIPSOID = Geod(ellps="WGS84")


@dataclass(frozen=True)
class Placement:
    """The link between a raster's native pixels and its map coordinates."""

    to_map: Mapping
    from_map: Mapping
    crs_wkt: str | None
    stated_gsd_m: float | None = None
    """The user's word on the size of a pixel, which outranks the georeferencing's."""

    @property
    def is_measured(self) -> bool:
        """Whether `ground_axes` is in metres. If not, it is in the map's unknown units."""
        return self.crs_wkt is not None or self.stated_gsd_m is not None

    def ground_axes(self, points_px: Points) -> NDArray[np.float64]:
        """(N, 2, 2) matrices that turn a step in pixels there into metres east and true north."""
        here, *steps = (self.to_map(points_px + step) for step in ((0, 0), (1, 0), (0, 1)))
        axes = np.stack([self._ground_step(here, there) for there in steps], axis=-1)
        if self.stated_gsd_m is None or not np.isfinite(axes).all():
            return axes
        left, _, right = np.linalg.svd(axes)
        return np.asarray(self.stated_gsd_m * left @ right)  # The same turn, at the stated size.

    def _ground_step(self, start: Points, end: Points) -> Points:
        if self.crs_wkt is None:
            return end - start
        crs = parse_crs(self.crs_wkt)
        if not is_on_earth(self.crs_wkt):
            return (end - start) * crs.axis_info[0].unit_conversion_factor
        to_lon_lat = reprojection(self.crs_wkt, LON_LAT)
        # Lists, because pyproj takes an array of one element for a scalar.
        ends = np.hstack([to_lon_lat(start), to_lon_lat(end)]).T.tolist()
        azimuth_deg, _, distance_m = _ELLIPSOID.inv(*ends)
        azimuth = np.radians(azimuth_deg)
        return np.column_stack([np.sin(azimuth) * distance_m, np.cos(azimuth) * distance_m])


def place(source: Source, dataset: DatasetReader, gsd_m: float | None) -> Placement:
    """The raster's georeferencing, chosen as QGIS does: a transform, else GCPs, else RPCs."""
    gcps, gcp_crs = dataset.gcps
    if not dataset.transform.is_identity:
        if dataset.transform.is_degenerate:
            raise source.error("its georeferencing gives its pixels no size")
        mappings = affine_mappings(np.reshape(dataset.transform, (3, 3)))
        crs_wkt = dataset.crs.to_wkt() if dataset.crs else _crs_beside(source)
    elif gcps:
        mappings = _gdal_mappings(partial(GCPTransformer, gcps))
        crs_wkt = gcp_crs.to_wkt() if gcp_crs else None
    elif rpcs := dataset.rpcs:
        # GDAL's default is sea level, and its default tolerance is too loose to measure a pixel.
        options = {"RPC_HEIGHT": rpcs.height_off, "RPC_PIXEL_ERROR_THRESHOLD": 1e-5}
        mappings = _gdal_mappings(partial(RPCTransformer, rpcs, **options))
        crs_wkt = LON_LAT
    else:
        return Placement(*affine_mappings(np.diag([1.0, -1.0, 1.0])), None, gsd_m)
    crs_wkt = source.crs_wkt or crs_wkt
    try:
        return Placement(*mappings, crs_wkt and parse_crs(crs_wkt).to_wkt(), gsd_m)
    except ProjError:
        raise source.error("its CRS is not one that PROJ understands") from None


def affine_mappings(matrix: NDArray[np.float64]) -> tuple[Mapping, Mapping]:
    """A 3 x 3 affine matrix as a function on points, and its inverse."""
    linear, offset = matrix[:2, :2].T, matrix[:2, 2]
    inverse = np.linalg.inv(linear)
    return (lambda points: points @ linear + offset), (lambda points: (points - offset) @ inverse)


@lru_cache
def parse_crs(crs_wkt: str) -> CRS:
    """The horizontal part of a CRS."""
    return CRS(crs_wkt).to_2d()


@lru_cache
def is_on_earth(crs_wkt: str) -> bool:
    """False for a site's local grid, which has units but no place."""
    try:
        reprojection(crs_wkt, LON_LAT)
    except ProjError:
        return False
    return True


@lru_cache
def reprojection(from_wkt: str, to_wkt: str) -> Mapping:
    """From one CRS to another, x first. A point that has no place there comes out infinite."""
    transformer = Transformer.from_crs(parse_crs(from_wkt), parse_crs(to_wkt), always_xy=True)
    return lambda points: np.column_stack(transformer.transform(*points.T.tolist()))


def near_longitude(points: Points, longitude_deg: float | Points) -> Points:
    """The same places, within half a turn of a longitude, so no shape wraps round the world."""
    turns = np.nan_to_num(np.round((points[:, :1] - longitude_deg) / 360), posinf=0, neginf=0)
    return points - turns * (360, 0)


def _gdal_mappings(make_transformer: Callable[[], Any]) -> tuple[Mapping, Mapping]:
    def convert(points: Points, *, to_map: bool) -> Points:
        if not len(points):
            return points
        x, y = points.T
        with gdal_settings(), make_transformer() as transformer:
            if to_map:
                return np.column_stack(transformer.xy(y, x, offset="ul"))
            return np.column_stack(transformer.rowcol(x, y, op=np.positive)[::-1])

    return partial(convert, to_map=True), partial(convert, to_map=False)


def _crs_beside(source: Source) -> str | None:
    """Many programs save a .prj with a world file, and GDAL overlooks it."""
    sidecar = Path(source.address).with_suffix(".prj")
    return sidecar.read_text(errors="replace") if source.is_local and sidecar.is_file() else None
