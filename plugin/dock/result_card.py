"""The count, the confidence slider, and what to do next."""

from __future__ import annotations

import math
from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QMessageBox,
    QPushButton,
    QSlider,
)

from ...backend.protocol import PlaneSightError
from ..results import Result
from ..tasks import Run
from ..worker_client import WORKER
from .widgets import Label, column


class ResultCard(QFrame):
    table_requested = pyqtSignal(object)

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.current: Result | None = None
        self._canvas = canvas
        self.count = Label(role="figure")
        self.caption = Label(role="quiet")
        self.error = Label(role="error")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setToolTip("Hides the finds that the detector is less sure of")
        self._percent = QLabel()
        self.zoom_button = QPushButton("Zoom to")
        self.table_button = QPushButton("Table")
        self.save_button = QPushButton("Save…")
        self.save_button.setToolTip("Writes the aircraft now showing to a GeoPackage")

        confidence, actions = QHBoxLayout(), QHBoxLayout()
        for widget in (QLabel("Confidence"), self.slider, self._percent):
            confidence.addWidget(widget)
        for button in (self.zoom_button, self.table_button, self.save_button):
            button.setMinimumWidth(1)
            actions.addWidget(button)
        column(self, self.count, self.caption, 2, confidence, 2, actions, self.error, margin_px=10)
        self.hide()

        self.slider.valueChanged.connect(self._filter)
        self.zoom_button.clicked.connect(self._zoom)
        self.table_button.clicked.connect(self._open_table)
        self.save_button.clicked.connect(self._save)
        QgsProject.instance().layersWillBeRemoved["QStringList"].connect(self._forget_if_removed)

    def show_result(self, result: Result) -> None:
        self.current = result
        for changed in (result.aircraft.editingStarted, result.aircraft.editingStopped):
            changed.connect(self._refresh)
        self.caption.say(result.caption)
        self.error.say("")
        self._refresh()
        self.show()

    def _refresh(self) -> None:
        if (result := self.current) is None:
            return
        count = result.aircraft.featureCount()
        self.count.say(f"{count:,} aircraft" if count else "No aircraft")
        self._percent.setText(f"≥ {result.threshold:.0%}")
        self.slider.blockSignals(True)
        self.slider.setRange(math.ceil(round(100 * result.lowest_threshold, 6)), 99)
        self.slider.setValue(round(100 * result.threshold))
        self.slider.blockSignals(False)
        # QGIS can neither filter a layer nor change its file while it is being edited.
        self.slider.setEnabled(not result.aircraft.isEditable())
        self.save_button.setEnabled(not result.aircraft.isEditable())
        self.zoom_button.setEnabled(count > 0)

    def _filter(self, percent: int) -> None:
        if self.current:
            self.current.set_threshold(percent / 100)
            self._refresh()

    def _zoom(self) -> None:
        if self.current:
            layer = self.current.aircraft
            self._canvas.zoomToFeatureIds(layer, layer.allFeatureIds())

    def _open_table(self) -> None:
        if self.current:
            self.table_requested.emit(self.current.aircraft)

    def _save(self) -> None:
        suggestion = Path(QgsProject.instance().homePath() or Path.home(), "aircraft.gpkg")
        chosen, _ = QFileDialog.getSaveFileName(
            self,
            "Save aircraft",
            str(suggestion),
            "GeoPackage (*.gpkg)",
            options=QFileDialog.Option.DontConfirmOverwrite,
        )
        if not chosen or self.current is None:
            return
        # Asked here and not by the dialog, which would not know of a suffix that is added.
        path = Path(chosen if chosen.lower().endswith(".gpkg") else f"{chosen}.gpkg")
        overwrite = path.exists()
        question = "That file exists. Replace its aircraft and searched layers, and keep the rest?"
        yes = QMessageBox.StandardButton.Yes
        if not overwrite or QMessageBox.question(self, "Save aircraft", question) == yes:
            self._write(self.current, path, overwrite)

    def _write(self, result: Result, path: Path, overwrite: bool) -> None:
        folder = TemporaryDirectory(prefix="planesight-")
        draft = Path(folder.name, "result.gpkg")
        try:
            names = result.write_draft(draft)
        except PlaneSightError as error:
            folder.cleanup()
            self.error.say(str(error))
            return
        arguments = {"draft": draft, "out": path, "names": names, "overwrite": overwrite}
        layer_id = result.aircraft.id()

        def tidy() -> None:
            folder.cleanup()
            self.setEnabled(True)

        def adopt() -> None:
            if saved := Result.of(QgsProject.instance().mapLayer(layer_id)):
                saved.read_from(path)
                self.show_result(saved)

        run = Run(self)
        run.ended.connect(tidy)
        run.failed.connect(self.error.say)
        run.succeeded.connect(adopt)
        self.setEnabled(False)
        run.start_function(
            "Saving aircraft",
            lambda feedback: WORKER.run("copy_layers", arguments, is_cancelled=feedback.isCanceled),
        )

    def _forget_if_removed(self, layer_ids: list[str]) -> None:
        if self.current and self.current.aircraft.id() in layer_ids:
            self.current = None
            self.hide()
