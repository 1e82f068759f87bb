"""Drag a rectangle on the map, and see the places in a gallery that look most like it."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from qgis.core import (
    Qgis,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.gui import QgsMapCanvas, QgsMapLayerComboBox, QgsMapToolExtent
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QLabel, QPushButton, QWidget

from ...backend.protocol import PlaneSightError
from ..tasks import Run
from .run_button import RunButton
from .similar import on_map
from .similar.gallery_box import GalleryBox
from .similar.results import Results
from .widgets import Label, column

TOP = 24
_DRAW = "Draw a rectangle"


@dataclass(frozen=True)
class Query:
    imagery: str
    """A layer's id, or a file."""
    name: str
    extent: QgsReferencedRectangle | None = None
    judgements: dict[int, bool] = field(default_factory=dict)
    """Whether each of these tiles was liked."""

    def tiles(self, is_liked: bool) -> list[int]:
        return [tile for tile, judgement in self.judgements.items() if judgement == is_liked]


class SimilarTab(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._active_layer_id = ""
        self._query: Query | None = None
        self._answered = Query("", "")
        """The one whose hits are showing, which a later one that fails does not replace."""
        self._outline = on_map.Outline(canvas, "#4dabf7")
        self._tool, self._tool_before = QgsMapToolExtent(canvas), None
        self.gallery = GalleryBox(canvas)
        self.imagery = QgsMapLayerComboBox()
        self.imagery.setFilters(Qgis.LayerFilter.RasterLayer)
        self.imagery.setAllowEmptyLayer(True, "What the map shows")
        self.imagery.setCurrentIndex(0)
        self.imagery.setToolTip("The imagery that a rectangle or a feature is cut from")
        self.imagery.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.runner = RunButton(_DRAW)
        self.runner.button.setCheckable(True)
        self.feature_button = QPushButton("Selected feature")
        self.picture_button = QPushButton("Picture file…")
        self.notes = Label(role="note")
        self.results = Results(canvas)

        others = QHBoxLayout()
        for button in (self.feature_button, self.picture_button):
            button.setMinimumWidth(1)
            others.addWidget(button)
        heading, source = QLabel("Query"), QHBoxLayout()
        heading.setProperty("role", "heading")
        source.addWidget(heading)
        source.addWidget(self.imagery, 1)
        finding = source, self.runner, others, self.notes
        layout = column(self, Label("Gallery", "heading"), self.gallery, 4, *finding, margin_px=10)
        layout.addWidget(self.results, 1000)
        layout.addStretch(1)

        self.runner.button.toggled.connect(self._set_drawing)
        self._tool.deactivated.connect(self._stop_drawing)
        self._tool.extentChanged.connect(self._search_rectangle)
        self.feature_button.clicked.connect(self._search_selection)
        self.picture_button.clicked.connect(self._choose_picture)
        self.results.judged.connect(self._judge)
        self.results.reset_button.clicked.connect(lambda: self._refine({}))
        self.gallery.changed.connect(self._change_gallery)
        QgsProject.instance().cleared.connect(self._forget)

    def follow(self, layer: QgsMapLayer | None) -> None:
        """Told when the active layer changes."""
        self._active_layer_id = layer.id() if layer else ""

    def leave_canvas(self) -> None:
        """Takes the outlines off the map, and gives it its tool back."""
        self.runner.button.setChecked(False)
        self._forget()

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        self.gallery.look()

    def hideEvent(self, event: QHideEvent | None) -> None:
        super().hideEvent(event)
        self.runner.button.setChecked(False)  # A drag would search where nobody sees the answer.

    def search(self, query: Query) -> None:
        """While one search runs, only the latest of those that follow it is kept."""
        if self.gallery.path is None:
            self.runner.error.say("Add imagery to a gallery first, or open one.")
            return
        self._query = query
        self._outline.clear()
        if query.extent is not None:
            self._outline.show(QgsGeometry.fromRect(query.extent), query.extent.crs())
        if not self.runner.is_busy:
            self._start(query)

    def _start(self, query: Query) -> None:
        shown = QgsProcessingOutputLayerDefinition(
            QgsProcessing.TEMPORARY_OUTPUT, QgsProject.instance()
        )
        parameters = {"GALLERY": str(self.gallery.path), "INPUT": query.imagery, "TOP": TOP}
        parameters.update(EXTENT=query.extent, PREVIEWS=True, OUTPUT=shown)
        for name, is_liked in (("LIKE", True), ("UNLIKE", False)):
            parameters[name] = ",".join(map(str, query.tiles(is_liked)))
        self.notes.say("")
        run, started_s = self.runner.new_run(), time.monotonic()
        run.succeeded.connect(lambda outputs: self._show(run, query, outputs, started_s))
        run.ended.connect(lambda: self._catch_up(query))
        run.start_algorithm("planesight:findsimilar", parameters)

    def _catch_up(self, ended: Query) -> None:
        if self._query is not None and self._query is not ended:
            self._start(self._query)

    def _show(self, run: Run, query: Query, outputs: dict[str, Any], started_s: float) -> None:
        if query is not self._query:
            return
        self._answered = query
        on_map.replace_hits_layer(run.context.takeResultLayer(outputs["OUTPUT"]))
        caption = f"{query.name} · {time.monotonic() - started_s:.1f} s"
        self.results.show_search(
            outputs["SUMMARY"], caption, query.tiles(True), bool(query.judgements)
        )
        self.notes.say("\n".join(run.feedback.notes))

    def _set_drawing(self, is_drawing: bool) -> None:
        self.runner.button.setText("Now drag on the map" if is_drawing else _DRAW)
        if is_drawing:
            self._tool_before = self._canvas.mapTool()
            self._canvas.setMapTool(self._tool)
        elif self._canvas.mapTool() is self._tool:
            self._canvas.unsetMapTool(self._tool)
            if self._tool_before is not None and not sip.isdeleted(self._tool_before):
                self._canvas.setMapTool(self._tool_before)

    def _stop_drawing(self) -> None:
        """The map has taken up another tool."""
        self.runner.button.blockSignals(True)
        self.runner.button.setChecked(False)
        self.runner.button.blockSignals(False)
        self.runner.button.setText(_DRAW)

    def _search_rectangle(self, extent: QgsRectangle) -> None:
        self._tool.clearRubberBand()
        if not extent.isEmpty():  # a drag, not a click
            self._search_place(on_map.extent_on_map(self._canvas, extent))

    def _search_selection(self) -> None:
        try:
            self._search_place(
                on_map.selection(QgsProject.instance().mapLayer(self._active_layer_id))
            )
        except PlaneSightError as error:
            self.runner.error.say(str(error))

    def _search_place(self, place: QgsReferencedRectangle) -> None:
        if layer := self.imagery.currentLayer() or on_map.imagery_at(place):
            self.search(Query(layer.id(), layer.name(), place))
        else:
            self.runner.error.say("The map shows no imagery there.")

    def _choose_picture(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Find places like this picture")[0]:
            self.search(Query(file, PurePath(file).name))

    def _judge(self, tile: int, is_liked: bool) -> None:
        self._refine({**self._answered.judgements, tile: is_liked})

    def _refine(self, judgements: dict[int, bool]) -> None:
        self.search(replace(self._answered, judgements=judgements))

    def _change_gallery(self) -> None:
        self._forget()
        on_map.replace_hits_layer(None)

    def _forget(self) -> None:
        self._query = None
        self._outline.clear()
        self.results.clear()
