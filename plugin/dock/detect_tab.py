"""Pick imagery and an area, press one button, and get the aircraft."""

from __future__ import annotations

import time
from typing import Any

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
)
from qgis.gui import QgsMapCanvas, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ...backend.protocol import PlaneSightError
from ..layer_tree import add_to_project, bring_forward
from ..processing.detect_aircraft import TABLES
from ..results import Result
from ..tasks import Run
from .area_picker import AreaPicker, Scope
from .options import Options
from .result_card import ResultCard
from .run_button import RunButton
from .widgets import Label, column

SLIDER_FLOOR = 0.1
"""The threshold that the dock asks for, so that the slider can go down without a new run."""


class DetectTab(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.imagery = QgsMapLayerComboBox()
        self.imagery.setFilters(Qgis.LayerFilter.RasterLayer)
        self.imagery.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.area = AreaPicker(canvas)
        self.runner = RunButton("Detect aircraft")
        self.notes = Label(role="note")
        self.result = ResultCard(canvas)
        self.options = Options()
        self._hint = Label(role="quiet")
        self._running_layer_id = ""
        column(
            self,
            Label("Imagery", "heading"),
            self.imagery,
            self._hint,
            4,
            Label("Search in", "heading"),
            self.area,
            6,
            self.runner,
            4,
            self.result,
            self.notes,
            4,
            self.options,
            margin_px=10,
        ).addStretch(1)
        self.imagery.layerChanged.connect(self._suit_layer)
        self.runner.button.clicked.connect(self._detect)
        QgsProject.instance().layersRemoved.connect(self._stop_if_removed)
        self._suit_layer(self.imagery.currentLayer())

    def follow(self, layer: QgsMapLayer | None) -> None:
        """A raster becomes the imagery, and an earlier result gets its slider back."""
        if isinstance(layer, QgsRasterLayer):
            self.imagery.setLayer(layer)
        elif result := Result.of(layer):
            self.result.show_result(result)

    def _suit_layer(self, layer: QgsRasterLayer | None) -> None:
        self.runner.button.setEnabled(layer is not None)
        self._hint.say("" if layer else "Add a raster, or a web map of imagery, to the project.")
        # A web layer has no size of its own, and most cover the world.
        if layer and layer.isValid() and layer.width() == 0 and self.area.scope == Scope.LAYER:
            self.area.choose(Scope.VIEW)

    def _detect(self) -> None:
        layer = self.imagery.currentLayer()
        try:
            area = self.area.parameters()
        except PlaneSightError as error:
            self.runner.error.say(str(error))
            return
        shown = QgsProcessingOutputLayerDefinition(
            QgsProcessing.TEMPORARY_OUTPUT, QgsProject.instance()
        )
        parameters = {"INPUT": layer.id(), "THRESHOLD": SLIDER_FLOOR, **area}
        parameters.update(self.options.parameters(), OUTPUT=shown, SEARCHED=shown)
        self._running_layer_id = layer.id()
        self.notes.say("")
        name, started_s = layer.name(), time.monotonic()
        run = self.runner.new_run()
        run.succeeded.connect(lambda outputs: self._show(run, outputs, name, started_s))
        run.start_algorithm("planesight:detectaircraft", parameters)

    def _show(self, run: Run, outputs: dict[str, Any], name: str, started_s: float) -> None:
        gsd_m = outputs.get("GROUND_RESOLUTION")
        resolution = f"{gsd_m:.2g} m a pixel" if gsd_m else "pixel size unknown"
        aircraft, searched = (run.context.takeResultLayer(outputs[key]) for key in TABLES)
        result = add_to_project(aircraft, searched, name)
        day = result.scenes()[0].acquired or "no date"
        dated = name if day in name else f"{name} · {day}"
        caption = f"{dated} · {resolution} · {time.monotonic() - started_s:.1f} s"
        result.remember(caption=caption, lowest_threshold=SLIDER_FLOOR)
        result.set_threshold(max(outputs["MODEL_THRESHOLD"], SLIDER_FLOOR))
        # An earlier search would show through, and another date's raster would hide this one.
        bring_forward(result, QgsProject.instance().mapLayer(self._running_layer_id))
        self.result.show_result(result)
        self.runner.error.say("\n".join(run.feedback.errors))
        self.notes.say("\n".join(run.feedback.notes))

    def _stop_if_removed(self, layer_ids: list[str]) -> None:
        if self.runner.is_busy and self._running_layer_id in layer_ids:
            self.runner.cancel()
            self.notes.say("The search was stopped, because its layer left the project.")
