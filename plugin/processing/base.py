"""What every PlaneSight algorithm shares: its look, and running a function on the worker."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterNumber,
)
from qgis.PyQt.QtGui import QIcon

from ...backend.protocol import PlaneSightError, Progress
from .. import ICON_PATH
from ..worker_client import WORKER


class BackendAlgorithm(QgsProcessingAlgorithm):
    """An algorithm that gathers its arguments, and leaves the computing to the backend."""

    def createInstance(self) -> BackendAlgorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return QIcon(ICON_PATH)

    def svgIconPath(self) -> str:
        return ICON_PATH

    def add_advanced(self, parameter: QgsProcessingParameterDefinition) -> None:
        """Adds a parameter that the dialog folds away."""
        parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        self.addParameter(parameter)

    def path(
        self, parameters: dict[str, Any], name: str, context: QgsProcessingContext
    ) -> Path | None:
        text = self.parameterAsFile(parameters, name, context)
        return Path(text).absolute() if text else None

    def number(
        self, parameters: dict[str, Any], name: str, context: QgsProcessingContext
    ) -> float | None:
        is_set = self.parameterAsString(parameters, name, context)
        return self.parameterAsDouble(parameters, name, context) if is_set else None


def optional_number(name: str, description: str, maximum: float) -> QgsProcessingParameterNumber:
    decimal = QgsProcessingParameterNumber.Type.Double
    return QgsProcessingParameterNumber(name, description, decimal, None, True, 0, maximum)


def run_on_worker(job: str, feedback: QgsProcessingFeedback, **arguments: Any) -> Any:
    """Calls `planesight.backend.<job>(**arguments)`, with the feedback's progress and Cancel.

    Arguments are JSON values, `Path`s or `protocol.record`s. A dataclass comes back as a dict,
    and a path in it as a `Path`. Failing and cancelling raise `QgsProcessingException`.
    """
    with plain_errors():
        return WORKER.run(job, arguments, progress_of(feedback), feedback.isCanceled)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Lets Processing show our errors as one line, with no traceback."""
    try:
        yield
    except PlaneSightError as error:
        raise QgsProcessingException(str(error).replace("use --overwrite", "Overwrite")) from None


def progress_of(feedback: QgsProcessingFeedback) -> Progress:
    """Shows progress in the feedback, whose log gets each activity once."""
    last_activity = ""

    def progress(share: float, activity: str) -> None:
        nonlocal last_activity
        feedback.setProgress(100 * share)
        if activity != last_activity:
            last_activity = activity
            feedback.setProgressText(activity)

    return progress
