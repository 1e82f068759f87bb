"""Running a detector over labelled images, by the steps that `detect` takes for each raster."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import shapely

from ..detection.detector import Detector
from ..detection.georeference import georeference, within_search
from ..detection.search import Tracker
from ..imagery.scene import Scene
from ..labels.image import LabelledImage
from ..labels.shapes import envelope
from ..protocol import Progress, no_progress
from .matching import Find, Pairing, pair, pooled
from .scores import Scores, score

LOWEST_SCORE = 0.02
"""Finds are taken down to here, so that the curve and AP do not depend on the threshold."""


@dataclass(frozen=True)
class Trial:
    """Each image's finds paired with its labels."""

    pairings: list[Pairing]
    megapixels: float
    threshold: float

    def scores(self, nose_first: bool = False) -> Scores:
        return score(pooled(self.pairings), self.threshold, self.megapixels, nose_first)


def run_trial(
    images: Sequence[LabelledImage],
    detector: Detector,
    *,
    threshold: float | None = None,
    exhaustive: bool = False,
    progress: Progress = no_progress,
) -> Trial:
    """An image that can't be read in full stops the trial: its aircraft would count as missed."""
    threshold = detector.threshold if threshold is None else threshold
    tracker = Tracker(lambda done, _: progress(done, "Scoring"), [image.plan for image in images])
    pairings, searched_px = [], 0.0
    for image in images:
        tracker.start(image.plan)
        with closing(Scene(image.plan, tracker.repeat)) as scene:
            finds = detector.find(scene, min(threshold, LOWEST_SCORE), exhaustive, tracker.report)
        if scene.failure:
            raise image.plan.source.error(f"part of it can't be read ({scene.failure})")
        if (searched := scene.searched()).is_empty:
            raise image.plan.source.error("no valid pixels to search, only nodata")
        searched_px += searched.area

        finds = within_search(finds, scene)
        upright, oriented = (
            image.plan.placement.from_map(
                shapely.get_coordinates(georeference(finds, scene, geometry).geometries)
            ).reshape(-1, 5, 2)[:, :4]
            for geometry in ("box", "oriented")
        )
        features = [
            Find(float(chance), envelope(box), None if np.isnan(pose[0]) else corners)
            for chance, pose, box, corners in zip(
                finds.scores, finds.poses, upright, oriented, strict=True
            )
        ]
        pairings.append(pair(features, image.aircraft))
    return Trial(pairings, searched_px / 1e6, threshold)
