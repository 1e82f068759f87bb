"""What adding to a gallery and searching it share: imagery in, and a retriever to describe it."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
)

from .base import BackendAlgorithm, optional_number, plain_errors
from .detect_aircraft import DEVICES
from .imagery import Imagery

GALLERY_FILTER = "Gallery (*.gpkg)"


class GalleryAlgorithm(BackendAlgorithm):
    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        with plain_errors():
            self._imagery = Imagery(self, parameters, context)
        return True

    def add_model_parameters(self) -> None:
        for parameter in (
            optional_number("GSD", "Ground size of a pixel, in metres", maximum=100_000),
            QgsProcessingParameterFile("MODEL", "Model", extension="safetensors", optional=True),
            QgsProcessingParameterEnum("DEVICE", "Device", DEVICES.values(), defaultValue=0),
        ):
            self.add_advanced(parameter)

    def model_options(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> dict[str, Any]:
        return {
            "gsd_m": self.number(parameters, "GSD", context),
            "model": self.path(parameters, "MODEL", context),
            "device": list(DEVICES)[self.parameterAsEnum(parameters, "DEVICE", context)],
        }
