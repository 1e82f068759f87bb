"""Small pieces that give the panel one look, in light and dark themes alike."""

from __future__ import annotations

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

STYLE_SHEET = """
QPushButton[role="primary"] {
    background: #1668b8; color: white; border: none; border-radius: 5px;
    padding: 0.6em; font-weight: bold;
}
QPushButton[role="primary"]:hover, QPushButton[role="primary"]:focus { background: #1c7ad4; }
QPushButton[role="primary"]:pressed { background: #115293; }
QPushButton[role="primary"]:disabled { background: rgba(128, 128, 128, 70); color: gray; }
QPushButton[role="accept"], QPushButton[role="reject"] {
    color: white; border: none; border-radius: 5px; padding: 0.6em; font-weight: bold;
}
QPushButton[role="accept"] { background: #23813a; }
QPushButton[role="accept"]:hover { background: #2b9746; }
QPushButton[role="reject"] { background: #c23434; }
QPushButton[role="reject"]:hover { background: #d94141; }
QToolButton[role="choice"] {
    border: 1px solid rgba(128, 128, 128, 110); border-radius: 4px; padding: 0.35em 0.2em;
}
QToolButton[role="choice"]:hover, QToolButton[role="choice"]:focus { border-color: #1c7ad4; }
QToolButton[role="choice"]:checked { background: rgba(28, 122, 212, 50); border-color: #1c7ad4; }
QFrame[role="card"] {
    background: palette(base); border: 1px solid rgba(128, 128, 128, 80); border-radius: 6px;
}
QLabel[role="heading"], QLabel[role="figure"] { font-weight: bold; }
QLabel[role="note"], QLabel[role="error"] { border-radius: 4px; padding: 0.5em; }
QLabel[role="note"] { background: rgba(240, 180, 0, 50); }
QLabel[role="error"] { background: rgba(220, 50, 40, 50); }
QProgressBar { border: none; border-radius: 3px; background: rgba(128, 128, 128, 60); }
QProgressBar::chunk { border-radius: 3px; background: #1c7ad4; }
"""
_FONT_SCALES = {"figure": 1.7, "quiet": 0.9}


class Label(QLabel):
    """Wraps, and never takes its text for markup: it may hold the user's file names."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setProperty("role", role)
        # A long path must not widen the panel.
        policy = self.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        self.setSizePolicy(policy)
        if role in _FONT_SCALES:
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * _FONT_SCALES[role])
            self.setFont(font)
        if role == "quiet":
            red, green, blue, _ = self.palette().windowText().color().getRgb()
            self.setStyleSheet(f"color: rgba({red}, {green}, {blue}, 165)")
        self.setText(text)
        if not text:
            self.hide()

    def say(self, text: str) -> None:
        """Shows the text, or takes no room if there is none."""
        self.setText(text)
        self.setVisible(bool(text))


def primary_button(text: str) -> QPushButton:
    """The one thing to press on a page."""
    button = QPushButton(text)
    button.setProperty("role", "primary")
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    return button


def choice_button(text: str, icon_name: str, tip: str) -> QToolButton:
    """One of a row, with one of QGIS's icons, of which the chosen one stays down."""
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setIcon(QgsApplication.getThemeIcon(icon_name))
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
    button.setCheckable(True)
    button.setProperty("role", "choice")
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return button


def thin_bar() -> QProgressBar:
    """From 0 to 1000, with no text."""
    bar = QProgressBar()
    bar.setRange(0, 1000)
    bar.setTextVisible(False)
    bar.setFixedHeight(6)
    return bar


def row(*widgets: QWidget) -> QHBoxLayout:
    """Side by side. Buttons shrink rather than widen the panel."""
    layout = QHBoxLayout()
    for widget in widgets:
        if isinstance(widget, QPushButton):
            widget.setMinimumWidth(1)
        layout.addWidget(widget)
    return layout


def column(parent: QWidget, *parts: QWidget | QLayout | int, margin_px: int = 0) -> QVBoxLayout:
    """Lays parts out from top to bottom. A number is a gap of that many pixels."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(margin_px, margin_px, margin_px, margin_px)
    layout.setSpacing(6)
    for part in parts:
        if isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
