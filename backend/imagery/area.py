"""The part of the map that the user wants searched, brought from any CRS into a raster's pixels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import ProjError
from shapely.affinity import translate
from shapely.errors import ShapelyError
from shapely.geometry.base import BaseGeometry

from ..protocol import PlaneSightError
from .placement import (
    LON_LAT,
    Mapping,
    Placement,
    Points,
    is_on_earth,
    near_longitude,
    parse_crs,
    reprojection,
)


class OutsideArea(PlaneSightError):
    """A raster has no part in the area."""


@dataclass(frozen=True)
class Area:
    """Polygons to search in."""

    wkt: str
    crs_wkt: str | None = None
    """None means the raster's own coordinates."""


def read_area(path: str | Path) -> Area:
    """The polygons of a vector file. `file.gpkg|layername=aprons` picks a layer, as in QGIS."""
    file, _, layer = str(path).partition("|layername=")
    if not Path(file).exists():
        raise PlaneSightError(f"{file}: no such file")
    try:
        layers = [layer] if layer else _polygon_layers(file)
        if len(layers) > 1:
            raise PlaneSightError(
                f"{file}: holds several polygon layers ({', '.join(layers)}); "
                f'name one as "{file}|layername={layers[0]}"'
            )
        about, _, wkb, _ = pyogrio.raw.read(
            file, layer=layers[0] if layers else 0, columns=[], force_2d=True
        )
    except (DataSourceError, DataLayerError):
        raise PlaneSightError(f"{path}: not a vector layer that can be read") from None
    shape = polygons_of(shapely.from_wkb(wkb, on_invalid="fix"))
    if shape.is_empty:
        raise PlaneSightError(f"{path}: holds no polygons to search in")
    return Area(shape.wkt, about["crs"])


def area_in_pixels(area: Area, placement: Placement, width: int, height: int) -> BaseGeometry:
    """The part of the raster that lies in the area, in native pixels. It may be empty."""
    lattice = np.stack(np.meshgrid(np.linspace(0, width, 17), np.linspace(0, height, 17)), axis=-1)
    raster = placement.to_map(lattice.reshape(-1, 2))
    try:
        shape = shapely.from_wkt(area.wkt)
        if not np.isfinite(shapely.get_coordinates(shape)).all():
            raise PlaneSightError("The area to search has no finite extent")
        shape = polygons_of(shape)
        if area.crs_wkt and placement.crs_wkt and is_on_earth(placement.crs_wkt):
            shape = _into_crs(shape, area.crs_wkt, placement.crs_wkt, raster)
    except (ShapelyError, ProjError) as error:
        raise PlaneSightError(f"The area to search can't be read: {error}") from None
    shape = mapped(shape & _surroundings(raster), placement.from_map)
    return polygons_of(shape & shapely.box(0, 0, width, height))


def polygons_of(shapes: object) -> BaseGeometry:
    """One valid geometry from the polygons among any shapes, such as a drawn bow tie."""
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(shapes)))
    polygons = parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON]
    return shapely.union_all(polygons) if len(polygons) else shapely.Polygon()


def mapped(shape: BaseGeometry, mapping: Mapping) -> BaseGeometry:
    """A shape in another space, with points added so that its edges can bend."""
    if not shape.area:
        return shapely.Polygon()
    left, bottom, right, top = shape.bounds
    dense = shapely.segmentize(shape, max(right - left, top - bottom) / 32)
    moved = shapely.transform(dense, mapping)
    parts = shapely.get_parts(moved)
    return polygons_of([part for part in parts if np.isfinite(shapely.get_coordinates(part)).all()])


def _polygon_layers(file: str) -> list[str]:
    return [
        name
        for name, kind in pyogrio.list_layers(file)
        if kind and any(word in kind for word in ("Polygon", "Surface", "Unknown"))
    ]


def _into_crs(shape: BaseGeometry, from_wkt: str, to_wkt: str, raster: Points) -> BaseGeometry:
    """Clipped to the raster's surroundings on the way: a CRS may hold only near its own zone."""
    if parse_crs(from_wkt) == parse_crs(to_wkt) and not parse_crs(to_wkt).is_geographic:
        return shape
    lon_lat = reprojection(to_wkt, LON_LAT)(raster)
    middle_deg = lon_lat[len(lon_lat) // 2, 0]
    near = _surroundings(near_longitude(lon_lat, middle_deg))
    parts = [
        mapped(part, lambda points: _unwrapped(reprojection(from_wkt, LON_LAT)(points)))
        for part in shapely.get_parts(shape)
    ]
    shape = polygons_of([translate(part, turn) & near for part in parts for turn in (-360, 0, 360)])
    project = reprojection(LON_LAT, to_wkt)
    if parse_crs(to_wkt).is_geographic:
        middle_x = raster[len(raster) // 2, 0]
        return mapped(shape, lambda points: near_longitude(project(points), middle_x))
    return mapped(shape, project)


def _unwrapped(lon_lat: Points) -> Points:
    with np.errstate(invalid="ignore"):
        return np.column_stack([np.unwrap(lon_lat[:, 0], period=360), lon_lat[:, 1]])


def _surroundings(points: Points) -> BaseGeometry:
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return shapely.Polygon()
    margin = 0.1 * np.ptp(points, axis=0)
    return shapely.box(*(points.min(axis=0) - margin), *(points.max(axis=0) + margin))
