"""`planesight:countaircraft`."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProcessingParameterFeatureSink

from .analysis import POLYGONS, RESULTS_HELP, AnalysisAlgorithm

HELP = f"""\
Counts aircraft for each zone and date. With no <b>Zones</b>, all the searched ground is one zone. \
Overlapping images of one date count an aircraft once.

<b>Counts</b> has the total in <i>aircraft</i>, and the ICAO wingspan classes in <i>code_a</i> to \
<i>code_f</i>. <i>searched_share</i> is how much of the zone was seen. A zone that was not seen \
has the <i>status</i> "not observed" and no count, never 0.

The map shows each zone's latest count, and the temporal controller shows the other dates.

{RESULTS_HELP}"""


class CountAircraft(AnalysisAlgorithm):
    def name(self) -> str:
        return "countaircraft"

    def displayName(self) -> str:
        return "Count aircraft"

    def shortHelpString(self) -> str:
        return HELP

    def tags(self) -> list[str]:
        return ["zones", "statistics", "wingspan", "time series"]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        self.add_results_and_zones()
        self.add_output_with_options(
            QgsProcessingParameterFeatureSink("OUTPUT", "Counts", POLYGONS)
        )

    def gather(self, parameters: dict[str, Any], context: QgsProcessingContext) -> dict[str, Any]:
        return self.results_and_zones(parameters, context)

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        address, summary = self.run_to_layer("count", "counts", parameters, context, feedback)
        for line in summary["preview"]:
            feedback.pushConsoleInfo(line.replace(" ", "\N{NO-BREAK SPACE}"))  # the log is HTML
        return {"OUTPUT": address}
