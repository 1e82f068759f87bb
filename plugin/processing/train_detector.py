"""`planesight:traindetector`."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingUtils,
)

from .base import plain_errors
from .labelled import LABELS_HELP, LabelledAlgorithm

STARTS: dict[str, dict[str, Any]] = {
    "The built-in model, or the one given below": {},
    "ImageNet: MS-DenseNet-65": {"depth": 65},
    "ImageNet: MS-DenseNet-41": {"depth": 41},
    "ImageNet: MS-DenseNet-77": {"depth": 77},
    "ImageNet: MS-DenseNet-121": {"depth": 121},
    "ImageNet: exactly as in the paper": {"preset": "paper"},
}

HELP = f"""\
Teaches the detector your kind of imagery or aircraft, and scores it before and after on a fifth \
of the labels, which it keeps out of training. To use the new model, pick its file under \
<b>Options</b> in the dock.

{LABELS_HELP}

Cancel loses a minute's work at most: run it again with the same settings and output, and it goes \
on. A model that is fine-tuned from the built-in one is, like it, for research and non-commercial \
use. Starting from ImageNet downloads 32 MB once, and takes far more labels and time."""


class TrainDetector(LabelledAlgorithm):
    def name(self) -> str:
        return "traindetector"

    def displayName(self) -> str:
        return "Train detector"

    def shortHelpString(self) -> str:
        return HELP

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        self.add_labelled_imagery()
        whole = QgsProcessingParameterNumber.Type.Integer
        folder = QgsProcessingParameterFile.Behavior.Folder
        for parameter in (
            QgsProcessingParameterEnum("START", "Start from", list(STARTS), defaultValue=0),
            QgsProcessingParameterFile("MODEL", "Model", extension="safetensors", optional=True),
            QgsProcessingParameterFile("VALIDATION", "Images to score on", folder, optional=True),
            QgsProcessingParameterNumber("STEPS", "Steps", whole, optional=True, minValue=1),
            QgsProcessingParameterNumber("SEED", "Seed", whole, defaultValue=0, minValue=0),
        ):
            self.add_advanced(parameter)
        models = "PlaneSight models (*.safetensors)"
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", "New model", models))
        self.addOutput(QgsProcessingOutputNumber("F1_BEFORE", "F1 before"))
        self.addOutput(QgsProcessingOutputNumber("F1_AFTER", "F1 after"))

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        out = Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute()
        if Path(QgsProcessingUtils.tempFolder()) in out.parents:
            feedback.pushWarning("This model is a temporary file, and goes when QGIS closes.")
        validation = self.path(parameters, "VALIDATION", context)
        options = {
            **list(STARTS.values())[self.parameterAsEnum(parameters, "START", context)],
            "out": out,
            "start": self.path(parameters, "MODEL", context),
            "validation": [validation] if validation else [],
            "steps": self.parameterAsInt(parameters, "STEPS", context) or None,
            "seed": self.parameterAsInt(parameters, "SEED", context),
        }
        with plain_errors(), TemporaryDirectory(prefix="planesight-") as folder:
            summary = self.run_labelled(
                "train_detector", parameters, context, feedback, Path(folder), **options
            )
        before = summary["before"] and summary["before"]["f1"]
        return {"OUTPUT": str(out), "F1_BEFORE": before, "F1_AFTER": summary["after"]["f1"]}
