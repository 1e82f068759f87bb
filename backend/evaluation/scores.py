"""The figures that a pairing of finds and labels gives. A share of nothing is None."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..labels.shapes import is_square, pose_of
from .matching import Pairing

SMALL_PX, LARGE_PX = 70, 150
NOSE_TOLERANCE_DEG = 15
_CALIBRATION_EDGES = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 1.0)


@dataclass(frozen=True)
class Share:
    """So many out of so many."""

    part: int
    whole: int

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None


@dataclass(frozen=True)
class ScoreBand:
    """How often finds of about one score are right; in a calibrated detector, that score."""

    low: float
    high: float
    mean_score: float
    right: Share


@dataclass(frozen=True)
class PoseScores:
    """Heading and size, against oriented labels whose first edge crosses the nose."""

    nose_within_15_deg: Share
    """Of all such labels: a miss, or a find with no heading, counts against it."""
    measured: int
    """The finds behind the two errors. Labels drawn as squares give no size, and are left out."""
    median_length_error: float | None
    median_span_error: float | None


@dataclass(frozen=True)
class Scores:
    """Counts, precision, recall and F1 are at `threshold`; AP and the suggestion use all finds."""

    threshold: float
    megapixels: float
    hits: int
    misses: int
    false_finds: int
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None
    false_finds_per_100_mpx: float
    recall_by_size: dict[str, Share]
    suggested_threshold: float | None
    suggested_f1: float | None
    calibration: list[ScoreBand]
    poses: PoseScores | None


@dataclass(frozen=True)
class Curve:
    """Precision and recall at each distinct score, from the highest down."""

    thresholds: NDArray[np.float64]
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]


def score(pairing: Pairing, threshold: float, megapixels: float, nose_first: bool) -> Scores:
    """Every figure for a pairing, which should include finds well under the threshold."""
    kept = pairing.at(threshold)
    hits, misses, false_finds = len(kept.hits), len(kept.unfound), len(kept.false_finds)
    curve = precision_recall(pairing)
    suggested_threshold, suggested_f1 = _best_threshold(curve)
    return Scores(
        threshold=threshold,
        megapixels=megapixels,
        hits=hits,
        misses=misses,
        false_finds=false_finds,
        precision=Share(hits, hits + false_finds).value,
        recall=Share(hits, hits + misses).value,
        f1=2 * hits / (2 * hits + misses + false_finds) if hits + misses else None,
        average_precision=_area_under(curve) if hits + misses else None,
        false_finds_per_100_mpx=100 * false_finds / megapixels,
        recall_by_size={
            "small": recall_between(kept, 0, SMALL_PX),
            "medium": recall_between(kept, SMALL_PX, math.nextafter(LARGE_PX, math.inf)),
            "large": recall_between(kept, math.nextafter(LARGE_PX, math.inf), math.inf),
        },
        suggested_threshold=suggested_threshold,
        suggested_f1=suggested_f1,
        calibration=_calibration(pairing),
        poses=_poses(kept) if nose_first else None,
    )


def precision_recall(pairing: Pairing) -> Curve:
    """The curve that lowering the threshold traces."""
    scores, right = _ranked(pairing)
    last_of_tie = np.flatnonzero(np.diff(scores, append=-1))
    hits = right.cumsum()[last_of_tie]
    labels = max(len(pairing.hits) + len(pairing.unfound), 1)
    return Curve(scores[last_of_tie], hits / (last_of_tie + 1), hits / labels)


def recall_between(pairing: Pairing, from_px: float, under_px: float) -> Share:
    """Recall of the labels whose box has the area of a square with a side in this range."""
    labels = [label for _, label in pairing.hits] + pairing.unfound
    sides_px = [math.sqrt(np.prod(label.box_px[1] - label.box_px[0])) for label in labels]
    inside = [from_px <= side_px < under_px for side_px in sides_px]
    return Share(sum(inside[: len(pairing.hits)]), sum(inside))


def _ranked(pairing: Pairing) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    finds = [find for find, _ in pairing.hits] + pairing.false_finds
    scores = np.array([find.score for find in finds], dtype=np.float64)
    order = np.argsort(-scores)
    return scores[order], order < len(pairing.hits)


def _area_under(curve: Curve) -> float:
    """All-point AP, as in Pascal VOC since 2010."""
    best_from_here = np.maximum.accumulate(curve.precision[::-1])[::-1]
    return float(best_from_here @ np.diff(curve.recall, prepend=0))


def _best_threshold(curve: Curve) -> tuple[float | None, float | None]:
    """The hundredth with the best F1 (the middle one, where several tie), and that F1."""
    candidates = np.arange(1, 100) / 100
    rows = np.searchsorted(-curve.thresholds, -candidates, side="right")
    harmonic = 2 * curve.precision * curve.recall / (curve.precision + curve.recall).clip(1e-12)
    f1 = np.concatenate([[0], harmonic])[rows]
    if not f1.any():
        return None, None
    best = candidates[f1 == f1.max()]
    return float(best[len(best) // 2]), float(f1.max())


def _calibration(pairing: Pairing) -> list[ScoreBand]:
    scores, right = _ranked(pairing)
    bands = []
    for low, high in pairwise(_CALIBRATION_EDGES):
        if (inside := (scores >= low) & ((scores < high) | (high == 1))).any():
            share = Share(int(right[inside].sum()), int(inside.sum()))
            bands.append(ScoreBand(low, high, float(scores[inside].mean()), share))
    return bands


def _poses(pairing: Pairing) -> PoseScores:
    labels = [label for _, label in pairing.hits] + pairing.unfound
    on_the_nose, errors = 0, []
    for find, label in pairing.hits:
        if find.corners_px is None or label.corners_px is None:
            continue
        found_deg, found_px = pose_of(find.corners_px)
        true_deg, true_px = pose_of(label.corners_px)
        on_the_nose += abs((found_deg - true_deg + 180) % 360 - 180) <= NOSE_TOLERANCE_DEG
        if not is_square(label.corners_px):
            errors.append(np.abs(found_px / true_px - 1))
    length_error, span_error = np.median(errors, axis=0).tolist() if errors else (None, None)
    oriented = sum(label.corners_px is not None for label in labels)
    return PoseScores(Share(on_the_nose, oriented), len(errors), length_error, span_error)
