"""The Review tab's widgets and words."""

from __future__ import annotations

from collections import Counter
from pathlib import PureWindowsPath

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QPushButton, QToolButton, QWidget

from ...backend.verdict_rules import ACCEPTED, ADDED, REJECTED
from ..review.chip import Chip
from ..review.review import Item
from .widgets import Label, column, row, thin_bar


class ReviewPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = Label(role="heading")
        self.progress = Label(role="quiet")
        self.chip = Chip()
        self.headline = Label("Find", "heading")
        self.headline.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.details = Label(role="quiet")
        self.details.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.prompt = Label(role="note")
        self.previous_button = _arrow(Qt.ArrowType.LeftArrow, "The find before (←)")
        self.next_button = _arrow(Qt.ArrowType.RightArrow, "The next find, with no verdict (→)")
        self.accept_button = _button("Accept (A)", "It is an aircraft", "accept")
        self.reject_button = _button("Reject (R)", "It is not an aircraft", "reject")
        self.undo_button = _button("Undo (Z)", "Takes back the last verdict")
        self.draw_button = _button("Add missed (D)", "Click a tail, a nose and a wingtip")
        self.draw_button.setCheckable(True)
        self.imagery_button = _button("Add its imagery to the map", "It is not in the project")
        self._bar = thin_bar()
        self.about_find = QWidget()
        heading = row(self.previous_button, self.headline, self.next_button)
        heading.setStretch(1, 1)
        verdicts = row(self.accept_button, self.reject_button)
        column(self.about_find, self.chip, heading, self.details, self.imagery_button, verdicts)
        others = row(self.undo_button, self.draw_button)
        column(self, self.title, self.about_find, others, self.prompt, 4, self._bar, self.progress)

    def show_tally(self, tally: Counter[str | None]) -> None:
        total = sum(tally.values())
        done = total - tally[None]
        self._bar.setValue(round(self._bar.maximum() * done / max(total, 1)))
        if not total:
            self.progress.say("There are no finds to review.")
            return
        state = f"{done:,} of {total:,} reviewed" if tally[None] else f"All {total:,} reviewed"
        self.progress.say(" · ".join(filter(None, (state, corrections(tally)))))

    def show_item(self, item: Item, position: int, total: int, names_source: bool) -> None:
        find = item.shown
        sureness = "" if find.score is None else f"{min(find.score, 0.99):.0%} sure"
        parts = (f"{position + 1:,} of {total:,}", item.word or sureness)
        self.headline.say(" · ".join(filter(None, parts)))
        size = "Too small to measure"
        if find.length_m and find.wingspan_m:
            size = f"{find.length_m:.0f} m long, {find.wingspan_m:.0f} m span"
        source = PureWindowsPath(find.source or "").name if names_source else ""
        self.details.say(" · ".join(filter(None, (size, find.acquired, source))))


def corrections(tally: Counter[str | None]) -> str:
    words = (ACCEPTED, REJECTED, ADDED)
    return ", ".join(f"{tally[word]:,} {word}" for word in words if tally[word])


def _button(text: str, tip: str, role: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tip)
    button.setProperty("role", role)
    return button


def _arrow(direction: Qt.ArrowType, tip: str) -> QToolButton:
    button = QToolButton()
    button.setArrowType(direction)
    button.setAutoRaise(True)
    button.setToolTip(tip)
    return button
