"""`planesight:evaluatedetector`."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingUtils,
    QgsRendererCategory,
)

from .base import optional_number, plain_errors
from .destinations import Destinations
from .labelled import LABELS_HELP, LabelledAlgorithm

FIGURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "Average precision",
    "suggested_threshold": "Suggested threshold",
    "hits": "Hits",
    "misses": "Misses",
    "false_finds": "False finds",
}
# Told apart by people with any common kind of colour blindness.
OUTCOME_COLOURS = {"hit": "#35d0ff", "miss": "#ffd43b", "false find": "#ff3b6b"}

HELP = f"""\
Scores a detector on your own labels: precision, recall, F1, average precision, recall by size, \
and the threshold that would suit your imagery best. A find is right if it overlaps a label by \
more than half (IoU).

{LABELS_HELP}

<b>Hits, misses and false finds</b> shows where the model went wrong, and often where a label is \
missing."""


class EvaluateDetector(LabelledAlgorithm):
    def name(self) -> str:
        return "evaluatedetector"

    def displayName(self) -> str:
        return "Evaluate detector"

    def shortHelpString(self) -> str:
        return HELP

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        self.add_labelled_imagery()
        polygons = QgsProcessing.SourceType.TypeVectorPolygon
        for parameter in (
            QgsProcessingParameterFile("MODEL", "Model", extension="safetensors", optional=True),
            optional_number("THRESHOLD", "Lowest score (else the model's own)", maximum=1),
            QgsProcessingParameterFeatureSink("OUTPUT", "Hits, misses and false finds", polygons),
            QgsProcessingParameterFileDestination(
                "PLOT", "Precision-recall plot", "PNG (*.png)", optional=True
            ),
        ):
            self.addParameter(parameter)
        for name, description in FIGURES.items():
            self.addOutput(QgsProcessingOutputNumber(name.upper(), description))

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        plot = self.parameterAsFileOutput(parameters, "PLOT", context)
        options = {
            "plot": Path(plot).absolute() if plot else None,
            "model": self.path(parameters, "MODEL", context),
            "threshold": self.number(parameters, "THRESHOLD", context),
        }
        with plain_errors(), TemporaryDirectory(prefix="planesight-") as folder:
            outputs = Destinations(self, parameters, context, feedback, {"OUTPUT": "evaluation"})
            draft = Path(folder, "evaluation.gpkg")
            summary = self.run_labelled(
                "evaluate_detector",
                parameters,
                context,
                feedback,
                Path(folder),
                out=draft,
                **options,
            )
            crs = self.raster.lent_crs if self.raster else None
            self._address = outputs.deliver(draft, crs)["OUTPUT"]
        figures = {name.upper(): summary["scores"][name] for name in FIGURES}
        return {"OUTPUT": self._address, "PLOT": plot or None, **figures}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        if context.willLoadLayerOnCompletion(self._address):
            layer = QgsProcessingUtils.mapLayerFromString(self._address, context)
            if layer is not None and layer.isSpatial():
                layer.setRenderer(QgsCategorizedSymbolRenderer("outcome", _categories()))
        return {}


def _categories() -> list[QgsRendererCategory]:
    categories = []
    for outcome, colour in OUTCOME_COLOURS.items():
        outline = {"style": "no", "outline_color": colour, "outline_width": "0.6"}
        categories.append(
            QgsRendererCategory(outcome, QgsFillSymbol.createSimple(outline), outcome)
        )
    return categories
