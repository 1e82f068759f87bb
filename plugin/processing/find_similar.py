"""`planesight:findsimilar`."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingUtils,
)

from ...backend.protocol import PlaneSightError
from ..hit_style import style_hits
from .base import plain_errors, run_on_worker
from .destinations import Destinations
from .gallery_base import GALLERY_FILTER, GalleryAlgorithm

HELP = """\
Finds the places in a gallery that look most like a picture, or like an extent of any raster that \
QGIS shows. Fill the gallery with <b>Add to gallery</b>.

<b>Hits</b> has the footprint of each place, with its <i>rank</i>, its <i>source</i> and its \
<i>distance</i> from the query (0 is the same). Overlapping tiles of one source are one hit. If \
the query's raster is in the gallery, the query's own spot is left out.

To refine a search, give the <i>tile</i> numbers of good hits as <b>More like</b>, and of bad ones \
as <b>Less like</b>."""


class FindSimilar(GalleryAlgorithm):
    def name(self) -> str:
        return "findsimilar"

    def displayName(self) -> str:
        return "Find similar"

    def shortHelpString(self) -> str:
        return HELP

    def tags(self) -> list[str]:
        return ["gallery", "retrieval", "image search", "scene"]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        polygons = QgsProcessing.SourceType.TypeVectorPolygon
        for parameter in (
            QgsProcessingParameterFile("GALLERY", "Gallery", fileFilter=GALLERY_FILTER),
            QgsProcessingParameterRasterLayer("INPUT", "Query imagery"),
            QgsProcessingParameterExtent("EXTENT", "Query extent (else all)", optional=True),
            QgsProcessingParameterNumber("TOP", "Number of hits", defaultValue=20, minValue=1),
            QgsProcessingParameterBoolean("OVERWRITE", "Overwrite an existing output", False),
            QgsProcessingParameterFeatureSink("OUTPUT", "Hits", polygons),
        ):
            self.addParameter(parameter)
        for name, words in (("LIKE", "More like these tiles"), ("UNLIKE", "Less like these tiles")):
            self.add_advanced(QgsProcessingParameterString(name, words, optional=True))
        self.add_model_parameters()
        previews = QgsProcessingParameterBoolean("PREVIEWS", "Return thumbnails", False)
        previews.setFlags(previews.flags() | QgsProcessingParameterDefinition.Flag.FlagHidden)
        self.addParameter(previews)
        self.addOutput(QgsProcessingOutputNumber("COUNT", "Number of hits"))

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        imagery, previews = self._imagery, self.parameterAsBoolean(parameters, "PREVIEWS", context)
        with plain_errors(), TemporaryDirectory(prefix="planesight-") as folder:
            destinations = Destinations(self, parameters, context, feedback, {"OUTPUT": "hits"})
            queries, draft = imagery.sources(Path(folder), feedback), Path(folder, "hits.gpkg")
            if imagery.failures:  # A query with holes in it would find the wrong places.
                raise PlaneSightError("\n".join(imagery.failures))
            summary = run_on_worker(
                "find_similar",
                feedback,
                gallery=self.path(parameters, "GALLERY", context) or "",
                queries=queries,
                out=draft,
                area=imagery.area,
                top=self.parameterAsInt(parameters, "TOP", context),
                like=_tiles(self.parameterAsString(parameters, "LIKE", context)),
                unlike=_tiles(self.parameterAsString(parameters, "UNLIKE", context)),
                previews=previews,
                **self.model_options(parameters, context),
            )
            self._layers = destinations.deliver(
                draft, None if summary["crs_wkt"] else imagery.lent_crs
            )
            if summary["failures"]:
                raise PlaneSightError("\n".join(summary["failures"]))
        for note in summary["notes"]:
            feedback.pushWarning(note)
        return {
            **self._layers,
            "COUNT": summary["count"],
            **({"SUMMARY": summary} if previews else {}),
        }

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        if context.willLoadLayerOnCompletion(address := self._layers.get("OUTPUT", "")):
            layer = QgsProcessingUtils.mapLayerFromString(address, context)
            if layer is not None and layer.isSpatial():
                style_hits(layer)
        return {}


def _tiles(text: str) -> list[int]:
    if not re.fullmatch(r"[0-9,\s]*", text):
        raise PlaneSightError(f"Tiles are given as numbers, such as 12,340, not {text}")
    return [int(number) for number in re.findall("[0-9]+", text)]
