import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planesight.backend.detection.boxes import pairs_within, squares
from planesight.backend.detection.finds import Finds
from planesight.backend.detection.scoring import calibrated, chance
from planesight.backend.models.manifest import Calibration


def scores_by_x(calibration, *rows):
    """Rows of score, x and size."""
    scores, x, sizes = np.array(rows, float).T
    boxes = squares(np.column_stack([x, x * 0]), sizes)
    finds = calibrated(Finds(scores, boxes, np.full((len(rows), 5), np.nan)), calibration)
    assert (np.diff(finds.scores) <= 0).all()
    return finds.scores[np.argsort(finds.boxes_px[:, 0])]


def test_a_find_is_doubted_unless_a_sure_one_is_near():
    pair, two_doubtful = [(0.5, 0, 40), (0.99, 100, 40)], [(0.5, 1000, 40), (0.5, 1100, 40)]
    scores = scores_by_x(Calibration(lone_doubt=1), *pair, *two_doubtful)
    assert scores == pytest.approx(chance(np.array([0, np.log(99) - 1, -1, -1])))


def test_a_small_find_is_doubted_for_each_halving():
    scores = scores_by_x(Calibration(small_doubt=1), (0.5, 0, 8), (0.5, 99, 16), (0.5, 200, 64))
    assert scores == pytest.approx(chance(np.array([-2, -1, 0])))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(centre_count=st.integers(0, 20), point_count=st.integers(0, 40))
def test_pairs_within_reach_are_those_that_measuring_them_all_gives(centre_count, point_count):
    rng = np.random.default_rng(centre_count)
    centres, points = (
        rng.integers(30, size=(centre_count, 2)),
        rng.integers(30, size=(point_count, 2)),
    )
    reach = rng.integers(12, size=centre_count)
    is_near = np.linalg.norm(centres[:, None] - points, axis=2) < reach[:, None]
    pairs = np.transpose(pairs_within(reach, centres, points))
    assert sorted(pairs.tolist()) == np.argwhere(is_near).tolist()
