"""Helps a script that the QGIS desktop runs with `--code` to act as a user would."""

import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

from desktop import REPORT_MARK
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QEventLoop, Qt, QTimer
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QDockWidget, QTextEdit, QToolBar
from qgis.utils import iface, plugins


def drive(session: Callable[[Any], None]) -> None:
    """Calls `session` with the open dock once QGIS is up, then quits as File > Exit does."""

    def fail(_: object, error: BaseException, __: object) -> None:
        """QGIS would only show the error, and carry on."""
        traceback.print_exception(error, file=sys.__stderr__)
        os._exit(1)

    def run() -> None:
        sys.excepthook = fail
        dock = plugins["planesight"].dock
        dock.setUserVisible(True)
        session(dock)
        QgsProject.instance().clear()  # or QGIS asks whether to save it
        iface.actionExit().trigger()

    QTimer.singleShot(0, run)


def tidy_window(dock: Any) -> None:
    """A laptop's screen, with only the map, the Layers panel and the dock."""
    window = iface.mainWindow()
    window.resize(1440, 860)
    for panel in window.findChildren(QDockWidget):
        panel.setVisible(panel is dock or panel.objectName() == "Layers")
    for bar in window.findChildren(QToolBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
        bar.setVisible(bar.objectName() in ("mFileToolBar", "mMapNavToolBar", "mPluginToolBar"))
    window.resizeDocks([window.findChild(QDockWidget, "Layers")], [290], Qt.Orientation.Horizontal)


def wait_until(condition: Callable[[], object], timeout_s: float = 1500) -> None:
    """Keeps QGIS running meanwhile."""
    loop, timer, deadline_s = QEventLoop(), QTimer(), time.monotonic() + timeout_s
    timer.timeout.connect(loop.quit)
    timer.start(2)
    while not condition():
        if time.monotonic() > deadline_s:
            raise TimeoutError(condition)
        loop.exec()


def wait_for_map() -> None:
    """Until the canvas has drawn what it was last asked to."""
    canvas = iface.mapCanvas()
    settled_s = time.monotonic() + 0.3
    wait_until(lambda: time.monotonic() > settled_s and not canvas.isDrawing())


def detect(dock: Any) -> None:
    """Presses the button, and waits for the result."""
    runner = dock.detect_tab.runner
    runner.button.click()
    wait_until(lambda: not runner.is_busy)
    if runner.error.text():
        raise RuntimeError(runner.error.text())


def run_next_step(dock: Any, name: str) -> Any:
    """Opens Count, Compare or Report from the dock, presses Run, and returns the results."""
    dock.detect_tab.result.next_steps.buttons[name].click()
    dialog, outcomes = plugins["planesight"].dialog, []
    dialog.algorithmFinished.connect(lambda *outcome: outcomes.append(outcome))
    dialog.runButton().click()
    wait_until(lambda: outcomes)
    succeeded, results = outcomes[0]
    if not succeeded:
        raise RuntimeError(dialog.findChild(QTextEdit, "txtLog").toPlainText())
    dialog.close()
    return results


def press(widget: Any, key: str) -> None:
    """A key by its name in Qt: "A", "Right"."""
    event = QKeyEvent(
        QEvent.Type.KeyPress, getattr(Qt.Key, f"Key_{key}"), Qt.KeyboardModifier.NoModifier
    )
    QCoreApplication.sendEvent(widget, event)


def report(value: object) -> None:
    """Hands a JSON value to `run_desktop`."""
    print(REPORT_MARK + json.dumps(value), file=sys.__stdout__, flush=True)
