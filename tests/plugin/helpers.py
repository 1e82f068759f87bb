"""Running the algorithm, and comparing where aircraft are."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from osgeo import gdal
from planesight.plugin.tasks import Feedback
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFileDialog

gdal.UseExceptions()

UTM = "EPSG:32631"
PATIENCE_MS = 300_000
"""The first use on a machine exports the model's graphs."""


@dataclass
class Airfield:
    path: Path
    drawn: list
    """Each aircraft's x, y and length in metres."""

    @cached_property
    def found(self):
        """Where the product finds aircraft in the clean file."""
        return centres(detect(INPUT=str(self.path)).aircraft)

    @property
    def extent(self):
        layer = QgsRasterLayer(str(self.path))
        return QgsReferencedRectangle(layer.extent(), layer.crs())

    def endless(self, folder):
        """A 1,600 Mpx mosaic of the airfield, for a job that is sure to be still running."""
        tile = (
            f"<SimpleSource><SourceFilename>{self.path}</SourceFilename>"
            '<SrcRect xOff="0" yOff="0" xSize="1600" ySize="1000"/>'
            '<DstRect xOff="{}" yOff="{}" xSize="1600" ySize="1000"/></SimpleSource>'
        )
        tiles = "".join(tile.format(1600 * (n % 2), 1000 * (n // 2)) for n in range(1000))
        path = folder / "endless.vrt"
        path.write_text(
            f'<VRTDataset rasterXSize="3200" rasterYSize="500000"><SRS>{UTM}</SRS>'
            "<GeoTransform>499600, 0.5, 0, 6000500, 0, -0.5</GeoTransform>"
            f'<VRTRasterBand dataType="Byte" band="1">{tiles}</VRTRasterBand></VRTDataset>'
        )
        return str(path)


class Detection:
    """A finished run of the algorithm."""

    def __init__(self, parameters, feedback):
        self.context, self.feedback = QgsProcessingContext(), feedback
        self.context.setProject(QgsProject.instance())
        algorithm = QgsApplication.processingRegistry().algorithmById("planesight:detectaircraft")
        self.outputs, self.succeeded = algorithm.run(parameters, self.context, feedback)
        self.error = "\n".join(feedback.errors)

    @property
    def aircraft(self):
        return self._layer("OUTPUT")

    @property
    def searched(self):
        return self._layer("SEARCHED")

    def _layer(self, name):
        assert self.succeeded, self.error
        layer = QgsProcessingUtils.mapLayerFromString(self.outputs[name], self.context)
        layer.keep_alive = self  # the context owns it
        return layer


def detect(feedback=None, **parameters):
    temporary = {"OUTPUT": "TEMPORARY_OUTPUT", "SEARCHED": "TEMPORARY_OUTPUT"}
    return Detection({**temporary, **parameters}, feedback or Feedback())


def centres(layer, crs=UTM):
    target = QgsCoordinateReferenceSystem(crs)
    transform = QgsCoordinateTransform(layer.crs(), target, QgsProject.instance())
    points = [transform.transform(f.geometry().centroid().asPoint()) for f in layer.getFeatures()]
    return [(point.x(), point.y()) for point in points]


def agreement(found, expected, within_m=2):
    """F1 between two sets of places."""
    assert expected
    matched = sum(any(math.dist(one, other) <= within_m for one in found) for other in expected)
    return 2 * matched / (len(found) + len(expected))


def backend_command(*arguments):
    return [os.environ["PLANESIGHT_PYTHON"], "-I", *map(str, arguments)]


def click(qtbot, button):
    qtbot.wait(1)  # A button that has only just appeared has no size yet.
    assert button.isVisible() and button.isEnabled()
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def run_to_end(qtbot, runner):
    click(qtbot, runner.button)
    wait_for_end(qtbot, runner)


def save_as(qtbot, tab, monkeypatch, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(path), ""))
    click(qtbot, tab.result.save_button)
    qtbot.waitUntil(tab.result.isEnabled, timeout=PATIENCE_MS)
    assert tab.result.error.text() == ""


def wait_for_end(qtbot, runner):
    qtbot.waitUntil(lambda: not runner.is_busy, timeout=PATIENCE_MS)
