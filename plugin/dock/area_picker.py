"""Where to search: the whole layer, the view, a drawn rectangle or a polygon layer."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

from qgis.core import (
    Qgis,
    QgsGeometry,
    QgsProcessingFeatureSourceDefinition,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.gui import QgsMapCanvas, QgsMapLayerComboBox, QgsMapToolExtent
from qgis.PyQt.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QHBoxLayout,
    QWidget,
)

from ...backend.protocol import PlaneSightError
from ..canvas import BorrowedTool, Sketch
from ..style import BLUE
from .widgets import Label, choice_button, column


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
        self._outline = Sketch(canvas, BLUE)
        self._tool = QgsMapToolExtent(canvas)
        self._loan = BorrowedTool(self._tool)
        self._tool.extentChanged.connect(self._keep_rectangle)

        self.buttons = {scope: choice_button(*choice) for scope, choice in _CHOICES.items()}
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
            self._loan.take()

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
        self._tool.clearRubberBand()
        self._loan.give_back()
        self._outline.clear()
        self._rectangle = None

    def _keep_rectangle(self, extent: QgsRectangle) -> None:
        if extent.isEmpty():  # a click, not a drag
            return
        self.leave_canvas()
        self._rectangle = self._on_map(extent)
        self._outline.show(QgsGeometry.fromRect(extent))
        self._hint.say("Press Draw again for another rectangle.")

    def _on_map(self, extent: QgsRectangle) -> QgsReferencedRectangle:
        return QgsReferencedRectangle(extent, self._canvas.mapSettings().destinationCrs())
