"""First use: builds the backend, or takes a Python that the user already has."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFileDialog, QPushButton, QWidget

from ..setup import environment
from ..setup.installer import Installer, try_backend
from ..setup.steps import System
from ..tasks import Feedback, Run
from .run_button import RunButton
from .widgets import Label, column


class SetupPage(QWidget):
    finished = pyqtSignal()
    """The backend works, or the user has gone back to the one that did."""

    def __init__(self) -> None:
        super().__init__()
        self.runner = RunButton("Set up")
        self.reason = Label(role="note")
        self.offline_button = QPushButton("Set up from a folder of wheels…")
        self.python_button = QPushButton("Use an existing Python…")
        self.back_button = QPushButton("Back")
        self._other_ways = QWidget()
        column(
            self._other_ways,
            Label("Offline, or already have PyTorch?", "quiet"),
            self.offline_button,
            self.python_button,
            self.back_button,
        )
        column(
            self,
            Label("One step first", "figure"),
            self.reason,
            Label(_what_it_downloads(System())),
            Label(f"They go in {environment.environment_folder().parent}", "quiet"),
            6,
            Label("Detection then runs on this computer. Your imagery is sent nowhere."),
            6,
            self.runner,
            18,
            self._other_ways,
            margin_px=10,
        ).addStretch(1)
        self.runner.button.clicked.connect(lambda: self._install(None))
        self.offline_button.clicked.connect(self._install_offline)
        self.python_button.clicked.connect(self._use_existing_python)
        self.back_button.clicked.connect(self.finished)

    def _install(self, wheels: Path | None) -> None:
        self._new_run().start_function(
            "Setting up PlaneSight", lambda feedback: Installer(feedback, wheels).run()
        )

    def _install_offline(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder of wheels"):
            self._install(Path(folder))

    def _use_existing_python(self) -> None:
        # A virtual environment's interpreter is a link, and its target lacks the packages.
        chosen, _ = QFileDialog.getOpenFileName(
            self, "Python interpreter", options=QFileDialog.Option.DontResolveSymlinks
        )

        def try_and_keep(feedback: Feedback) -> None:
            feedback.setProgressText("Trying the detector")
            try_backend(Path(chosen), feedback)
            environment.choose_python(Path(chosen))

        if chosen:
            self._new_run().start_function("Trying a Python for PlaneSight", try_and_keep)

    def _new_run(self) -> Run:
        run = self.runner.new_run()
        self._other_ways.setEnabled(False)
        run.ended.connect(lambda: self._other_ways.setEnabled(True))
        run.succeeded.connect(self.finished)
        return run


def _what_it_downloads(system: System) -> str:
    python = "Python, " if system.downloads_python() else ""
    return (
        f"Set up downloads {python}PyTorch, OpenVINO, rasterio and a few smaller libraries: about "
        f"{system.download_gb():g} GB, and twice that on disk. QGIS itself is not changed."
    )
