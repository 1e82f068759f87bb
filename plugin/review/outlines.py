"""Outlines that the detector did not give: of a drawn aircraft, and round a point."""

from __future__ import annotations

import math
from dataclasses import replace

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
)

from .finds import Find, Scene

_UNMEASURED_SIDE_M = 12
"""Aircraft that are too small to measure are about this size."""


def outlined(find: Find, crs: QgsCoordinateReferenceSystem) -> Find:
    """A point as a square of the aircraft's size, since a verdict covers some ground."""
    if not find.is_point:
        return find
    centre, side_m = find.geometry.boundingBox().center(), find.wingspan_m or _UNMEASURED_SIDE_M
    width = height = side_m
    if crs.isValid():
        step, ruler = 1e-5 if crs.isGeographic() else 1, _ruler(crs)
        beside = (
            QgsPointXY(centre.x() + step, centre.y()),
            QgsPointXY(centre.x(), centre.y() + step),
        )
        width, height = (side_m * step / ruler.measureLine(centre, each) for each in beside)
    square = QgsRectangle.fromCenterAndSize(centre, width, height)
    return replace(find, geometry=QgsGeometry.fromRect(square))


def rectangle(tail: QgsPointXY, nose: QgsPointXY, wingtip: QgsPointXY) -> QgsGeometry:
    """As the detector's: anticlockwise, starting with the edge across the nose."""
    ahead = (nose - tail).normalized()
    left = ahead.perpVector() * abs(ahead.crossProduct(wingtip - tail))
    return QgsGeometry.fromPolygonXY([[nose - left, nose + left, tail + left, tail - left]])


def measured(shape: QgsGeometry, scene: Scene, crs: QgsCoordinateReferenceSystem) -> Find:
    """A drawn rectangle as an aircraft, with what can be told of its size and heading."""
    nose_right, nose_left, tail_left = shape.asPolygon()[0][:3]
    edges = (tail_left, nose_left), (nose_left, nose_right)
    sides_m: list[float | None] = [None, None]
    heading_deg = tail_left.azimuth(nose_left)
    if crs.isValid():
        sides_m = [round(_ruler(crs).measureLine(*edge), 2) for edge in edges]
        heading_deg = math.degrees(_ruler(crs).bearing(tail_left, nose_left))
    elif scene.area_km2 and scene.ground:  # a plain picture whose pixel size the user gave
        unit_m = 1000 * math.sqrt(scene.area_km2 / scene.ground.area())
        sides_m = [round(unit_m * start.distance(end), 2) for start, end in edges]
    length_m, wingspan_m = sides_m
    heading_deg = round(heading_deg, 1) % 360
    return Find(shape, scene.source, scene.acquired, None, length_m, wingspan_m, heading_deg)


def _ruler(crs: QgsCoordinateReferenceSystem) -> QgsDistanceArea:
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(crs, QgsProject.instance().transformContext())
    ruler.setEllipsoid(crs.ellipsoidAcronym() or "EPSG:7030")
    return ruler
