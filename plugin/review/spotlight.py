"""Puts a find in the middle of the map, over its own raster rather than another date's."""

from __future__ import annotations

import os

from qgis.core import (
    QgsCoordinateTransform,
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
)
from qgis.gui import QgsMapCanvas

from ..canvas import Sketch
from ..layer_tree import bring_forward
from ..rasters.settings import public_name
from ..results import Result

_SMALLEST_PX = 24
_VIEW_IN_FINDS = 9


class Spotlight:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._ring = Sketch(canvas, "white")
        self._lit: tuple[str, str | None] | None = None
        self._opened: QgsRasterLayer | None = None

    def raster(self, source: str | None) -> QgsRasterLayer | None:
        """The project's layer, with the user's own styling; else the file, opened on the side."""
        layers = [*QgsProject.instance().mapLayers().values(), self._opened]
        for layer in layers:
            if isinstance(layer, QgsRasterLayer) and public_name(layer) == source:
                return layer
        if not source or not os.path.isfile(source):
            return None
        self._opened = QgsRasterLayer(source, os.path.basename(source))
        return self._opened if self._opened.isValid() else None

    def light(self, result: Result, raster: QgsRasterLayer | None) -> None:
        """Once for each raster, so that the user can check other layers again meanwhile."""
        lit = result.aircraft.id(), None if raster is None else raster.id()
        if lit != self._lit:
            self._lit = lit
            bring_forward(result, raster)

    def centre(self, result: Result, outline: QgsGeometry) -> None:
        """Keeps the user's zoom, unless the find would be a speck or fill the map."""
        canvas, shape = self._canvas, QgsGeometry(outline)
        crs = canvas.mapSettings().destinationCrs()
        shape.transform(QgsCoordinateTransform(result.aircraft.crs(), crs, QgsProject.instance()))
        box = shape.boundingBox()
        side = max(box.width(), box.height())
        side_px, room_px = side / canvas.mapUnitsPerPixel(), min(canvas.width(), canvas.height())
        if _SMALLEST_PX <= side_px <= room_px / 2:
            canvas.setCenter(box.center())
        else:
            canvas.setExtent(box.buffered(side * (_VIEW_IN_FINDS - 1) / 2))
        canvas.refresh()
        self._ring.show(QgsGeometry.fromPointXY(box.center()).buffer(0.85 * side, 16))

    def leave(self) -> None:
        self._ring.clear()
        self._lit = None
