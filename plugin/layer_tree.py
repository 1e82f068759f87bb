"""Results in the Layers panel: adding them, and keeping other dates from showing through."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsDefaultValue,
    QgsExpression,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..backend.verdict_rules import VERDICTS_LAYER
from .layers import open_table
from .results import Result
from .style import style_verdicts

_IN_GROUP = "planesight/result"


def add_to_project(aircraft: QgsVectorLayer, searched: QgsVectorLayer, imagery: str) -> Result:
    """Puts both layers in a group above all others."""
    result = Result(aircraft)
    result.remember(searched=searched.id())
    aircraft.setName(f"Aircraft in {imagery}")
    searched.setName("Searched")
    searched.setCustomProperty("skipMemoryLayersCheck", 1)  # one warning on closing is enough
    project = QgsProject.instance()
    project.addMapLayers([aircraft, searched], False)
    for scene in result.scenes()[:1]:  # An aircraft that is drawn by hand is of the same picture.
        for name, value in (("source", scene.source), ("acquired", scene.acquired)):
            default = QgsDefaultValue(QgsExpression.quotedValue(value))
            aircraft.setDefaultValueDefinition(aircraft.fields().indexOf(name), default)
    group = project.layerTreeRoot().insertGroup(0, f"Search of {imagery}")
    group.setCustomProperty(_IN_GROUP, aircraft.id())
    group.addLayer(aircraft)
    group.addLayer(searched)
    return result


def show_verdicts(result: Result, file: Path) -> None:
    """Draws the file's verdicts over the aircraft."""
    if (layer := result.verdicts) is not None:
        layer.triggerRepaint()
        return
    project = QgsProject.instance()
    node, layer = (
        project.layerTreeRoot().findLayer(result.aircraft),
        open_table(file, VERDICTS_LAYER),
    )
    if node is None or layer is None:
        return
    layer.setName("Verdicts")
    layer.setReadOnly(True)  # The Review tab changes them.
    style_verdicts(layer)
    result.remember(verdicts=layer.id())
    project.addMapLayer(layer, False)
    node.parent().insertLayer(node.parent().children().index(node), layer).setExpanded(False)


def bring_forward(result: Result, raster: QgsRasterLayer | None) -> None:
    """Checks and unchecks layers, so that the result lies over its own raster and no other."""
    root = QgsProject.instance().layerTreeRoot()
    order, ground = root.layerOrder(), _ground(result)
    for other in filter(None, map(Result.of, order)):
        if other.aircraft is not result.aircraft and _covers(_ground(other), ground):
            hide(other)
    if raster is not None and raster in order:
        for layer in order[: order.index(raster)]:
            # A web layer may be an overlay of names and roads, which hides nothing.
            is_file = layer.providerType() == "gdal"
            if is_file and _covers(layer, raster if raster.width() else ground):
                root.findLayer(layer).setItemVisibilityChecked(False)
    for layer in (result.aircraft, raster):
        if layer is not None and (node := root.findLayer(layer)) is not None:
            node.setItemVisibilityCheckedParentRecursive(True)


def hide(result: Result) -> None:
    root = QgsProject.instance().layerTreeRoot()
    nodes = [node for node in map(root.findLayer, result.layers) if node is not None]
    if nodes and nodes[0].parent().customProperty(_IN_GROUP) == result.aircraft.id():
        nodes = [nodes[0].parent()]
    for node in nodes:
        node.setItemVisibilityChecked(False)
        node.setExpanded(False)


def results_in_project() -> list[Result]:
    """From the top of the Layers panel down, without those that a new run has replaced."""
    results: list[Result] = []
    for result in filter(None, map(Result.of, QgsProject.instance().layerTreeRoot().layerOrder())):
        if not any(
            _pictures(later) == _pictures(result) and _covers(_ground(later), _ground(result))
            for later in results
        ):
            results.append(result)
    return results


def _pictures(result: Result) -> set[tuple[str | None, str | None]]:
    return {(scene.source, scene.acquired) for scene in result.scenes()}


def _ground(result: Result) -> QgsVectorLayer:
    searched = result.searched
    return result.aircraft if searched is None else searched


def _covers(one: QgsMapLayer, other: QgsMapLayer) -> bool:
    """Whether half of the smaller lies in the larger. Neighbouring tiles only touch."""
    try:
        to_other = QgsCoordinateTransform(one.crs(), other.crs(), QgsProject.instance())
        first, second = to_other.transformBoundingBox(one.extent()), other.extent()
    except QgsCsException:
        return False
    return bool(first.intersect(second).area() > min(first.area(), second.area()) / 2)
