"""Fitting a detector's scores to how often its finds are right."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from ..detection.scoring import chance, evidence
from ..labels.image import LabelledImage
from ..models.manifest import Calibration
from .matching import Pairing

NEWTON_STEPS = 30
PRIOR_WEIGHT = 1.0
"""Draws the fit towards changing nothing, which keeps it finite when no find is wrong."""


def fit_calibration(images: Sequence[LabelledImage], pairings: Sequence[Pairing]) -> Calibration:
    """A logistic regression on the finds that an uncalibrated model made in these images."""
    tables, verdicts = [], []
    for image, pairing in zip(images, pairings, strict=True):
        finds = [*(find for find, _ in pairing.hits), *pairing.false_finds]
        boxes_px = np.reshape([find.box_px / image.plan.grid.shrink for find in finds], (-1, 4))
        tables.append(evidence(np.array([find.score for find in finds]), boxes_px))
        verdicts.append(np.arange(len(finds)) < len(pairing.hits))
    terms, right = np.concatenate(tables), np.concatenate(verdicts)
    unchanged = np.array(astuple(Calibration()))
    weights = np.zeros_like(unchanged)
    for _ in range(NEWTON_STEPS):
        chances = chance(terms @ weights)
        gradient = terms.T @ (chances - right) + PRIOR_WEIGHT * (weights - unchanged)
        curvature = (terms.T * chances * (1 - chances)) @ terms + PRIOR_WEIGHT * np.eye(
            len(weights)
        )
        weights -= np.linalg.solve(curvature, gradient)
    return Calibration(*weights.round(3).tolist())
