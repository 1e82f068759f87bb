"""A button that gives way to progress, time left and Cancel while its job runs."""

from __future__ import annotations

import time
from collections import deque

from qgis.PyQt.QtWidgets import QGridLayout, QPushButton, QStackedLayout, QWidget

from ..tasks import Run
from .widgets import Label, column, primary_button, thin_bar

PACE_WINDOW_S = 15
"""Time left follows the recent pace, since a job's stages run at different speeds."""


class RunButton(QWidget):
    """Runs one job at a time, and shows below itself why one failed."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.button = primary_button(text)
        self.cancel_button = QPushButton("Cancel")
        self.error = Label(role="error")
        self.status = Label("Starting", "quiet")
        self._bar = thin_bar()
        self._run: Run | None = None
        self._activity = ""
        self._history: deque[tuple[float, float]] = deque()

        busy = QWidget()
        grid = QGridLayout(busy)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        grid.addWidget(self.status, 0, 0)
        grid.addWidget(self._bar, 1, 0)
        grid.addWidget(self.cancel_button, 0, 1, 2, 1)
        grid.setColumnStretch(0, 1)
        face = QWidget()
        face.setFixedHeight(round(2.5 * self.fontMetrics().height()))
        self._faces = QStackedLayout(face)
        self._faces.addWidget(self.button)
        self._faces.addWidget(busy)
        column(self, face, self.error)
        self.cancel_button.clicked.connect(self.cancel)

    @property
    def is_busy(self) -> bool:
        return self._faces.currentIndex() == 1

    def new_run(self) -> Run:
        """A run that this widget follows. The caller starts it."""
        if self._run is not None:
            self._run.deleteLater()
        run = self._run = Run(self)
        run.feedback.progressChanged.connect(self._show_progress)
        run.feedback.activity_changed.connect(self._show_activity)
        run.failed.connect(self.error.say)
        run.ended.connect(lambda: self._faces.setCurrentIndex(0))
        self._history.clear()
        self._bar.setValue(0)
        self._show_activity("Starting")
        self.error.say("")
        self.cancel_button.setEnabled(True)
        self._faces.setCurrentIndex(1)
        return run

    def cancel(self) -> None:
        if self._run is not None and self.is_busy:
            self._run.cancel()
            self.cancel_button.setEnabled(False)
            self.status.setText("Stopping")

    def _show_activity(self, activity: str) -> None:
        self._activity = activity
        self._show_status()

    def _show_progress(self, percent: float) -> None:
        self._bar.setValue(round(10 * percent))
        self._history.append((time.monotonic(), percent))
        while len(self._history) > 2 and self._history[1][0] < time.monotonic() - PACE_WINDOW_S:
            self._history.popleft()
        self._show_status()

    def _show_status(self) -> None:
        left = time_left(self._history[0], self._history[-1]) if self._history else ""
        self.status.setText(" · ".join(filter(None, (left, self._activity))))


def time_left(earlier: tuple[float, float], now: tuple[float, float]) -> str:
    """From two moments, each (seconds, percent). Empty until there is a pace to go by."""
    elapsed_s, gained = now[0] - earlier[0], now[1] - earlier[1]
    if elapsed_s < 1 or gained <= 0:
        return ""
    left_s = (100 - now[1]) * elapsed_s / gained
    return f"{max(left_s, 1):.0f} s left" if left_s < 90 else f"{left_s / 60:.0f} min left"
