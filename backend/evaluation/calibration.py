"""Fitting a detector's scores to how often its finds are right."""

from collections.abc import Sequence

import numpy as np

from ..detection.close_look import smallness
from ..detection.places import chance
from ..labels.image import LabelledImage
from ..models.manifest import Calibration
from .matching import Pairing

NEWTON_STEPS = 30
PRIOR_WEIGHT = 1.0
"""Draws the fit towards changing nothing, which keeps it finite when no find is wrong."""


def fit_calibration(images: Sequence[LabelledImage], pairings: Sequence[Pairing]) -> Calibration:
    """A logistic regression on the finds that an uncalibrated model made in these images."""
    rows = []
    for image, pairing in zip(images, pairings, strict=True):
        finds = [*(find for find, _ in pairing.hits), *pairing.false_finds]
        for number, find in enumerate(finds):
            (small,) = smallness((find.box_px / image.plan.grid.shrink).reshape(1, 4))
            logit = 2 * np.arctanh(min(2 * find.score - 1, 1 - 1e-9))
            rows.append((logit, 1, -small, number < len(pairing.hits)))
    terms, right = np.array(rows)[:, :3], np.array(rows)[:, 3]
    unchanged = np.array([1.0, 0, 0])
    weights = np.zeros(3)
    for _ in range(NEWTON_STEPS):
        chances = chance(terms @ weights)
        gradient = terms.T @ (chances - right) + PRIOR_WEIGHT * (weights - unchanged)
        curvature = (terms.T * chances * (1 - chances)) @ terms + PRIOR_WEIGHT * np.eye(3)
        weights -= np.linalg.solve(curvature, gradient)
    return Calibration(*weights.round(3).tolist())
