"""Which gallery is searched, what it holds, and adding to it."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer, QgsSettings, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QInputDialog,
    QMenu,
    QPushButton,
    QToolButton,
    QWidget,
)

from ...processing.base import run_on_worker
from ...processing.gallery_base import GALLERY_FILTER
from ...style import style_searched
from ...tasks import Run
from ..widgets import Label, column
from .gallery_jobs import GalleryJobs
from .on_map import extent_on_map, rasters_in_project

RECENT_SETTING = "planesight/galleries"
_MOST_RECENT = 8


class GalleryBox(QWidget):
    changed = pyqtSignal()
    """Another gallery was chosen."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._sources: list[str] = []
        self._looking: Run | None = None
        self.choice = QComboBox()
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        for path in map(Path, QgsSettings().value(RECENT_SETTING, [], "QStringList")):
            self.choice.addItem(path.stem, str(path))
        if not self.choice.count():
            self.choice.addItem("No gallery yet", "")
        self.summary, self.jobs = Label(role="quiet"), GalleryJobs()
        self.add_button = QPushButton("Add")
        self.add_button.setToolTip("Add files, a folder or a layer to the gallery")
        self.add_menu, self.menu = QMenu(self), QMenu(self)
        self.add_button.setMenu(self.add_menu)
        self.menu.addAction("New gallery…", self._create)
        self.menu.addAction("Open a gallery…", self._open)
        self.menu.addSeparator()
        self._upkeep = [
            self.menu.addAction("Show its tiles on the map", self._show_tiles),
            self.menu.addAction("Refresh changed files", lambda: self.jobs.refresh(self.path)),
            self.menu.addAction("Remove imagery…", self._remove),
        ]
        more = QToolButton()
        more.setText("…")
        more.setToolTip("Create, open or look after a gallery")
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        row = QHBoxLayout()
        row.addWidget(self.choice, 1)
        row.addWidget(self.add_button)
        row.addWidget(more)
        column(self, row, self.summary, self.jobs)
        self.jobs.busy_changed.connect(self._show_busy)
        self.choice.activated.connect(self._use_chosen)
        self.add_menu.aboutToShow.connect(self._offer_imagery)
        self.menu.aboutToShow.connect(self._offer_upkeep)

    @property
    def path(self) -> Path | None:
        return Path(self.choice.currentData()) if self.choice.currentData() else None

    def use(self, path: Path, create: bool = False) -> None:
        """Makes a gallery the current one, and the first of the recent ones."""
        for stale in (str(path), ""):
            self.choice.removeItem(self.choice.findData(stale))
        self.choice.insertItem(0, path.stem, str(path))
        self.choice.removeItem(_MOST_RECENT)
        self.choice.setCurrentIndex(0)
        recent = [self.choice.itemData(at) for at in range(self.choice.count())]
        QgsSettings().setValue(RECENT_SETTING, recent)
        self.jobs.clear()
        self.changed.emit()
        self.look(create)

    def look(self, create: bool = False) -> None:
        """Shows what the gallery holds, and warms the search so that the first one is quick."""
        if self._looking is not None:
            self._looking.blockSignals(True)  # its answer is about the gallery as it was
        run = self._looking = Run(self)
        run.succeeded.connect(self._show_overview)
        run.failed.connect(self.summary.say)
        job = partial(run_on_worker, "gallery_overview", gallery=self.path, create=create)
        run.start_function("Opening the gallery", job, hidden=True)

    def add(self, **parameters: Any) -> None:
        """Runs Add to gallery, after asking where to keep a gallery if there is none."""
        if self.path is None:
            self._create()
        if self.path is not None:
            parameters["GALLERY"] = str(self.path)
            self.jobs.new_run().start_algorithm("planesight:addtogallery", parameters)

    def _use_chosen(self) -> None:
        if self.path is not None:
            self.use(self.path)

    def _show_overview(self, overview: dict[str, Any]) -> None:
        self._sources, tiles = overview["sources"], overview["tiles"]
        words = f"{_many(tiles, 'tile')} from {_many(len(self._sources), 'raster')}"
        words += "".join(f" · {n:,} {state}" for state, n in overview["not_ready"].items())
        self.summary.say(words if self._sources else "Add your own imagery, then search it.")
        if overview["download"]:
            self.jobs.notes.say(overview["download"])
        elif tiles:
            job = partial(run_on_worker, "warm_up_search", gallery=self.path)
            Run(self).start_function("Preparing the search", job, hidden=True)

    def _show_busy(self, is_busy: bool) -> None:
        self.add_button.setEnabled(not is_busy)
        if not is_busy:
            self.look()

    def _offer_imagery(self) -> None:
        self.add_menu.clear()
        self.add_menu.addAction("Files…", self._add_files)
        self.add_menu.addAction("A folder…", self._add_folder)
        self.add_menu.addSeparator()
        for layer in rasters_in_project():
            # A web layer has no size of its own, and most cover the world.
            words = layer.name() if layer.width() else f"{layer.name()}, in the current view"
            self.add_menu.addAction(words.replace("&", "&&"), partial(self._add_layer, layer))

    def _offer_upkeep(self) -> None:
        for action in filter(None, self._upkeep):
            action.setEnabled(bool(self._sources) and not self.jobs.runner.is_busy)

    def _add_layer(self, layer: QgsRasterLayer) -> None:
        view = None if layer.width() else extent_on_map(self._canvas, self._canvas.extent())
        self.add(INPUT=[layer.id()], EXTENT=view)

    def _add_files(self) -> None:
        if files := QFileDialog.getOpenFileNames(self, "Add to the gallery", self._home())[0]:
            self.add(INPUT=files)

    def _add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Add to the gallery", self._home()):
            self.add(FOLDER=folder)

    def _create(self) -> None:
        suggestion = str(Path(self._home(), "gallery.gpkg"))
        keep = QFileDialog.Option.DontConfirmOverwrite  # An existing gallery is opened instead.
        name, _ = QFileDialog.getSaveFileName(
            self, "Keep the new gallery in", suggestion, GALLERY_FILTER, options=keep
        )
        if name:
            self.use(Path(name if name.lower().endswith(".gpkg") else f"{name}.gpkg"), create=True)

    def _open(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open", self._home(), GALLERY_FILTER)[0]:
            self.use(Path(name))

    def _show_tiles(self) -> None:
        tiles = QgsVectorLayer(
            f"{self.path}|layername=tiles", f"Tiles of {self.choice.currentText()}"
        )
        if tiles.isValid():
            style_searched(tiles)
            QgsProject.instance().addMapLayer(tiles)

    def _remove(self) -> None:
        question = "Take this out of the gallery (the file itself stays):"
        source, is_sure = QInputDialog.getItem(self, "Remove", question, self._sources, 0, False)
        if is_sure:
            job = partial(run_on_worker, "remove_from_gallery", gallery=self.path, sources=[source])
            self.jobs.new_run().start_function("Removing from the gallery", job)

    def _home(self) -> str:
        return str(
            self.path.parent if self.path else QgsProject.instance().homePath() or Path.home()
        )


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
