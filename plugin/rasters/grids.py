"""Which pixels to fetch from a layer: where, and how fine."""

from __future__ import annotations

import math
from dataclasses import dataclass

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDistanceArea,
    QgsGeometry,
    QgsPointXY,
    QgsRasterLayer,
    QgsRectangle,
)

from ...backend.protocol import PlaneSightError
from .area import Area

WANTED_GSD_M = 0.5
FINE_ENOUGH_GSD_M = 0.62
"""Takes in zoom 18 at the equator. The next zoom would cost four times the tiles."""
COARSEST_GSD_M = 2.5
FINEST_GSD_M = 0.25
"""Leaves the backend something to average, since providers shrink by dropping pixels."""
MARGIN_M = 60
"""So that an airliner on the area's edge is seen whole."""


@dataclass(frozen=True)
class Grid:
    extent: QgsRectangle
    width: int
    height: int
    crs: QgsCoordinateReferenceSystem
    transforms: QgsCoordinateTransformContext

    @property
    def pixels(self) -> int:
        return self.width * self.height


class GridPlanner:
    """Reads what it needs from the layer when made, and may then be used on any thread."""

    def __init__(
        self,
        layer: QgsRasterLayer,
        name: str,
        area: Area | None,
        transforms: QgsCoordinateTransformContext,
    ) -> None:
        self._name, self._area, self._transforms = name, area, transforms
        self._crs, self._extent = layer.crs(), layer.extent()
        self._zooms = sorted(layer.dataProvider().nativeResolutions())
        self._native = None
        if layer.dataProvider().xSize() > 0:
            self._native = (layer.rasterUnitsPerPixelX(), layer.rasterUnitsPerPixelY())
        self._ellipsoid = QgsDistanceArea()
        self._ellipsoid.setSourceCrs(self._crs, transforms)
        self._ellipsoid.setEllipsoid("EPSG:7030")

    def plans(self) -> list[list[Grid]]:
        """For each separate part of the area, the best grid and then coarser ones to try."""
        try:
            plans = [[self._grid(box, *size) for size in self._sizes(box)] for box in self._boxes()]
        except QgsCsException:
            raise PlaneSightError(
                f"{self._name}: the area can't be placed in this layer's CRS. Search a smaller one."
            ) from None
        if not plans:
            raise PlaneSightError(f"{self._name}: the area lies outside the raster.")
        return plans

    def _boxes(self) -> list[QgsRectangle]:
        """Boxes round the area's parts. None overlap, or an aircraft would be found twice."""
        if self._area is None:
            return [self._extent]
        transform = QgsCoordinateTransform(self._area.crs, self._crs, self._transforms)
        boxes = []
        for part in self._area.geometry.asGeometryCollection():
            box = transform.transformBoundingBox(part.boundingBox()).intersect(self._extent)
            if not box.isEmpty():
                margin = MARGIN_M / min(self._metres_per_unit(box))
                boxes.append(box.buffered(margin).intersect(self._extent))
        while len(boxes) > 1:
            union = QgsGeometry.unaryUnion([QgsGeometry.fromRect(box) for box in boxes])
            merged = [part.boundingBox() for part in union.asGeometryCollection()]
            if len(merged) == len(boxes):
                break
            boxes = merged
        return boxes

    def _sizes(self, box: QgsRectangle) -> list[tuple[float, float]]:
        """Pixel sizes in map units, across and down."""
        across_m, down_m = self._metres_per_unit(box)
        if self._native:
            if not self._crs.isValid():
                return [self._native]
            factor = max(1, int(FINEST_GSD_M / (self._native[0] * across_m)))
            return [(factor * self._native[0], factor * self._native[1])]
        if not self._zooms:
            return [(WANTED_GSD_M / across_m, WANTED_GSD_M / down_m)]
        unit_m = max(across_m, down_m)
        fine = [size for size in self._zooms if size * unit_m <= FINE_ENOUGH_GSD_M]
        best = fine[-1] if fine else self._zooms[0]
        coarser = [size for size in self._zooms if best < size <= COARSEST_GSD_M / unit_m]
        return [(size, size) for size in (best, *coarser)]

    def _metres_per_unit(self, box: QgsRectangle) -> tuple[float, float]:
        """On the ellipsoid at the box's centre, across and down."""
        if not self._crs.isValid():
            return WANTED_GSD_M, WANTED_GSD_M
        centre = box.center()
        step = 1e-5 if self._crs.isGeographic() else 1.0
        across = self._ellipsoid.measureLine(centre, QgsPointXY(centre.x() + step, centre.y()))
        down = self._ellipsoid.measureLine(centre, QgsPointXY(centre.x(), centre.y() + step))
        return across / step, down / step

    def _grid(self, box: QgsRectangle, across: float, down: float) -> Grid:
        """The box, grown to the layer's own pixel edges so that nothing is resampled."""
        left, top = self._extent.xMinimum(), self._extent.yMaximum()
        first_col, width = _cover(box.xMinimum() - left, box.xMaximum() - left, across)
        first_row, height = _cover(top - box.yMaximum(), top - box.yMinimum(), down)
        left, top = left + first_col * across, top - first_row * down
        extent = QgsRectangle(left, top - height * down, left + width * across, top)
        return Grid(extent, width, height, self._crs, self._transforms)


def _cover(start: float, end: float, size: float) -> tuple[int, int]:
    """The first of the pixels that cover a stretch, and their number."""
    first = math.floor(round(start / size, 3))
    return first, max(1, math.ceil(round(end / size, 3)) - first)
