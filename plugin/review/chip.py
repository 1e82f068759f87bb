"""A close-up of one find in its own raster, whatever the map shows."""

from __future__ import annotations

import math

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QRectF, QSize, Qt, pyqtSlot
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QResizeEvent
from qgis.PyQt.QtWidgets import QSizePolicy, QWidget

_VIEW_IN_FINDS = 2.0
_BACKGROUND = QColor("#26282b")


class Chip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture = QImage()
        self._settings = QgsMapSettings()
        self._settings.setBackgroundColor(_BACKGROUND)
        self._subject: tuple[QgsRasterLayer | None, QgsGeometry] | None = None
        self._colour = QColor()
        self._job: QgsMapRendererParallelJob | None = None
        self._is_outdated = False
        self.setMinimumHeight(150)
        self.setMaximumHeight(340)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def show_find(
        self,
        raster: QgsRasterLayer | None,
        outline: QgsGeometry,
        crs: QgsCoordinateReferenceSystem,
        colour: str,
    ) -> None:
        """Returns at once. The picture follows from another thread."""
        outline = QgsGeometry(outline)
        if crs.isGeographic():  # where an aircraft would look stretched
            mercator = QgsCoordinateReferenceSystem("EPSG:3857")
            outline.transform(QgsCoordinateTransform(crs, mercator, QgsProject.instance()))
            crs = mercator
        self._settings.setDestinationCrs(crs)
        self._settings.setLayers([] if raster is None else [raster])
        self._subject, self._colour = (raster, outline), QColor(colour)
        self._render()

    def clear(self) -> None:
        """Also waits for any drawing, after which the raster may be deleted."""
        if (job := self._job) is not None:
            self._job = None
            job.finished.disconnect(self._keep)
            job.cancel()
            job.deleteLater()
        self._subject, self.picture = None, QImage()
        self.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._render()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), _BACKGROUND)
        if self._subject is None:
            return
        raster, outline = self._subject
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.drawImage(QRectF(self.rect()), self.picture)
        if raster is None:
            painter.setPen(QColor("white"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Imagery not found")
            return
        on_screen = QgsGeometry(outline)
        on_screen.mapToPixel(self._settings.mapToPixel())
        painter.setPen(QPen(self._colour, 1.5))
        painter.drawPolygon(on_screen.asQPolygonF())

    def _render(self) -> None:
        if self._subject is None:
            return
        box = self._subject[1].boundingBox()
        side = _VIEW_IN_FINDS * math.sqrt(max(self._subject[1].area(), box.area() / 2))
        self._settings.setOutputSize(self.size().expandedTo(QSize(1, 1)))
        self._settings.setDevicePixelRatio(self.devicePixelRatioF())
        self._settings.setExtent(QgsRectangle.fromCenterAndSize(box.center(), side, side))
        # The last picture must never be judged in this one's place.
        self.picture = QImage()
        self.update()
        if self._job is not None:
            # Waiting for it would let a slow web layer slow the keys.
            if not self._is_outdated:
                self._is_outdated = True
                self._job.cancelWithoutBlocking()
            return
        self._is_outdated = False
        self._job = QgsMapRendererParallelJob(self._settings)
        self._job.setParent(self)
        self._job.finished.connect(self._keep)
        self._job.start()

    @pyqtSlot()
    def _keep(self) -> None:
        if (job := self._job) is None:
            return
        self._job = None
        job.finished.disconnect(self._keep)
        job.deleteLater()
        if self._is_outdated:
            self._render()
        else:
            self.picture = job.renderedImage()
            self.update()
