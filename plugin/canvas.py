"""What the dock borrows from the map for a while: its tool, and a sketch over it."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from qgis.gui import QgsMapCanvas, QgsMapTool, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor


class BorrowedTool:
    """Makes a tool the map's, and afterwards restores the one that the user had."""

    def __init__(self, tool: QgsMapTool) -> None:
        self._tool, self._canvas = tool, tool.canvas()
        self._before: QgsMapTool | None = None

    @property
    def is_in_use(self) -> bool:
        return self._canvas.mapTool() is self._tool

    def take(self) -> None:
        if not self.is_in_use:
            self._before = self._canvas.mapTool()
            self._canvas.setMapTool(self._tool)

    def give_back(self) -> None:
        if self.is_in_use:
            self._canvas.unsetMapTool(self._tool)
            if self._before is not None and not sip.isdeleted(self._before):
                self._canvas.setMapTool(self._before)


class Sketch:
    """One outline over the map."""

    def __init__(self, canvas: QgsMapCanvas, colour: str) -> None:
        self._canvas, self._colour = canvas, QColor(colour)
        self._band: QgsRubberBand | None = None

    def show(self, shape: QgsGeometry, crs: QgsCoordinateReferenceSystem | None = None) -> None:
        self.clear()
        band = self._band = QgsRubberBand(self._canvas, shape.type())
        band.setToGeometry(shape, crs or self._canvas.mapSettings().destinationCrs())
        band.setFillColor(QColor(0, 0, 0, 0))
        band.setStrokeColor(self._colour)
        band.setWidth(2)

    def clear(self) -> None:
        if self._band is not None and not sip.isdeleted(self._band):
            sip.delete(self._band)
        self._band = None
