"""`planesight:report`."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsRasterLayer,
)

from ...backend.protocol import SEARCHED_LAYER, Cancelled, PlaneSightError
from ..layers import open_table
from ..rasters.area import Area
from ..rasters.raster_input import RasterInput
from ..rasters.settings import public_name
from ..review.finds import rows
from .analysis import RESULTS_HELP, AnalysisAlgorithm
from .base import plain_errors

HELP = f"""\
Writes one HTML file to pass on: a map of each date, counts, a chart over time, a picture of each \
aircraft, and the model, threshold and coverage. It holds everything, and opens in any browser \
with no network.

The pictures come from the imagery that was searched. A web layer must still be in the project. \
If files have moved, add them to the project or give <b>Folder of the imagery</b>.

{RESULTS_HELP}"""


class Report(AnalysisAlgorithm):
    def name(self) -> str:
        return "report"

    def displayName(self) -> str:
        return "Report"

    def shortHelpString(self) -> str:
        return HELP

    def tags(self) -> list[str]:
        return ["html", "summary", "chart", "contact sheet"]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        self.add_results_and_zones()
        self.addParameter(QgsProcessingParameterString("TITLE", "Title", optional=True))
        folder = QgsProcessingParameterFile.Behavior.Folder
        for parameter in (
            QgsProcessingParameterNumber("CHIPS", "Most aircraft to picture", optional=True),
            QgsProcessingParameterFile("IMAGERY", "Folder of the imagery", folder, optional=True),
        ):
            self.add_advanced(parameter)
        self.add_output_with_options(
            QgsProcessingParameterFileDestination("OUTPUT", "Report", "HTML files (*.html)")
        )

    def gather(self, parameters: dict[str, Any], context: QgsProcessingContext) -> dict[str, Any]:
        arguments = self.results_and_zones(parameters, context)
        self._rasters = _rasters_behind(arguments["results"], context)
        chips = self.number(parameters, "CHIPS", context)
        return {
            **arguments,
            "title": self.parameterAsString(parameters, "TITLE", context) or None,
            "chips": None if chips is None else int(chips),
            "overwrite": self.parameterAsBoolean(parameters, "OVERWRITE", context),
        }

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        out = Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute()
        moved_to = self.path(parameters, "IMAGERY", context)
        imagery: list[Any] = [moved_to] if moved_to else []
        with plain_errors(), self.scratch as scratch:
            for number, raster in enumerate(self._rasters):
                imagery += _sources(raster, Path(scratch, f"imagery-{number}"), feedback)
            summary = self.run_job("report", feedback, out=out, imagery=imagery)
        feedback.pushInfo(
            f"{summary['aircraft']:,} aircraft, {summary['chips']:,} of them pictured"
        )
        return {"OUTPUT": str(out)}


def _rasters_behind(drafts: list[Path], context: QgsProcessingContext) -> list[RasterInput]:
    """The project's layers that were searched, with their own bands and CRS, even if moved."""
    grounds, crs = defaultdict(list), None
    for searched in (open_table(draft, SEARCHED_LAYER) for draft in drafts):
        if searched is not None:
            crs = searched.crs() if crs is None else crs
            to_first = QgsCoordinateTransform(searched.crs(), crs, context.transformContext())
            for _, ground, (source,) in rows(searched, ["source"]):
                ground.transform(to_first)
                grounds[source or ""].append(ground)
    file_names = {Path(source).name for source in grounds}
    rasters = {}
    for layer in context.project().mapLayers().values() if context.project() else ():
        if isinstance(layer, QgsRasterLayer) and layer.isValid():
            name = public_name(layer)
            if name in grounds or (Path(name).name in file_names and Path(name).is_file()):
                area = Area(QgsGeometry.unaryUnion(grounds[name]), crs) if name in grounds else None
                rasters[name] = RasterInput(layer, area, context.transformContext())
    return list(rasters.values())


def _sources(raster: RasterInput, folder: Path, feedback: QgsProcessingFeedback) -> list[Any]:
    """A server that fails costs the report its pictures, and no more."""
    if not raster.needs_export(feedback):
        return raster.direct_sources()
    folder.mkdir()
    try:
        return raster.exported_sources(folder, feedback)
    except Cancelled:
        raise
    except PlaneSightError as error:
        feedback.pushWarning(str(error))
        return []
