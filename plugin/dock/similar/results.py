"""A search's answer: the query, its hits, and what to do with the chosen one."""

from __future__ import annotations

from collections.abc import Collection
from html import escape
from typing import Any

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QSize, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QToolButton, QWidget

from ....backend.protocol import PlaneSightError
from ..widgets import Label, column
from . import on_map
from .hit_list import HitList, pixmap_of


class Results(QWidget):
    judged = pyqtSignal(int, bool)
    """The user wants more (True) or less like this tile."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._outline = on_map.Outline(canvas, "white")
        self.query_picture = QLabel()
        self.query_picture.setToolTip("What was searched for")
        self.title, self.caption = Label(role="heading"), Label(role="quiet")
        self.reset_button = QToolButton()
        self.reset_button.setText("Reset")
        self.reset_button.setToolTip("Forgets More and Less like this")
        self.list = HitList()
        self.more_button = QPushButton("More like this")
        self.less_button = QPushButton("Less like this")
        self.load_button = QPushButton("Load")
        self.error = Label(role="error")

        head, words, judging = QHBoxLayout(), QWidget(), QHBoxLayout()
        column(words, self.title, self.caption).setSpacing(0)
        head.addWidget(self.query_picture)
        head.addWidget(words, 1, Qt.AlignmentFlag.AlignVCenter)
        head.addWidget(self.reset_button)
        for button in (self.more_button, self.less_button, self.load_button):
            button.setMinimumWidth(1)
            judging.addWidget(button, len(button.text()) + 3)
        judging.setSpacing(4)
        column(self, head, self.list, self.error, judging).setStretch(1, 1)
        self.hide()

        self.list.currentRowChanged.connect(self._visit)
        self.list.itemClicked.connect(self._visit)  # also brings the map back to the current one
        self.list.itemDoubleClicked.connect(self._show_source)
        self.load_button.clicked.connect(self._show_source)
        self.more_button.clicked.connect(lambda: self._judge(True))
        self.less_button.clicked.connect(lambda: self._judge(False))

    def show_search(
        self, summary: dict[str, Any], caption: str, liked: Collection[int], is_refined: bool
    ) -> None:
        side, smooth = 3 * self.fontMetrics().height(), Qt.TransformationMode.SmoothTransformation
        query, keep = pixmap_of(summary["query_thumbnail"]), Qt.AspectRatioMode.KeepAspectRatio
        self.query_picture.setPixmap(query.scaled(QSize(side, side), keep, smooth))
        count = summary["count"]
        self.title.say(f"{count or 'No'} similar place{'' if count == 1 else 's'}")
        self.caption.say(caption)
        self.reset_button.setVisible(is_refined)
        self.list.show_hits(summary["previews"], liked)
        self._visit()
        self.show()

    def clear(self) -> None:
        self.list.show_hits(())
        self.hide()

    def _visit(self) -> None:
        hit = self.list.current_hit
        self.error.say("")
        self.more_button.setEnabled(hit is not None)
        self.less_button.setEnabled(hit is not None)
        self.load_button.setEnabled(hit is not None and not on_map.is_showing(hit))
        self._outline.clear()
        if hit is not None:
            self.load_button.setText("Show" if on_map.layer_of(hit) else "Load")
            self.load_button.setToolTip(f"<p>Puts {escape(hit['source'])} on top of the map</p>")
            on_map.zoom_to(self._canvas, hit)
            self._outline.show(*on_map.footprint(hit))

    def _show_source(self) -> None:
        hit = self.list.current_hit
        if hit is None or on_map.is_showing(hit):
            return
        try:
            on_map.show_source(hit)
        except PlaneSightError as error:
            self.error.say(str(error))
        else:
            self._visit()

    def _judge(self, is_liked: bool) -> None:
        if hit := self.list.current_hit:
            self.judged.emit(hit["tile"], is_liked)
