"""What the Similar tab reads from the map, and what it puts there."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor

from ....backend.protocol import PlaneSightError
from ...rasters.settings import public_name

Hit = dict[str, Any]
"""The backend's `Preview`."""

_HITS_MARK = "planesight/hits"
_ROUND_A_POINT_M = 64
_VIEW_IN_HITS = 3


class Outline:
    """A box on the map that is no layer."""

    def __init__(self, canvas: QgsMapCanvas, colour: str) -> None:
        self._canvas, self._colour = canvas, colour
        self._band: QgsRubberBand | None = None

    def show(self, shape: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        self.clear()
        self._band = QgsRubberBand(self._canvas, Qgis.GeometryType.Polygon)
        self._band.setToGeometry(shape, crs)
        self._band.setFillColor(QColor(0, 0, 0, 0))
        self._band.setStrokeColor(QColor(self._colour))
        self._band.setSecondaryStrokeColor(QColor(20, 20, 20))
        self._band.setWidth(3)

    def clear(self) -> None:
        if self._band is not None and not sip.isdeleted(self._band):
            sip.delete(self._band)
        self._band = None


def extent_on_map(canvas: QgsMapCanvas, extent: QgsRectangle) -> QgsReferencedRectangle:
    return QgsReferencedRectangle(extent, canvas.mapSettings().destinationCrs())


def rasters_in_project() -> list[QgsRasterLayer]:
    """From the top of the map down."""
    layers = QgsProject.instance().layerTreeRoot().layerOrder()
    return [layer for layer in layers if isinstance(layer, QgsRasterLayer) and layer.isValid()]


def imagery_at(place: QgsReferencedRectangle) -> QgsRasterLayer | None:
    """The raster that the user sees in the middle of a place."""
    tree = QgsProject.instance().layerTreeRoot()
    for layer in rasters_in_project():
        middle = _moved(QgsRectangle(place), place.crs(), layer.crs()).center()
        if tree.findLayer(layer).isVisible() and layer.extent().contains(middle):
            return layer
    return None


def selection(active: QgsMapLayer | None) -> QgsReferencedRectangle:
    """Round the selected features of the active layer, or else of the topmost that has some."""
    for layer in (active, *QgsProject.instance().layerTreeRoot().layerOrder()):
        if isinstance(layer, QgsVectorLayer) and layer.isSpatial() and layer.selectedFeatureCount():
            box = layer.boundingBoxOfSelected()
            metre = QgsUnitTypes.fromUnitToUnitFactor(
                Qgis.DistanceUnit.Meters, layer.crs().mapUnits()
            )
            margin_m = 0.01 if box.width() or box.height() else _ROUND_A_POINT_M
            return QgsReferencedRectangle(box.buffered(margin_m * metre), layer.crs())
    raise PlaneSightError("Select a feature on the map first.")


def replace_hits_layer(layer: QgsVectorLayer | None) -> None:
    """Only the latest search is on the map, unless the user has saved an earlier one to a file."""
    project = QgsProject.instance()
    for old in list(project.mapLayers().values()):
        if old.customProperty(_HITS_MARK) and old.providerType() == "memory":
            project.removeMapLayer(old)
    if layer is not None:
        layer.setName("Similar places")
        layer.setCustomProperty(_HITS_MARK, 1)
        layer.setCustomProperty("skipMemoryLayersCheck", 1)
        project.layerTreeRoot().insertLayer(0, project.addMapLayer(layer, False))


def footprint(hit: Hit) -> tuple[QgsGeometry, QgsCoordinateReferenceSystem]:
    """In the CRS under which QGIS draws the hit's source, if that is loaded."""
    layer = layer_of(hit)
    crs = QgsCoordinateReferenceSystem.fromWkt(hit["crs_wkt"] or "")
    return QgsGeometry.fromWkt(hit["wkt"]), layer.crs() if layer and not crs.isValid() else crs


def zoom_to(canvas: QgsMapCanvas, hit: Hit) -> None:
    shape, crs = footprint(hit)
    view = _moved(shape.boundingBox(), crs, canvas.mapSettings().destinationCrs())
    canvas.setExtent(view.scaled(_VIEW_IN_HITS))
    canvas.refresh()


def layer_of(hit: Hit) -> QgsRasterLayer | None:
    source = PurePath(hit["source"])
    return next((one for one in rasters_in_project() if PurePath(public_name(one)) == source), None)


def is_showing(hit: Hit) -> bool:
    """Whether the map shows the hit's own imagery there, and not that of another date."""
    shape, crs = footprint(hit)
    layer = layer_of(hit)
    return layer is not None and layer is imagery_at(
        QgsReferencedRectangle(shape.boundingBox(), crs)
    )


def show_source(hit: Hit) -> None:
    """Loads the hit's imagery if need be, and puts it above all other imagery."""
    project, layer, source = QgsProject.instance(), layer_of(hit), hit["source"]
    root = project.layerTreeRoot()
    nodes = root.children()
    above = next((at for at, node in enumerate(nodes) if _holds_imagery(node)), len(nodes))
    if layer is not None:
        old = root.findLayer(layer)
        root.insertLayer(above, layer)
        old.parent().removeChildNode(old)
        return
    if not os.path.isabs(source):  # A gallery keeps no passwords, so it can't open web layers.
        raise PlaneSightError(f"{source}: add this layer to the project to see it.")
    layer = QgsRasterLayer(source, PurePath(source).stem, "gdal")
    if not layer.isValid():
        raise PlaneSightError(f"{source}: missing, or not a raster that QGIS can open.")
    if hit["crs_wkt"]:
        layer.setCrs(QgsCoordinateReferenceSystem.fromWkt(hit["crs_wkt"]))
    root.insertLayer(above, project.addMapLayer(layer, False)).setExpanded(False)


def _holds_imagery(node: Any) -> bool:
    leaves = node.findLayers() if hasattr(node, "findLayers") else [node]
    return any(isinstance(leaf.layer(), QgsRasterLayer) for leaf in leaves)


def _moved(
    box: QgsRectangle, crs: QgsCoordinateReferenceSystem, to: QgsCoordinateReferenceSystem
) -> QgsRectangle:
    with suppress(QgsCsException):
        return QgsCoordinateTransform(crs, to, QgsProject.instance()).transformBoundingBox(box)
    return box
