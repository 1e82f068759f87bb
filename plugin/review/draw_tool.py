"""Drawing in a missed aircraft with three clicks, which give its length, heading and span."""

from __future__ import annotations

import math

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QTransform

from ..canvas import BorrowedTool, Sketch
from ..style import BLUE
from .outlines import rectangle

PROMPTS = ("Click the aircraft's tail.", "Click its nose.", "Click a wingtip.")
_LEAST_PX = 3


class DrawTool(QgsMapTool):
    prompted = pyqtSignal(str)
    """What to do next. Empty once the tool is put away."""
    drawn = pyqtSignal(object)
    """A rectangle, in the map's CRS."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.loan = BorrowedTool(self)
        self._sketch = Sketch(canvas, BLUE)
        self._clicks: list[QgsPointXY] = []

    def activate(self) -> None:
        super().activate()
        self.prompted.emit(PROMPTS[0])

    def deactivate(self) -> None:
        self._clicks = []
        self._sketch.clear()
        self.prompted.emit("")
        super().deactivate()

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._clicks:
            self._sketch.show(self._shape(event.mapPoint()))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            self.loan.give_back()
            return
        point, least = event.mapPoint(), _LEAST_PX * self.canvas().mapUnitsPerPixel()
        if len(self._clicks) == 2:
            shape = self._shape(point)
            if shape.area() > least * self._clicks[0].distance(self._clicks[1]):
                self.loan.give_back()
                self.drawn.emit(shape)
        elif not self._clicks or point.distance(self._clicks[0]) > least:
            self._clicks.append(point)
            self.prompted.emit(PROMPTS[len(self._clicks)])

    def _shape(self, point: QgsPointXY) -> QgsGeometry:
        if len(self._clicks) == 1:
            return QgsGeometry.fromPolylineXY([self._clicks[0], point])
        # A map in degrees is stretched sideways, and a right angle on it is none on the ground.
        is_in_degrees = self.canvas().mapSettings().destinationCrs().isGeographic()
        squeeze = math.cos(math.radians(point.y())) if is_in_degrees else 1
        shape = rectangle(*(QgsPointXY(p.x() * squeeze, p.y()) for p in (*self._clicks, point)))
        shape.transform(QTransform.fromScale(1 / squeeze, 1))
        return shape
