"""The count, the confidence slider, and what to do next."""

from __future__ import annotations

import math
from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QFileDialog,
    QFrame,
    QLabel,
    QMessageBox,
    QPushButton,
    QSlider,
)

from ...backend.protocol import PlaneSightError
from ...backend.verdict_rules import REJECTED, VERDICTS_LAYER
from ..layer_tree import show_verdicts
from ..results import Result
from ..review.review import Review
from ..tasks import Run
from ..worker_client import WORKER
from .next_steps import NextSteps
from .review_panel import corrections
from .widgets import Label, column, row


class ResultCard(QFrame):
    table_requested = pyqtSignal(object)
    review_opened = pyqtSignal(object)
    """With the current result's `Review`, or None."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.current: Result | None = None
        self.review: Review | None = None
        self._canvas = canvas
        self.count = Label(role="figure")
        self.caption = Label(role="quiet")
        self.reviewed = Label(role="quiet")
        self.error = Label(role="error")
        self.next_steps = NextSteps()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setToolTip("Hides the finds that the detector is less sure of")
        self._percent = QLabel()
        self.zoom_button = QPushButton("Zoom to")
        self.table_button = QPushButton("Table")
        self.save_button = QPushButton("Save…")
        self.save_button.setToolTip(
            "Writes the aircraft now showing, and your verdicts, to a GeoPackage"
        )

        confidence = row(QLabel("Confidence"), self.slider, self._percent)
        actions = row(self.zoom_button, self.table_button, self.save_button)
        words = self.count, self.caption, self.reviewed
        column(self, *words, 2, confidence, 2, actions, self.next_steps, self.error, margin_px=10)
        self.hide()

        self.slider.valueChanged.connect(self._filter)
        self.zoom_button.clicked.connect(self._zoom)
        self.table_button.clicked.connect(self._open_table)
        self.save_button.clicked.connect(self._save)
        QgsProject.instance().layersWillBeRemoved["QStringList"].connect(self._forget_if_removed)

    def show_result(self, result: Result) -> None:
        if self.current is None or self.current.aircraft is not result.aircraft:
            self._open(result)

    def _open(self, result: Result | None) -> None:
        if self.review is not None:
            self.review_opened.emit(None)
            sip.delete(self.review)  # which closes its files, and stops it watching the layer
        self.current = self.next_steps.current = result
        self.review = None
        self.setVisible(result is not None)
        if result is None:
            return
        self.caption.say(result.caption)
        self.error.say("")
        try:
            self.review = Review(result, self)
        except PlaneSightError as error:
            self.error.say(str(error))
        else:
            self.review.changed.connect(self._refresh)
            self.review.failed.connect(self.error.say)
            self.review_opened.emit(self.review)
        self._refresh()

    def _refresh(self) -> None:
        if (result := self.current) is None:
            return
        count = result.aircraft.featureCount()
        if self.review:
            tally = self.review.tally()
            count = sum(tally.values()) - tally[REJECTED]
            self.reviewed.say(corrections(tally))
            if len(files := self.review.store.files) == 1:
                show_verdicts(result, files[0])
        self.count.say(f"{count:,} aircraft" if count else "No aircraft")
        self._percent.setText(f"≥ {result.threshold:.0%}")
        self.slider.blockSignals(True)
        self.slider.setRange(math.ceil(round(100 * result.lowest_threshold, 6)), 99)
        self.slider.setValue(round(100 * result.threshold))
        self.slider.blockSignals(False)
        self.slider.setEnabled(result.can_filter)
        # QGIS can't change the file of a layer that is being edited.
        self.save_button.setEnabled(not result.aircraft.isEditable())
        self.zoom_button.setEnabled(count > 0)

    def _filter(self, percent: int) -> None:
        if self.current:
            self.current.set_threshold(percent / 100)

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
            # Verdicts are merged afterwards, since the file may have some of its own.
            names = [name for name in result.write_draft(draft) if name != VERDICTS_LAYER]
        except PlaneSightError as error:
            folder.cleanup()
            self.error.say(str(error))
            return
        arguments = {"draft": draft, "out": path, "names": names, "overwrite": overwrite}
        layer_id = result.aircraft.id()

        def tidy() -> None:
            folder.cleanup()
            self.setEnabled(True)

        def adopt(notes: list[str] | None) -> None:
            if saved := Result.of(QgsProject.instance().mapLayer(layer_id)):
                self._open(None)
                try:
                    saved.read_from(path)
                except PlaneSightError as error:
                    notes = [str(error)]
                self._open(Result(saved.aircraft))
                self.error.say("\n".join(notes or ()))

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
            self._open(None)
