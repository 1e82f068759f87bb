"""A model on a device, and its sweep over a scene."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..engines.choice import wants_full_precision
from ..models.config import CHIP_PX, GLANCE_PX, PAPER_TILE_PX, WINDOW_PX
from ..models.manifest import SHIPPED_DETECTOR, read_manifest
from ..models.views import Floats
from ..protocol import Progress, no_progress
from .close_look import as_finds
from .engine import open_engine
from .finds import Finds
from .lanes import Lanes
from .merge import distinct_aircraft, distinct_places
from .neighbours import FAINT_SCORE, look_along_rows
from .places import (
    NO_PLACES,
    SAME_LEAD_OVERLAP,
    promising,
    scouted,
    sifted,
    surveyed,
    surveyed_from_afar,
)
from .scoring import calibrated
from .swaths import Canvas, Swath, swaths

WINDOW_MARGIN_PX = 256
"""Room round a swath's core for the window on an 80 m airliner at 0.5 m."""
SURVEY_THRESHOLD = 0.05
PAPER_OVERLAP = 0.5
LEAST_OWN_SCORE = 0.01


class Detector:
    """Finds aircraft in a scene's pixels."""

    def __init__(self, model: Path, device: str, full_precision: bool) -> None:
        self.manifest = manifest = read_manifest(model)
        self.name, self.threshold = manifest.name, manifest.threshold
        self.engine, self.why_not_gpu = open_engine(model, manifest.config, device, full_precision)
        self.device = self.engine.description
        self._threads = ThreadPoolExecutor(self.engine.lanes)

    def warm_up(self) -> None:
        """Run each network once in each lane, so that the first scene pays for no set-up."""

        def run(_: int) -> None:
            window = np.zeros((WINDOW_PX, WINDOW_PX, 3), np.uint8)
            if self.manifest.config.looks_closely:
                self.engine.scan(window)
                self.engine.sift(window[None, :CHIP_PX, :CHIP_PX])
                self.engine.look(window[None, :GLANCE_PX, :GLANCE_PX])
                self.engine.look(window[None])
            else:
                self.engine.survey(window)

        list(self._threads.map(run, range(self.engine.lanes)))

    def find(
        self,
        scene: Canvas,
        threshold: float,
        exhaustive: bool = False,
        progress: Progress = no_progress,
    ) -> Finds:
        """The aircraft that score at least `threshold`."""
        finds = self._sweep(scene, threshold, exhaustive, progress)
        finds = finds[finds.scores >= threshold]
        boxes = finds.boxes_px.clip(0, (scene.width, scene.height) * 2)
        inside = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
        return Finds(finds.scores, boxes, finds.poses)[inside]

    def _sweep(
        self, scene: Canvas, threshold: float, exhaustive: bool, progress: Progress
    ) -> Finds:
        if not self.manifest.config.looks_closely:
            survey = partial(surveyed, threshold=threshold)
            places = self._over_swaths(scene, PAPER_TILE_PX // 2, survey, progress)
            places = distinct_places(places, PAPER_OVERLAP)
            return Finds(places[:, 0], places[:, 1:], np.full((len(places), 5), np.nan))

        def examine(swath: Swath, lanes: Lanes) -> Floats:
            if exhaustive:
                ways = (surveyed, surveyed_from_afar)
                places = np.concatenate([way(swath, lanes, SURVEY_THRESHOLD) for way in ways])
                leads = NO_PLACES
            else:
                least = self.manifest.scout_threshold
                leads = scouted(swath, lanes, min(least, FAINT_SCORE))
                places = distinct_places(promising(leads, least), SAME_LEAD_OVERLAP)
                places = sifted(places, swath.pixels, lanes, self.manifest.sifter_threshold)
            return look_along_rows(swath.pixels, places, leads, lanes)

        margin_px = PAPER_TILE_PX // 2 if exhaustive else WINDOW_MARGIN_PX
        finds = as_finds(self._over_swaths(scene, margin_px, examine, progress))
        # Merging ahead of the threshold makes raising it afterwards the same as a new run.
        finds = distinct_aircraft(finds[finds.scores >= LEAST_OWN_SCORE])
        return calibrated(finds, self.manifest.calibration)

    def _over_swaths(
        self,
        scene: Canvas,
        margin_px: int,
        examine: Callable[[Swath, Lanes], Floats],
        progress: Progress,
    ) -> Floats:
        """Every swath's rows, with their points (a box, and a pose's centre) in the scene."""
        rows, done, shown = [], 0.0, 0.0

        def tick(stage_share: float) -> None:
            nonlocal shown
            shown = max(shown, done + share * stage_share * 0.8)
            progress(shown, "Looking for aircraft")

        with closing(swaths(scene, margin_px)) as stream:
            for swath in stream:
                share = swath.core_pixels / (scene.width * scene.height)
                tick(0)
                found = examine(swath, Lanes(self.engine, self._threads, tick))
                found[:, 1:7:2] += swath.columns.first
                found[:, 2:7:2] += swath.rows.first
                rows.append(found)
                done += share
        return np.concatenate(rows)


def load_detector(model: Path | None = None, device: str = "auto") -> Detector:
    """The shipped detector or another. The last two stay loaded, until their files change."""
    path = Path(model or SHIPPED_DETECTOR).absolute()
    changed_ns = path.stat().st_mtime_ns if path.exists() else 0
    return _loaded(path, changed_ns, device, wants_full_precision())


@lru_cache(maxsize=2)
def _loaded(path: Path, changed_ns: int, device: str, full_precision: bool) -> Detector:
    return Detector(path, device, full_precision)
