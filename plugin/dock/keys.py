"""Single keys that work in a tab, and on the map while that tab shows."""

from __future__ import annotations

from qgis.gui import QgsMapCanvas, QgsMapTool
from qgis.PyQt.QtCore import QEvent, QObject, Qt
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QAbstractButton, QWidget

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right)


class Keys(QObject):
    """Each key presses a button. A QShortcut would clash with QGIS's own single letters."""

    def __init__(
        self, tab: QWidget, canvas: QgsMapCanvas, buttons: dict[int, QAbstractButton]
    ) -> None:
        super().__init__(tab)
        self._tab, self._canvas, self._buttons = tab, canvas, buttons
        tab.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for button in buttons.values():
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tab.installEventFilter(self)
        canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(event, QKeyEvent) or not self._is_ours(watched, event):
            return False
        # A key that is held down must not pass verdicts on finds that nobody has seen.
        is_meant = event.key() in _ARROWS or not event.isAutoRepeat()
        if event.type() == QEvent.Type.KeyPress and is_meant:
            self._buttons[event.key()].click()
        event.accept()
        return True

    def _is_ours(self, watched: QObject | None, event: QKeyEvent) -> bool:
        is_plain = event.modifiers() in (
            Qt.KeyboardModifier.NoModifier,
            Qt.KeyboardModifier.KeypadModifier,
        )
        if not (is_plain and event.key() in self._buttons and self._tab.isVisible()):
            return False
        tool = self._canvas.mapTool()
        is_digitising = tool is not None and tool.flags() & QgsMapTool.Flag.EditTool
        return watched is self._tab or not (is_digitising or event.key() in _ARROWS)
