"""What every PlaneSight algorithm shares: its look, and running a function on the worker."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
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
        raise QgsProcessingException(str(error)) from None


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
