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

from ...backend.protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError
from ..layers import geopackage_of, open_table, write_table
from ..results import Result
from ..review.finds import rows
from .base import BackendAlgorithm, plain_errors, run_on_worker
from .destinations import Destinations

RESULTS_HELP = """\
Aircraft layers are taken as they show, temporary ones too, with your verdicts applied. The \
searched ground comes with a result from the dock or a GeoPackage; for any other, give it as \
<b>Searched ground</b>."""

ANY_SHAPE = QgsProcessing.SourceType.TypeVectorAnyGeometry
POLYGONS = QgsProcessing.SourceType.TypeVectorPolygon
_PICTURE_FIELDS = ["source", "acquired"]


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
        layers = []
        for entry in given if isinstance(given, list) else [given]:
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
        grounds = self.layers(parameters, "SEARCHED", context)
        shown = [_pictures(layer) if grounds else set() for layer in layers]
        spare = [one for one in grounds if not any(_pictures(one) & each for each in shown)]
        drafts = []
        for layer, pictures in zip(layers, shown):
            result, draft = _result(layer), self._copy_named(layer.name())
            result.write_draft(draft)
            # A layer with no aircraft names no raster, so it takes a ground that fits no other.
            own = [one for one in grounds if _pictures(one) & pictures]
            if own or (spare and not pictures):
                write_table(own[0] if own else spare.pop(0), draft, SEARCHED_LAYER)
            if re.search("|".join(_PICTURE_FIELDS), layer.subsetString(), re.IGNORECASE):
                _drop_hidden_rasters(draft, _pictures(layer))
            drafts.append(draft)
        return drafts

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


def _result(layer: QgsVectorLayer) -> Result:
    """A GeoPackage that is named by its path alone may open on another of its layers."""
    result = Result.of(layer)
    if result is None and "layername=" not in layer.source() and (file := geopackage_of(layer)):
        result = Result.of(open_table(file, AIRCRAFT_LAYER))
    if result is None:
        raise PlaneSightError(f"{layer.name()}: not a layer of aircraft; give a result of Detect")
    return result


def _pictures(layer: QgsVectorLayer) -> set[tuple[Any, ...]]:
    return {tuple(values) for _, _, values in rows(layer, _PICTURE_FIELDS)}


def _drop_hidden_rasters(draft: Path, shown: set[tuple[Any, ...]]) -> None:
    """A date that the user has filtered out must not count as one with no aircraft."""
    if (searched := open_table(draft, SEARCHED_LAYER)) is not None:
        table = rows(searched, _PICTURE_FIELDS)
        hidden = [row_id for row_id, _, values in table if tuple(values) not in shown]
        searched.dataProvider().deleteFeatures(hidden)
