"""Work that runs off the main thread, so that QGIS stays responsive."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsTask,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.protocol import PlaneSightError

_FLAGS = QgsTask.Flag.CanCancel | QgsTask.Flag.CancelWithoutPrompt | QgsTask.Flag.Silent
_SHUT_DOWN_WAIT_MS = 5000


def keep_task_threads() -> None:
    """QGIS empties a CRS when the thread that first made it ends, as an idle one soon would.

    The CRS still claims to be valid, but transforms no longer move anything to or from it.
    """
    QgsApplication.taskManager().threadPool().setExpiryTimeout(-1)


class Feedback(QgsProcessingFeedback):
    """Keeps what a job says, for the dock to show."""

    activity_changed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__(False)
        self.errors: list[str] = []
        self.notes: list[str] = []

    def setProgressText(self, text: str) -> None:
        self.activity_changed.emit(text)

    def pushWarning(self, warning: str) -> None:
        self.notes.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error.strip())


class Run(QObject):
    """One background job. Ends with `succeeded` or `failed`, or neither if it was cancelled."""

    succeeded = pyqtSignal(object)
    failed = pyqtSignal(str)
    ended = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.feedback = Feedback()
        self.context = QgsProcessingContext()
        self.is_running = False
        self._task: QgsTask | None = None

    def start_algorithm(self, algorithm_id: str, parameters: dict[str, Any]) -> None:
        """Runs a Processing algorithm on the current project. Its layers end up in `context`."""
        self.context.setProject(QgsProject.instance())
        algorithm = QgsApplication.processingRegistry().algorithmById(algorithm_id)
        task = QgsProcessingAlgRunnerTask(
            algorithm, parameters, self.context, self.feedback, _FLAGS
        )
        if task.isCanceled():  # which is how the task says that preparing failed
            self.ended.emit()
            self.failed.emit("\n".join(self.feedback.errors))
        else:
            self._start(task)

    def start_function(
        self, title: str, function: Callable[[Feedback], Any], hidden: bool = False
    ) -> None:
        """Runs a function that takes the feedback. A hidden one stays out of QGIS's task list."""
        flags = _FLAGS | QgsTask.Flag.Hidden if hidden else _FLAGS
        self._start(_FunctionTask(title, flags, function, self.feedback))

    def cancel(self) -> None:
        self.feedback.cancel()

    def shut_down(self) -> None:
        """Cancels and waits, telling no one: whoever was listening is being destroyed."""
        self.blockSignals(True)
        self.cancel()
        if self.is_running and self._task is not None and not sip.isdeleted(self._task):
            self._task.cancel()
            self._task.waitForFinished(_SHUT_DOWN_WAIT_MS)

    def _start(self, task: QgsTask) -> None:
        self._task, self.is_running = task, True
        # The task uses these until QGIS deletes it, which may be after the dock has gone.
        key = id(task)
        _IN_USE[key] = (task, self.context, self.feedback)
        task.destroyed.connect(lambda: _IN_USE.pop(key, None))
        task.executed.connect(self._finish)
        QgsApplication.taskManager().addTask(task)

    def _finish(self, successful: bool, result: Any) -> None:
        self.is_running = False
        self.ended.emit()
        if self.feedback.isCanceled():
            return
        if successful:
            self.succeeded.emit(result)
        else:
            self.failed.emit("\n".join(self.feedback.errors))


_IN_USE: dict[int, object] = {}


class _FunctionTask(QgsTask):
    executed = pyqtSignal(bool, object)

    def __init__(
        self, title: str, flags: Any, function: Callable[[Feedback], Any], feedback: Feedback
    ) -> None:
        super().__init__(title, flags)
        self._function, self._feedback = function, feedback
        self._result = None
        feedback.progressChanged.connect(self.setProgress)

    def run(self) -> bool:
        try:
            self._result = self._function(self._feedback)
        except (PlaneSightError, QgsProcessingException) as error:
            self._feedback.reportError(str(error))
        except Exception as error:  # QGIS would abort on an exception that left this thread
            self._feedback.reportError(f"PlaneSight failed unexpectedly: {error!r}")
        return not self._feedback.errors

    def cancel(self) -> None:
        self._feedback.cancel()
        super().cancel()

    def finished(self, successful: bool) -> None:
        self.executed.emit(successful, self._result)
