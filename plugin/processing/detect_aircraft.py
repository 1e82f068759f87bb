"""`planesight:detectaircraft`."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    QgsGeometry,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingMultiStepFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingUtils,
)

from ...backend.protocol import AIRCRAFT_LAYER, SEARCHED_LAYER, PlaneSightError, without_secrets
from ..rasters.area import Area, union_of
from ..rasters.raster_input import RasterInput
from ..results import Result
from ..style import style_aircraft, style_searched
from .base import BackendAlgorithm, optional_number, plain_errors, run_on_worker
from .destinations import Destinations

GEOMETRIES = {"oriented": "Turned to the aircraft", "box": "Upright box", "point": "Point"}
DEVICES = {"auto": "Fastest", "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}
TERMS = "Finds fixed-wing aircraft. The built-in model is for research and non-commercial use."
TABLES = {"OUTPUT": AIRCRAFT_LAYER, "SEARCHED": SEARCHED_LAYER}

HELP = f"""\
Puts a polygon on each aircraft in aerial or satellite imagery of 5 cm to 2 m a pixel. Any raster \
that QGIS shows will do; for a web layer (XYZ, WMS, WMTS), give an extent or polygons.

<b>Aircraft</b> has each one's <i>score</i> (0 to 1), <i>length_m</i>, <i>wingspan_m</i> and \
<i>heading_deg</i> (the nose, clockwise from true north). Where an aircraft is too small to \
measure, those are NULL and its polygon is an upright box.

<b>Searched</b> is the ground that was really examined. It leaves out nodata, and anything that a \
server or a damaged file failed to give.

The layer's own bands, CRS and nodata are used. An existing file is replaced only with \
<b>Overwrite</b>, and a GeoPackage always keeps its other layers.

