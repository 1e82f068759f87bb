"""`planesight:comparedates`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorLayer,
)

from ...backend.protocol import PlaneSightError
from .analysis import ANY_SHAPE, RESULTS_HELP, AnalysisAlgorithm

CHANGES = ("arrived", "departed", "stayed", "unobserved")

HELP = f"""\
Tells what became of each aircraft between two dates, allowing for the several metres by which two \
images are misaligned. The field <i>change</i> is:

<b>arrived</b>: only in the later imagery.
<b>departed</b>: only in the earlier imagery.
<b>stayed</b>: a like aircraft, in the same place in both.
<b>unobserved</b>: the other date could not have shown it, most often because that ground was not \
searched.

A clearly different aircraft on the same stand is a departure and an arrival.

With no <b>After</b>, the two latest dates of <b>Before</b> are compared. For other dates of a \
layer that holds several, see the advanced parameters.

{RESULTS_HELP}"""


class CompareDates(AnalysisAlgorithm):
    def name(self) -> str:
        return "comparedates"

    def displayName(self) -> str:
        return "Compare dates"

    def shortHelpString(self) -> str:
        return HELP

    def tags(self) -> list[str]:
        return ["change detection", "arrivals", "departures", "difference"]

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for name in ("BEFORE", "AFTER"):
            title, is_optional = name.capitalize(), name == "AFTER"
            self.addParameter(
                QgsProcessingParameterVectorLayer(name, title, [ANY_SHAPE], optional=is_optional)
            )
            self.add_advanced(
                QgsProcessingParameterString(
                    f"{name}_DATE", f"Date of {title} (YYYY-MM-DD)", optional=True
                )
            )
        self.add_output_with_options(QgsProcessingParameterFeatureSink("OUTPUT", "Changes"))
        for change in CHANGES:
            self.addOutput(QgsProcessingOutputNumber(change.upper(), change.capitalize()))

    def gather(self, parameters: dict[str, Any], context: QgsProcessingContext) -> dict[str, Any]:
        layers = []
        for name in ("BEFORE", "AFTER") if parameters.get("AFTER") else ("BEFORE",):
            layers.append(self.parameterAsVectorLayer(parameters, name, context))
            if layers[-1] is None:
                raise PlaneSightError(self.invalidSourceError(parameters, name))
        before, *after = self.drafts(layers, parameters, context)
        return {
            "before": before,
            "after": after[0] if after else None,
            "before_date": self.parameterAsString(parameters, "BEFORE_DATE", context) or None,
            "after_date": self.parameterAsString(parameters, "AFTER_DATE", context) or None,
        }

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        address, summary = self.run_to_layer("compare", "changes", parameters, context, feedback)
        for line in summary["lines"]:
            feedback.pushInfo(line)
        return {"OUTPUT": address, **{change.upper(): summary[change] for change in CHANGES}}
