"""The detector's networks as OpenVINO graphs."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..engines.graphs import Graphs
from ..models.config import GLANCE_PX, WINDOW_PX
from ..models.views import Pixels
from .engine import Answers, Engine

_HERE = Path(__file__)
_DEFINITION = (_HERE, _HERE.with_name("export.py"), *sorted(_HERE.parents[1].glob("models/*.py")))


class OpenVinoEngine:
    """The `Engine` for CPUs."""

    windows_a_call = {GLANCE_PX: 4, WINDOW_PX: 2}
    chips_a_call = 32
    scout_tile_px = 512
    """Small enough for a tile's activations to stay in a core's own cache."""

    def __init__(self, model: Path, full_precision: bool) -> None:
        self._model, self._full_precision = model, full_precision
        self._graphs = Graphs([model, *_DEFINITION], self._export, full_precision)
        # The spare lane cuts windows while the others keep the cores busy.
        self.lanes, self.description = self._graphs.lanes + 1, self._graphs.description

    def scan(self, tile: Pixels) -> tuple[Answers, Pixels]:
        # In the graph, halving would take longer than the whole network.
        halved = cv2.resize(tile, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return self._graphs.run("scan", tile[None])[0][0], np.asarray(halved, np.uint8)

    def sift(self, chips: Pixels) -> Answers:
        return self._graphs.run_filled("sift", chips, self.chips_a_call)

    def look(self, windows: Pixels) -> Answers:
        side_px = windows.shape[1]
        return self._graphs.run_filled(f"look-{side_px}", windows, self.windows_a_call[side_px])

    def survey(self, tile: Pixels) -> Answers:
        return self._surveyor.survey(tile)

    @cached_property
    def _surveyor(self) -> Engine:
        from .torch_engine import TorchEngine

        return TorchEngine(self._model, "cpu", self._full_precision)

    def _export(self, folder: Path, int8: bool) -> None:
        from .export import export_graphs

        export_graphs(self._model, folder, self.chips_a_call, self.windows_a_call, int8)
