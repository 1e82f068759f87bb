"""The panel's frame: the set-up page or the tabs, above the device and the model's terms."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsMapLayer
from qgis.gui import QgsDockWidget, QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFrame, QScrollArea, QStackedWidget, QTabWidget, QWidget

from ...backend.protocol import PlaneSightError
from ..processing.detect_aircraft import TERMS
from ..setup.environment import NotSetUp, backend_python
from ..tasks import Run
from ..worker_client import WORKER
from .detect_tab import DetectTab
from .review_tab import ReviewTab
from .setup_page import SetupPage
from .similar_tab import SimilarTab
from .widgets import STYLE_SHEET, Label, column


class Dock(QgsDockWidget):
    table_requested = pyqtSignal(object)
    """The user wants the attribute table of this layer."""
    dialog_requested = pyqtSignal(str, dict)
    """The user wants this algorithm's dialog, with these parameters."""

    def __init__(self, canvas: QgsMapCanvas, parent: QWidget | None = None) -> None:
        super().__init__("PlaneSight", parent)
        self.setObjectName("PlaneSightDock")
        self.action = self.toggleViewAction()
        self.detect_tab = DetectTab(canvas)
        self.review_tab = ReviewTab(canvas)
        self.similar_tab = SimilarTab(canvas)
        self.setup_page = SetupPage()
        self.device = Label(role="quiet")
        self._warming: Run | None = None

        self.tabs = QTabWidget()
        self.tabs.setDocumentMode(True)
        self.tabs.addTab(_scrolling(self.detect_tab), "Detect")
        self.tabs.addTab(_scrolling(self.review_tab), "Review")
        self.tabs.addTab(self.similar_tab, "Similar")
        self._setup = _scrolling(self.setup_page)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.tabs)
        self._pages.addWidget(self._setup)
        footer, body = QWidget(), QWidget()
        column(footer, self.device, Label(TERMS, "quiet"), margin_px=10)
        column(body, self._pages, footer).setStretch(0, 1)
        body.setStyleSheet(STYLE_SHEET)
        body.setMinimumWidth(44 * self.fontMetrics().averageCharWidth())
        self.setWidget(body)

        self.opened.connect(self.refresh)
        self.setup_page.finished.connect(self.refresh)
        self.detect_tab.options.detector_changed.connect(self.refresh)
        self.detect_tab.options.backend_button.clicked.connect(lambda: self._show_setup("", True))
        self.detect_tab.result.table_requested.connect(self.table_requested)
        self.detect_tab.result.next_steps.requested.connect(self.dialog_requested)
        self.detect_tab.result.review_opened.connect(self.review_tab.show_review)

    def follow(self, layer: QgsMapLayer | None) -> None:
        """Told when the active layer changes."""
        self.detect_tab.follow(layer)
        self.similar_tab.follow(layer)

    def refresh(self) -> None:
        """Shows the page that fits, and warms the worker so that the first click is quick."""
        if self.setup_page.runner.is_busy:
            return
        try:
            backend_python()
        except PlaneSightError as error:
            self._show_setup("" if isinstance(error, NotSetUp) else str(error), False)
        else:
            self._pages.setCurrentWidget(self.tabs)
            self._warm_up()

    def shut_down(self) -> None:
        """Stops every job, and takes everything of ours off the map."""
        self.blockSignals(True)
        runs = self.findChildren(Run)
        for run in runs:
            run.cancel()
        WORKER.stop()  # so that no job has to be waited for
        for run in runs:
            run.shut_down()
        self.detect_tab.area.leave_canvas()
        self.review_tab.show_review(None)
        self.similar_tab.leave_canvas()

    def _show_setup(self, reason: str, can_go_back: bool) -> None:
        self.setup_page.reason.say(reason)
        self.setup_page.back_button.setVisible(can_go_back)
        self._pages.setCurrentWidget(self._setup)
        self.device.say("")

    def _warm_up(self) -> None:
        if self._warming is not None:
            self._warming.blockSignals(True)  # its answer is about the options as they were
        detector = self.detect_tab.options.detector()
        self.device.say("Preparing the detector…")
        run = self._warming = Run(self)
        run.succeeded.connect(self._show_device)
        run.failed.connect(self.device.say)
        run.start_function(
            "Preparing PlaneSight",
            lambda feedback: WORKER.run("warm_up", detector, is_cancelled=feedback.isCanceled),
            hidden=True,
        )

    def _show_device(self, detector: dict[str, Any]) -> None:
        reason = f": {detector['why_not_gpu']}" if detector["why_not_gpu"] else ""
        self.device.say(f"Runs on {detector['device']}{reason}.")


def _scrolling(page: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(page)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    return area
