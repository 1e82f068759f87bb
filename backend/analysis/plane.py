"""One flat map for results and zones from any CRS, anywhere on Earth.

It is Mercator, so that a small shift has the same scale in every direction and north is up.
Its seam is put where there is no imagery, so that the antimeridian is ordinary ground.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from ..imagery.area import polygons_of
from ..imagery.placement import LON_LAT, Points, near_longitude, parse_crs, reprojection

Shapes = NDArray[Any]

_RADIUS_M = 6_378_137.0
_ECCENTRICITY_SQUARED = 0.00669438
_LAST_LATITUDE_DEG = 89.9999
_POLAR_DEG = 88  # Beyond it, edges bend much more sharply.
_STRAIGHT_M = 1000  # An edge this long bends by a few centimetres between two projections.


@dataclass(frozen=True)
class Plane:
    """For results with no place on Earth, it is their own coordinates times `unit_m`."""

    middle_deg: float | None
    unit_m: float = 1.0

    @classmethod
    def around(cls, longitudes_deg: NDArray[np.float64]) -> "Plane":
        """The plane whose seam is farthest from all these."""
        ordered = np.unique(np.round(longitudes_deg) % 360) if len(longitudes_deg) else np.zeros(1)
        gaps = np.diff(ordered, append=ordered[0] + 360)
        return cls(float(ordered[gaps.argmax()] + gaps.max() / 2) % 360 - 180)

    def points(self, points: Points, crs_wkt: str | None) -> Points:
        if self.middle_deg is None or crs_wkt is None:
            return points * self.unit_m
        return _mercator(near_longitude(reprojection(crs_wkt, LON_LAT)(points), self.middle_deg))

    def to_crs(self, points: Points, crs_wkt: str | None) -> Points:
        if self.middle_deg is None or crs_wkt is None:
            return points / self.unit_m
        east, north = points.T / _RADIUS_M
        lon_lat = np.degrees(np.column_stack([east, np.arctan(np.sinh(north))]))
        return reprojection(LON_LAT, crs_wkt)(lon_lat)

    def polygons(self, shapes: Shapes, crs_wkt: str | None) -> Shapes:
        """Valid polygons on the plane. One that has no place there comes out empty."""
        shapes = mended(shapes, crs_wkt)
        if self.middle_deg is None or crs_wkt is None:
            return np.asarray(shapely.transform(shapes, lambda points: points * self.unit_m))
        crs = parse_crs(crs_wkt)
        unit_m = crs.axis_info[0].unit_conversion_factor * (_RADIUS_M if crs.is_geographic else 1)
        steps = np.maximum(_STRAIGHT_M / unit_m, shapely.length(shapes) / 1024)
        ends = reprojection(crs_wkt, LON_LAT)(np.nan_to_num(shapely.bounds(shapes)[:, :2]))
        is_polar = (np.abs(ends[:, 1]) > _POLAR_DEG) & (not crs.is_geographic)
        dense = shapely.segmentize(shapes, np.where(is_polar, steps / 100, steps))
        lon_lat = shapely.transform(dense, reprojection(crs_wkt, LON_LAT))
        lon_lat[~np.isfinite(shapely.bounds(lon_lat)).all(axis=1)] = shapely.Polygon()
        return _valid(shapely.transform(_within_turn(lon_lat, self.middle_deg), _mercator))

    def scale_m(self, points: Points) -> NDArray[np.float64]:
        """Metres on the ground to one unit of the plane, at each point."""
        if self.middle_deg is None:
            return np.ones(len(points))
        return np.asarray(1 / np.cosh(points[:, 1] / _RADIUS_M))

    def area_m2(self, shapes: Shapes | BaseGeometry) -> Any:
        on_ground = shapes if self.middle_deg is None else shapely.transform(shapes, _equal_area)
        return shapely.area(on_ground)


def mended(shapes: Shapes, crs_wkt: str | None) -> Shapes:
    """The polygons in each shape, valid, and cut where they cross the antimeridian in degrees."""
    shapes = np.where(shapely.is_missing(shapes), shapely.Polygon(), shapes)
    if crs_wkt is not None and parse_crs(crs_wkt).is_geographic:
        shapes = _within_turn(shapes, 0)
    return _valid(shapes)


def _valid(shapes: Shapes) -> Shapes:
    kinds = shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON
    is_sound = shapely.is_valid(shapes) & np.isin(shapely.get_type_id(shapes), kinds)
    shapes = shapes.copy()
    for row in np.flatnonzero(~is_sound):
        shapes[row] = polygons_of(shapely.get_parts(shapes[row]))  # Parts may overlap.
    return shapes


def _within_turn(shapes: Shapes, middle_deg: float) -> Shapes:
    """Shapes in degrees, with every longitude within half a turn of the middle."""
    west, _, east, _ = shapely.bounds(shapes).T
    strays = (east - west > 270) | (west < middle_deg - 180) | (east > middle_deg + 180)
    shapes = shapes.copy()
    for row in np.flatnonzero(strays):
        parts = []
        for rings in map(shapely.get_rings, shapely.get_parts(shapely.get_parts(shapes[row]))):
            if filled := [_inside(ring, middle_deg) for ring in rings]:
                parts.append(filled[0] - shapely.union_all(filled[1:]))
        shapes[row] = polygons_of(parts) if parts else shapely.Polygon()
    return shapes


def _inside(ring: BaseGeometry, middle_deg: float) -> BaseGeometry:
    points = shapely.get_coordinates(ring)
    steps = np.diff(points[:, 0], prepend=points[0, 0])
    # A step of a whole turn is the edge of a box round the world, and not a crossing.
    turns = np.cumsum(np.sign(steps) * ((np.abs(steps) > 270) & (np.abs(steps) < 360)))
    points[:, 0] -= 360 * turns
    if turns[-1]:  # It goes round a pole.
        pole = np.copysign(90, points[0, 1])
        points = np.vstack([points, [points[-1, 0], pole], [points[0, 0], pole]])
    area = polygons_of(shapely.Polygon(points))
    turn = shapely.box(middle_deg - 180, -90, middle_deg + 180, 90)
    return polygons_of([translate(area, shift) & turn for shift in (-720, -360, 0, 360, 720)])


def _mercator(lon_lat: Points) -> Points:
    latitude = np.radians(lon_lat[:, 1].clip(-_LAST_LATITUDE_DEG, _LAST_LATITUDE_DEG))
    north = _RADIUS_M * np.arcsinh(np.tan(latitude))
    return np.column_stack([_RADIUS_M * np.radians(lon_lat[:, 0]), north])


def _equal_area(points: Points) -> Points:
    sine = np.tanh(points[:, 1] / _RADIUS_M)
    north = sine * (1 - _ECCENTRICITY_SQUARED) * (1 + 2 / 3 * _ECCENTRICITY_SQUARED * sine**2)
    return np.column_stack([points[:, 0], _RADIUS_M * north])
