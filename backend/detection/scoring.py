"""From the network's own score to the chance that a find is an aircraft."""

from dataclasses import astuple, replace

import numpy as np

from ..models.manifest import Calibration
from ..models.views import Floats
from .boxes import centres_of, pairs_within, sizes_of
from .finds import Finds

SMALL_PX = 32
COMPANY_REACH_PX = 192
"""No further than is read round an area or a part, so that a score does not depend on either."""
SURE_COMPANY = (0.6, 0.95)
"""A neighbour that scores the first is no company yet, and one that scores the second is."""


def calibrated(finds: Finds, calibration: Calibration) -> Finds:
    """Distinct finds with the network's own scores, scored as chances and sorted by them."""
    scores = chance(evidence(finds.scores, finds.boxes_px) @ astuple(calibration))
    return replace(finds, scores=scores)[np.argsort(-scores, kind="stable")]


def evidence(scores: Floats, boxes_px: Floats) -> Floats:
    """What each of a `Calibration`'s numbers multiplies, a row for each find."""
    logits = 2 * np.arctanh((2 * scores - 1).clip(-1 + 1e-9, 1 - 1e-9))
    halvings = np.log2(SMALL_PX / sizes_of(boxes_px)).clip(min=0)
    centres, sure = centres_of(boxes_px), np.flatnonzero(scores > SURE_COMPANY[0])
    near, find = pairs_within(np.full(len(sure), COMPANY_REACH_PX), centres[sure], centres)
    others, best_neighbour = find != sure[near], np.zeros(len(scores))
    np.maximum.at(best_neighbour, find[others], scores[sure[near[others]]])
    loneliness = np.interp(best_neighbour, SURE_COMPANY, (1, 0))
    return np.column_stack([logits, np.ones(len(scores)), -halvings, -loneliness])


def chance(logits: Floats) -> Floats:
    """The logistic function, in a form that cannot overflow."""
    chances: Floats = (1 + np.tanh(logits / 2)) / 2
    return chances