{TERMS}"""


class DetectAircraft(BackendAlgorithm):
    def name(self) -> str:
        return "detectaircraft"

    def displayName(self) -> str:
        return "Detect aircraft"

    def shortHelpString(self) -> str:
        return HELP

    def tags(self) -> list[str]:
        return ["airplane", "plane", "airport", "object detection", "deep learning"]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        polygons = QgsProcessing.SourceType.TypeVectorPolygon
        for parameter in (
            QgsProcessingParameterRasterLayer("INPUT", "Imagery"),
            QgsProcessingParameterExtent("EXTENT", "Search only in this extent", optional=True),
            QgsProcessingParameterFeatureSource(
                "AREA", "Search only in these polygons", [polygons], optional=True
            ),
            optional_number("THRESHOLD", "Lowest score (else the model's own)", maximum=1),
            QgsProcessingParameterEnum("GEOMETRY", "Shape", GEOMETRIES.values(), defaultValue=0),
            QgsProcessingParameterBoolean("OVERWRITE", "Overwrite existing outputs", False),
            QgsProcessingParameterFeatureSink("OUTPUT", "Aircraft"),
            QgsProcessingParameterFeatureSink("SEARCHED", "Searched", polygons, optional=True),
        ):
            self.addParameter(parameter)
        for parameter in (
            optional_number("GSD", "Ground size of a pixel, in metres", maximum=1000),
            QgsProcessingParameterBand("BANDS", "Red, green, blue", None, "INPUT", True, True),
            QgsProcessingParameterString("ACQUIRED", "Date taken (YYYY-MM-DD)", optional=True),
            QgsProcessingParameterBoolean("EXHAUSTIVE", "Look closely everywhere (slow)", False),
            QgsProcessingParameterFile("MODEL", "Model", extension="safetensors", optional=True),
            QgsProcessingParameterEnum("DEVICE", "Device", DEVICES.values(), defaultValue=0),
        ):
            self.add_advanced(parameter)
        self.addOutput(QgsProcessingOutputNumber("COUNT", "Number of aircraft"))
        self.addOutput(QgsProcessingOutputNumber("GROUND_RESOLUTION", "Pixel size read, in metres"))
        self.addOutput(QgsProcessingOutputNumber("MODEL_THRESHOLD", "The model's own threshold"))
        self.addOutput(QgsProcessingOutputString("DEVICE_USED", "Device used"))

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        """Takes all that it needs from the project, which may change while the job runs."""
        with plain_errors():
            layer = self.parameterAsRasterLayer(parameters, "INPUT", context)
            if layer is None or not layer.isValid():
                given = layer.name() if layer else without_secrets(str(parameters.get("INPUT")))
                raise PlaneSightError(f"{given}: missing, or not a raster that QGIS can open")
            self._area = self._read_area(parameters, context)
            self._raster = RasterInput(layer, self._area, context.transformContext())
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        options = self._read_options(parameters, context)
        with plain_errors(), TemporaryDirectory(prefix="planesight-") as folder:
            destinations = Destinations(self, parameters, context, feedback, TABLES)
            own_threshold = run_on_worker("model_threshold", feedback, model=options["model"])
            draft = Path(folder, "result.gpkg")
            summary = self._detect(draft, options, feedback)
            self._layers = destinations.deliver(draft, self._raster.lent_crs)

        reason = f": {summary['why_not_gpu']}" if summary["why_not_gpu"] else ""
        feedback.pushInfo(f"{summary['count']} aircraft. Ran on {summary['device']}{reason}")
        for note in summary["notes"]:
            feedback.pushWarning(note)
        if failures := "\n".join([*self._raster.failures, *summary["failures"]]):
            # Someone who is watching gets the rest on the map. A script must not carry on.
            if not context.willLoadLayerOnCompletion(self._layers.get("OUTPUT", "")):
                raise QgsProcessingException(failures)
            feedback.reportError(failures)
        return {
            **self._layers,
            "COUNT": summary["count"],
            "GROUND_RESOLUTION": summary["gsd_m"],
            "MODEL_THRESHOLD": own_threshold,
            "DEVICE_USED": summary["device"],
        }

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        shown = {}
        for name, style in (("OUTPUT", style_aircraft), ("SEARCHED", style_searched)):
            address = self._layers.get(name, "")
            if context.willLoadLayerOnCompletion(address):
                layer = shown[name] = QgsProcessingUtils.mapLayerFromString(address, context)
                if layer is not None and layer.isSpatial():
                    style(layer)
        if (result := Result.of(shown.get("OUTPUT"))) and shown.get("SEARCHED") is not None:
            result.remember(searched=shown["SEARCHED"].id())
        return {}

    def _detect(self, out: Path, options: dict[str, Any], feedback: QgsProcessingFeedback) -> Any:
        overrides = {name: options.pop(name) for name in ("bands", "acquired")}
        if self._raster.needs_export(feedback):
            feedback = QgsProcessingMultiStepFeedback(2, feedback)
            sources = self._raster.exported_sources(out.parent, feedback, **overrides)
            feedback.setCurrentStep(1)
        else:
            sources = self._raster.direct_sources(**overrides)
        area = self._area.as_record() if self._area else None
        return run_on_worker("detect", feedback, sources=sources, out=out, area=area, **options)

    def _read_area(self, parameters: dict[str, Any], context: QgsProcessingContext) -> Area | None:
        polygons = self.parameterAsSource(parameters, "AREA", context)
        area = Area(union_of(polygons), polygons.sourceCrs()) if polygons is not None else None
        if not parameters.get("EXTENT"):
            return area
        if area is None:
            extent = QgsGeometry.fromRect(self.parameterAsExtent(parameters, "EXTENT", context))
            return Area(extent, self.parameterAsExtentCrs(parameters, "EXTENT", context))
        extent = self.parameterAsExtentGeometry(parameters, "EXTENT", context, area.crs)
        return Area(area.geometry.intersection(extent), area.crs)

    def _read_options(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> dict[str, Any]:
        return {
            "threshold": self.number(parameters, "THRESHOLD", context),
            "gsd_m": self.number(parameters, "GSD", context),
            "bands": self.parameterAsInts(parameters, "BANDS", context) or None,
            "acquired": self.parameterAsString(parameters, "ACQUIRED", context) or None,
            "geometry": list(GEOMETRIES)[self.parameterAsEnum(parameters, "GEOMETRY", context)],
            "exhaustive": self.parameterAsBoolean(parameters, "EXHAUSTIVE", context),
            "model": self.path(parameters, "MODEL", context),
            "device": list(DEVICES)[self.parameterAsEnum(parameters, "DEVICE", context)],
        }
