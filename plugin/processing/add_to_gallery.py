"""`planesight:addtogallery`."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
)

from ...backend.protocol import PlaneSightError
from .base import BackendAlgorithm, optional_number, plain_errors, run_on_worker
from .detect_aircraft import DEVICES
from .imagery import Imagery

GALLERY_FILTER = "Gallery (*.gpkg)"
COUNTS = {
    "ADDED": "Rasters added",
    "CHANGED": "Rasters read again",
    "UNCHANGED": "Rasters skipped",
    "NEW_TILES": "Tiles added",
}

HELP = """\
Adds imagery to a gallery, in which <b>Find similar</b> then looks. A gallery is one GeoPackage, \
and is made if it does not exist.

Large rasters are cut into tiles of a few ground sizes, and a small picture is one entry. For a \
web layer (XYZ, WMS, WMTS), give an extent; its password or key is never stored.

What the gallery already holds is skipped, so an add that was stopped carries on when it is run \
again.

The first use downloads a public network, ResNet-50, from huggingface.co. Your imagery \
stays on your computer."""


class AddToGallery(BackendAlgorithm):
    def name(self) -> str:
        return "addtogallery"

    def displayName(self) -> str:
        return "Add to gallery"

    def shortHelpString(self) -> str:
        return HELP

    def tags(self) -> list[str]:
        return ["index", "similar", "retrieval", "image search"]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        rasters = QgsProcessing.SourceType.TypeRaster
        folder = QgsProcessingParameterFile.Behavior.Folder
        gallery = QgsProcessingParameterFileDestination("GALLERY", "Gallery", GALLERY_FILTER)
        gallery.setMetadata({"widget_wrapper": {"dontconfirmoverwrite": True}})
        for parameter in (
            QgsProcessingParameterMultipleLayers("INPUT", "Imagery", rasters, optional=True),
            QgsProcessingParameterFile("FOLDER", "Folder of imagery", folder, optional=True),
            QgsProcessingParameterExtent("EXTENT", "Add only this extent", optional=True),
            gallery,
        ):
            self.addParameter(parameter)
        add_model_parameters(self)
        for name, description in COUNTS.items():
            self.addOutput(QgsProcessingOutputNumber(name, description))

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        with plain_errors():
            self._imagery = Imagery(self, parameters, context)
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        imagery, folder = self._imagery, self.path(parameters, "FOLDER", context)
        gallery = Path(self.parameterAsFileOutput(parameters, "GALLERY", context)).absolute()
        with plain_errors(), TemporaryDirectory(prefix="planesight-") as exports:
            sources = imagery.sources(Path(exports), feedback) + ([folder] if folder else [])
            if not sources:
                raise PlaneSightError("\n".join(imagery.failures) or "Choose imagery or a folder.")
            update = run_on_worker(
                "add_to_gallery",
                feedback,
                gallery=gallery,
                sources=sources,
                area=imagery.area,
                incomplete=imagery.incomplete,
                **model_options(self, parameters, context),
            )
        counts = {name: update[name.lower()] for name in COUNTS}
        feedback.pushInfo(". ".join(f"{COUNTS[name]}: {count:,}" for name, count in counts.items()))
        for note in update["notes"]:
            feedback.pushWarning(note)
        if failures := [*imagery.failures, *update["failures"]]:
            raise QgsProcessingException("\n".join([*failures, "The rest is in the gallery."]))
        return {"GALLERY": str(gallery), **counts}


def add_model_parameters(algorithm: BackendAlgorithm) -> None:
    """The advanced parameters that adding and searching share."""
    for parameter in (
        optional_number("GSD", "Ground size of a pixel, in metres", maximum=100_000),
        QgsProcessingParameterFile("MODEL", "Retriever", extension="safetensors", optional=True),
        QgsProcessingParameterEnum("DEVICE", "Device", DEVICES.values(), defaultValue=0),
    ):
        algorithm.add_advanced(parameter)


def model_options(
    algorithm: BackendAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, Any]:
    return {
        "gsd_m": algorithm.number(parameters, "GSD", context),
        "model": algorithm.path(parameters, "MODEL", context),
        "device": list(DEVICES)[algorithm.parameterAsEnum(parameters, "DEVICE", context)],
    }
