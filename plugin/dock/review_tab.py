"""Step through a result's finds, the doubtful ones first, and say which are aircraft."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain

from qgis.core import QgsCoordinateTransform, QgsGeometry, QgsProject, QgsRasterLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import QAbstractButton, QWidget

from ...backend.protocol import PlaneSightError
from ...backend.verdict_rules import ACCEPTED, REJECTED
from ..review.draw_tool import DrawTool
from ..review.outlines import measured, outlined
from ..review.review import Item, Review
from ..review.spotlight import Spotlight
from ..style import VERDICT_COLOURS, YELLOW
from .keys import Keys
from .review_panel import ReviewPanel
from .widgets import Label, column

NO_RESULT = "Detect aircraft first, or select a layer of aircraft in the Layers panel."


class ReviewTab(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.review: Review | None = None
        self.position = 0
        self.panel = panel = ReviewPanel()
        self.error = Label(role="error")
        self._hint = Label(NO_RESULT, "quiet")
        self._canvas, self._spotlight, self._tool = canvas, Spotlight(canvas), DrawTool(canvas)
        layout = column(self, self._hint, panel, self.error, margin_px=10)
        layout.setStretchFactor(panel, 100)
        layout.addStretch(1)
        panel.hide()
        self._refresher = QTimer(self)  # so that a verdict and the step after it draw only once
        self._refresher.setSingleShot(True)
        self._refresher.timeout.connect(self.refresh)

        key = Qt.Key
        actions: dict[int, tuple[QAbstractButton, Callable[[Review], None]]] = {
            key.Key_A: (panel.accept_button, lambda review: self._decide(review, ACCEPTED)),
            key.Key_R: (panel.reject_button, lambda review: self._decide(review, REJECTED)),
            key.Key_Z: (panel.undo_button, self._undo),
            key.Key_Left: (panel.previous_button, lambda _: self._go(self.position - 1)),
            key.Key_Right: (panel.next_button, lambda _: self._go(self.position + 1)),
            key.Key_D: (panel.draw_button, lambda _: self._toggle_drawing()),
        }
        for button, action in actions.values():
            button.clicked.connect(lambda _, action=action: self._attempt(action))
        Keys(self, canvas, {pressed: button for pressed, (button, _) in actions.items()})
        QgsProject.instance().layersWillBeRemoved["QStringList"].connect(self._let_go_of_layers)
        panel.imagery_button.clicked.connect(self._add_imagery)
        self._tool.prompted.connect(self._show_prompt)
        self._tool.drawn.connect(lambda shape: self._attempt(lambda r: self._add(r, shape)))

    @property
    def item(self) -> Item | None:
        items = self.review.items if self.review else []
        return items[self.position] if self.position < len(items) else None

    def show_review(self, review: Review | None) -> None:
        self.leave_canvas()
        self.review, self.position = review, 0
        self._hint.setVisible(review is None)
        self.panel.setVisible(review is not None)
        self.error.say("")
        if review:
            review.changed.connect(self._refresher.start)
        if review and self.isVisible():
            self._go_to_unreviewed(review)

    def leave_canvas(self) -> None:
        self._tool.loan.give_back()
        self.panel.chip.clear()
        self._spotlight.leave()

    def showEvent(self, event: QShowEvent | None) -> None:
        self.setFocus()
        if self.review:
            self.position = 0  # The slider may have let in finds that are more doubtful.
            self._go_to_unreviewed(self.review)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.leave_canvas()

    def refresh(self) -> None:
        """Shows the find at the position, without moving the map."""
        self._refresher.stop()
        if (review := self.review) is None or not self.isVisible():
            return
        panel, total = self.panel, len(review.items)
        self.position = min(self.position, max(total - 1, 0))
        panel.title.say(review.result.title)
        panel.show_tally(review.tally())
        panel.undo_button.setEnabled(review.can_undo)
        panel.about_find.setVisible(total > 0)
        if item := self.item:
            crs, raster = review.result.aircraft.crs(), self._spotlight.raster(item.find.source)
            colour = VERDICT_COLOURS.get(item.word or "", YELLOW)
            panel.show_item(item, self.position, total, names_source=len(review.scenes) > 1)
            panel.chip.show_find(raster, outlined(item.shown, crs).geometry, crs, colour)
            panel.imagery_button.setVisible(raster is not None and raster.project() is None)
            self._spotlight.light(review.result, raster)

    def _let_go_of_layers(self) -> None:
        self.panel.chip.clear()
        self._refresher.start()

    def _attempt(self, action: Callable[[Review], None]) -> None:
        self.error.say("")
        try:
            if self.review:
                action(self.review)
        except PlaneSightError as error:
            self.error.say(str(error))

    def _go(self, position: int) -> None:
        self.position = position % max(len(self.review.items), 1) if self.review else 0
        self.refresh()
        if self.review and (item := self.item):
            result = self.review.result
            self._spotlight.centre(result, outlined(item.shown, result.aircraft.crs()).geometry)

    def _go_to_unreviewed(self, review: Review) -> None:
        order = chain(range(self.position, len(review.items)), range(self.position))
        self._go(next((n for n in order if review.items[n].verdict is None), self.position))

    def _decide(self, review: Review, word: str) -> None:
        if item := self.item:
            review.decide(item, word)
            self._go_to_unreviewed(review)

    def _undo(self, review: Review) -> None:
        if (position := review.position_of(review.undo())) is not None:
            self._go(position)

    def _toggle_drawing(self) -> None:
        loan = self._tool.loan
        (loan.give_back if loan.is_in_use else loan.take)()

    def _show_prompt(self, prompt: str) -> None:
        self.panel.prompt.say(prompt)
        self.panel.draw_button.setChecked(bool(prompt))

    def _add(self, review: Review, shape: QgsGeometry) -> None:
        crs, map_crs = review.result.aircraft.crs(), self._canvas.mapSettings().destinationCrs()
        shape.transform(QgsCoordinateTransform(map_crs, crs, QgsProject.instance()))
        scenes = [scene for scene in review.scenes if scene.covers(shape)]
        if len(scenes) > 1 and (item := self.item):
            scenes = [scene for scene in scenes if scene.source == item.find.source]
        if not scenes:
            raise PlaneSightError("That lies outside the ground that was searched.")
        drawn = measured(shape, scenes[0], crs)
        review.add(drawn)
        self.position = review.position_of(drawn) or 0
        self.refresh()

    def _add_imagery(self) -> None:
        if (item := self.item) and (raster := self._spotlight.raster(item.find.source)):
            project = QgsProject.instance()
            layer = project.addMapLayer(QgsRasterLayer(raster.source(), raster.name()), False)
            project.layerTreeRoot().addLayer(layer)
            self.refresh()
