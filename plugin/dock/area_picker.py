"""Where to search: the whole layer, the view, a drawn rectangle or a polygon layer."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsGeometry,
    QgsProcessingFeatureSourceDefinition,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.gui import QgsMapCanvas, QgsMapLayerComboBox, QgsMapToolExtent, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QHBoxLayout,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from ...backend.protocol import PlaneSightError
from .widgets import Label, column


class Scope(IntEnum):
    LAYER = 0
    VIEW = 1
    RECTANGLE = 2
    POLYGONS = 3


_CHOICES = {
    Scope.LAYER: ("Layer", "mIconRaster.svg", "The whole layer"),
    Scope.VIEW: ("View", "mActionMapIdentification.svg", "What the map shows now"),
    Scope.RECTANGLE: ("Draw", "mActionSelectRectangle.svg", "A rectangle that you draw"),
    Scope.POLYGONS: ("Polygons", "mIconPolygonLayer.svg", "Inside the polygons of a layer"),
}


class AreaPicker(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._rectangle: QgsReferencedRectangle | None = None
        self._outline: QgsRubberBand | None = None
        self._tool_before = None
        self._tool = QgsMapToolExtent(canvas)
        self._tool.extentChanged.connect(self._keep_rectangle)

        self.buttons = {scope: _choice_button(*choice) for scope, choice in _CHOICES.items()}
        self._group = QButtonGroup(self)
        row = QHBoxLayout()
        row.setSpacing(4)
        for scope, button in self.buttons.items():
            self._group.addButton(button, scope)
            row.addWidget(button, 1)
        self._group.idClicked.connect(self.choose)
        self._hint = Label(role="quiet")
        self.polygons = QgsMapLayerComboBox()
        self.polygons.setFilters(Qgis.LayerFilter.PolygonLayer)
        self.selected_only = QCheckBox("Selected features only")
        column(self, row, self._hint, self.polygons, self.selected_only)
        self.choose(Scope.LAYER)

    @property
    def scope(self) -> Scope:
        return Scope(self._group.checkedId())

    def choose(self, scope: int) -> None:
        self.buttons[Scope(scope)].setChecked(True)
        self.polygons.setVisible(scope == Scope.POLYGONS)
        self.selected_only.setVisible(scope == Scope.POLYGONS)
        self.leave_canvas()
        self._hint.say("Drag a rectangle on the map." if scope == Scope.RECTANGLE else "")
        if scope == Scope.RECTANGLE:
            self._tool_before = self._canvas.mapTool()
            self._canvas.setMapTool(self._tool)

    def parameters(self) -> dict[str, Any]:
        """The area, as the algorithms take it."""
        if self.scope == Scope.VIEW:
            return {"EXTENT": self._on_map(self._canvas.extent())}
        if self.scope == Scope.RECTANGLE:
            if self._rectangle is None:
                raise PlaneSightError("Press Draw, then drag a rectangle on the map.")
            return {"EXTENT": self._rectangle}
        if self.scope == Scope.POLYGONS:
            if (layer := self.polygons.currentLayer()) is None:
                raise PlaneSightError("Add a polygon layer to the project, or choose another area.")
            selected_only = self.selected_only.isChecked()
            return {"AREA": QgsProcessingFeatureSourceDefinition(layer.id(), selected_only)}
        return {}

    def leave_canvas(self) -> None:
        """Forgets the rectangle, and gives the map its tool back."""
        self._restore_tool()
        if self._outline is not None:
            sip.delete(self._outline)
        self._rectangle = self._outline = None

    def _keep_rectangle(self, extent: QgsRectangle) -> None:
        if extent.isEmpty():  # a click, not a drag
            return
        self.leave_canvas()
        self._rectangle = self._on_map(extent)
        self._outline = QgsRubberBand(self._canvas, Qgis.GeometryType.Polygon)
        self._outline.setToGeometry(QgsGeometry.fromRect(extent), self._rectangle.crs())
        self._outline.setFillColor(QColor(0, 0, 0, 0))
        self._outline.setStrokeColor(QColor("#4dabf7"))
        self._outline.setWidth(2)
        self._hint.say("Press Draw again for another rectangle.")

    def _restore_tool(self) -> None:
        if self._canvas.mapTool() is self._tool:
            self._tool.clearRubberBand()
            self._canvas.unsetMapTool(self._tool)
            if self._tool_before is not None and not sip.isdeleted(self._tool_before):
                self._canvas.setMapTool(self._tool_before)

    def _on_map(self, extent: QgsRectangle) -> QgsReferencedRectangle:
        return QgsReferencedRectangle(extent, self._canvas.mapSettings().destinationCrs())


def _choice_button(text: str, icon_name: str, tip: str) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setIcon(QgsApplication.getThemeIcon(icon_name))
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
    button.setCheckable(True)
    button.setProperty("role", "choice")
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return button
