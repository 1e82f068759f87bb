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
    QgsProcessingParameterExtent,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
)

from ...backend.protocol import PlaneSightError
from .base import plain_errors, run_on_worker
from .gallery_base import GALLERY_FILTER, GalleryAlgorithm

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


class AddToGallery(GalleryAlgorithm):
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
        self.add_model_parameters()
        for name, description in COUNTS.items():
            self.addOutput(QgsProcessingOutputNumber(name, description))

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
                **self.model_options(parameters, context),
            )
        counts = {name: update[name.lower()] for name in COUNTS}
        feedback.pushInfo(". ".join(f"{COUNTS[name]}: {count:,}" for name, count in counts.items()))
        for note in update["notes"]:
            feedback.pushWarning(note)
        if failures := [*imagery.failures, *update["failures"]]:
            raise QgsProcessingException("\n".join([*failures, "The rest is in the gallery."]))
        return {"GALLERY": str(gallery), **counts}
