"""Progress, Cancel and the outcome of a job on a gallery. Idle, it leaves its room to the hits."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ...processing.base import run_on_worker
from ...tasks import Run
from ..run_button import RunButton
from ..widgets import Label, column

_MOST_LINES = 5


class GalleryJobs(QWidget):
    busy_changed = pyqtSignal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.runner = RunButton("")
        self.error, self.notes = Label(role="error"), Label(role="note")
        column(self, self.runner, self.error, self.notes)
        self.runner.hide()
        self.busy_changed.connect(self.runner.setVisible)

    def clear(self) -> None:
        self.error.say("")
        self.notes.say("")

    def new_run(self) -> Run:
        """A run that this widget follows. The caller starts it."""
        self.clear()
        self.busy_changed.emit(True)
        run = self.runner.new_run()
        run.failed.connect(lambda errors: self.error.say(_few(errors.splitlines())))
        run.ended.connect(lambda: self.notes.say(_few(run.feedback.notes)))
        run.ended.connect(lambda: self.busy_changed.emit(False))
        return run

    def refresh(self, gallery: Path | None) -> None:
        run, job = self.new_run(), partial(run_on_worker, "refresh_gallery", gallery=gallery)
        run.succeeded.connect(self._show_refresh)
        run.start_function("Refreshing the gallery", job)

    def _show_refresh(self, update: dict[str, Any]) -> None:
        lines = [f"Files read again: {update['added'] + update['changed']:,}"]
        self.notes.say(_few(lines + [f"Missing: {file}" for file in update["missing"]]))
        self.error.say(_few(update["failures"]))


def _few(lines: list[str]) -> str:
    """A folder of bad files must not push the hits out of the panel."""
    more = [f"…and {len(lines) - _MOST_LINES:,} more."] if len(lines) > _MOST_LINES else []
    return "\n".join(lines[:_MOST_LINES] + more)
