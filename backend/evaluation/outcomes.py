"""The layer of hits, misses and false finds."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..labels.image import LabelledImage
from ..labels.shapes import corners_of
from ..outputs.layer import Layer
from ..outputs.reproject import in_crs, is_placed
from .trial import Trial

OUTCOMES_LAYER = "evaluation"


def shared_crs(images: Sequence[LabelledImage]) -> str | None:
    """The first image's CRS, if all of them can be shown in it."""
    first = images[0].plan.placement.crs_wkt
    for image in images:
        own = image.plan.placement.crs_wkt
        if own != first and not (is_placed(own) and is_placed(first)):
            raise image.plan.source.error(
                "it and the other images can't be shown on one map; evaluate it on its own"
            )
    return first


def outcomes_layer(images: Sequence[LabelledImage], trial: Trial) -> Layer:
    """A box for each find at the threshold, and for each label that was missed."""
    crs_wkt, shapes, rows = shared_crs(images), [], []
    for image, pairing in zip(images, trial.pairings, strict=True):
        kept, placement = pairing.at(trial.threshold), image.plan.placement
        outcomes = [
            *(("hit", find.score, find.box_px) for find, _ in kept.hits),
            *(("false find", find.score, find.box_px) for find in kept.false_finds),
            *(("miss", np.nan, label.box_px) for label in kept.unfound),
        ]
        corners_px = np.reshape([corners_of(box) for _, _, box in outcomes], (-1, 2))
        boxes = shapely.polygons(placement.to_map(corners_px).reshape(-1, 4, 2))
        shapes.append(in_crs(boxes, placement.crs_wkt, crs_wkt))
        rows += [(outcome, score, image.plan.source.label) for outcome, score, _ in outcomes]
    outcome, score, source = np.array(rows, dtype=object).reshape(-1, 3).T
    columns = {"outcome": outcome, "score": score.astype(float), "source": source}
    return Layer(OUTCOMES_LAYER, "Polygon", np.concatenate(shapes), columns, crs_wkt)
