"""What Count, Compare and Report share: results and zones, copied for the backend as they show."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument

from ...backend.protocol import PlaneSightError
from ..layers import write_table
from .base import BackendAlgorithm, plain_errors, run_on_worker
from .destinations import Destinations
from .result_drafts import write_drafts

RESULTS_HELP = """\
Aircraft layers are taken as they show, temporary ones too, with your verdicts applied. The \
searched ground comes with a result from the dock or a GeoPackage; for any other, give it as \
<b>Searched ground</b>."""

ANY_SHAPE = QgsProcessing.SourceType.TypeVectorAnyGeometry
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon


class AnalysisAlgorithm(BackendAlgorithm):
    """`gather` runs on the main thread, since the project may change while the job runs."""

    def gather(self, parameters: dict[str, Any], context: QgsProcessingContext) -> dict[str, Any]:
        """The job's arguments."""
        raise NotImplementedError

    def add_results_and_zones(self) -> None:
        for parameter in (
            QgsProcessingParameterMultipleLayers("INPUT", "Aircraft", ANY_SHAPE),
            QgsProcessingParameterFeatureSource("ZONES", "Zones", [POLYGONS], optional=True),
            QgsProcessingParameterField("NAME_FIELD", "Zone names", None, "ZONES", optional=True),
        ):
            self.addParameter(parameter)

    def add_output_with_options(self, output: Any) -> None:
        self.add_advanced(
            QgsProcessingParameterMultipleLayers(
                "SEARCHED", "Searched ground", POLYGONS, optional=True
            )
        )
        self.addParameter(
            QgsProcessingParameterBoolean("OVERWRITE", "Overwrite an existing output", False)
        )
        self.addParameter(output)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        self.scratch = TemporaryDirectory(prefix="planesight-")
        self._layer_names: dict[Path, str] = {}
        self._address = self._style_qml = ""
        try:
            with plain_errors():
                self.arguments = self.gather(parameters, context)
        except BaseException:
            self.scratch.cleanup()
            raise
        return True

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        if context.willLoadLayerOnCompletion(self._address):
            layer = QgsProcessingUtils.mapLayerFromString(self._address, context)
            if layer is not None and layer.isSpatial():
                style = QDomDocument()
                style.setContent(self._style_qml)
                layer.importNamedStyle(style)
        return {}

    def layers(
        self, parameters: dict[str, Any], name: str, context: QgsProcessingContext
    ) -> list[QgsVectorLayer]:
        """QGIS would pass over one that it can't open, and a total would be wrong without it."""
        given = parameters.get(name) or []
        layers, project = [], context.project()
        in_memory = [
            layer.source()
            for layer in (project.mapLayers().values() if project else ())
            if layer.providerType() == "memory"
        ]
        for entry in given if isinstance(given, list) else [given]:
            if isinstance(entry, str) and in_memory.count(entry) > 1:  # as after a filter
                raise PlaneSightError(
                    "QGIS can't tell these temporary layers apart; pick the layers again in the "
                    "list, or save them"
                )
            if not (found := self.parameterAsLayerList({name: entry}, name, context)):
                raise PlaneSightError(f"{entry}: missing, or not a layer that QGIS can open")
            layers += found
        return layers

    def results_and_zones(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> dict[str, Any]:
        zones, copy = self.parameterAsSource(parameters, "ZONES", context), None
        if zones is not None:
            zones.setInvalidGeometryCheck(Qgis.InvalidGeometryCheck.NoCheck)  # They get mended.
            copy = self._copy_named(zones.sourceName())
            write_table(zones.materialize(QgsFeatureRequest()), copy, "zones")
        elif parameters.get("ZONES"):
            raise PlaneSightError(self.invalidSourceError(parameters, "ZONES"))
        return {
            "results": self.drafts(self.layers(parameters, "INPUT", context), parameters, context),
            "zones": copy,
            "name_field": self.parameterAsString(parameters, "NAME_FIELD", context) or None,
        }

    def drafts(
        self,
        layers: list[QgsVectorLayer],
        parameters: dict[str, Any],
        context: QgsProcessingContext,
    ) -> list[Path]:
        """A GeoPackage for each aircraft layer, with its searched ground and its verdicts."""
        copies = [self._copy_named(layer.name()) for layer in layers]
        write_drafts(layers, self.layers(parameters, "SEARCHED", context), copies)
        return copies

    def run_job(self, job: str, feedback: QgsProcessingFeedback, **arguments: Any) -> Any:
        try:
            summary = run_on_worker(job, feedback, **self.arguments, **arguments)
        except QgsProcessingException as error:
            words = str(error)
            for copy, name in self._layer_names.items():
                words = words.replace(str(copy), name)
            raise QgsProcessingException(words) from None
        for note in summary["notes"]:
            feedback.pushWarning(note)
        return summary

    def run_to_layer(
        self,
        job: str,
        table: str,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> tuple[str, Any]:
        """The address of `OUTPUT`, and the job's summary."""
        with plain_errors(), self.scratch as folder:
            outputs = Destinations(self, parameters, context, feedback, {"OUTPUT": table})
            draft = Path(folder, "output.gpkg")
            summary = self.run_job(job, feedback, out=draft)
            self._address = outputs.deliver(draft, None)["OUTPUT"]
        self._style_qml = summary["style_qml"]
        return self._address, summary

    def _copy_named(self, name: str) -> Path:
        """Named like the layer, for the backend's notes to call it by."""
        folder = Path(self.scratch.name, str(len(self._layer_names)))
        folder.mkdir()
        path = folder / ((re.sub(r"[^\w -]", "_", name)[:60] or "layer") + ".gpkg")
        self._layer_names[path] = name
        return path
