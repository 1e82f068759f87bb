"""Buttons that open Count, Compare and Report, filled in with the project's results."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QPushButton, QWidget

from ..layer_tree import hide, results_in_project
from ..results import Result
from .widgets import column, row

_STEPS = {
    "countaircraft": ("Count…", "Aircraft for each zone, date and wingspan class"),
    "comparedates": ("Compare…", "What arrived, departed and stayed between two dates"),
    "report": ("Report…", "One HTML file with pictures, counts and a chart"),
}


class NextSteps(QWidget):
    requested = pyqtSignal(str, dict)
    """An algorithm's id, and parameters for its dialog."""

    def __init__(self) -> None:
        super().__init__()
        self.current: Result | None = None
        self.buttons = {name: QPushButton(text) for name, (text, _) in _STEPS.items()}
        for name, button in self.buttons.items():
            button.setToolTip(_STEPS[name][1])
            button.clicked.connect(lambda _, name=name: self._request(name))
        column(self, row(*self.buttons.values()))

    def _request(self, name: str) -> None:
        results = sorted(results_in_project(), key=_date)
        parameters: dict[str, Any] = {"INPUT": [result.aircraft.id() for result in results]}
        if name == "comparedates":
            parameters = dict(zip(("BEFORE", "AFTER"), self._pair(results)))
        self.requested.emit(f"planesight:{name}", parameters)

    def _pair(self, results: list[Result]) -> list[str]:
        """The current result and the one before it; for the earliest, the one after."""
        layer_ids = [result.aircraft.id() for result in results]
        current = self.current and self.current.aircraft.id()
        last = max(layer_ids.index(current) if current in layer_ids else len(layer_ids) - 1, 1)
        return layer_ids[last - 1 : last + 1]


def make_way_for_changes(succeeded: bool) -> None:
    """The finds' own outlines would show through those of what arrived and departed."""
    for result in results_in_project() if succeeded else ():
        hide(result)


def _date(result: Result) -> str:
    return max((scene.acquired or "" for scene in result.scenes()), default="")
