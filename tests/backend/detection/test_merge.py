import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from planesight.backend.detection.finds import Finds
from planesight.backend.detection.merge import distinct_aircraft, distinct_places
from torchvision.ops import nms

seeded = settings(max_examples=30, derandomize=True, deadline=None)


def finds(*rows):
    """From rows of score, x, y, size and heading."""
    score, x, y, size, heading = np.array(rows, float).reshape(-1, 5).T
    boxes = np.column_stack([x - size / 2, y - size / 2, x + size / 2, y + size / 2])
    return Finds(score, boxes, np.column_stack([x, y, size, size, heading]))


def crowd(rng):
    rows = rng.uniform((0, 0, 0, 15, 0), (1, 200, 200, 60, 360), (60, 5))
    rows[:, 0] = rows[:, 0].round(1)
    return rows


@seeded
@given(seed=st.integers(0, 10_000))
def test_merging_does_not_depend_on_the_order_of_tiles(seed):
    rng = np.random.default_rng(seed)
    rows = crowd(rng)
    one, other = (distinct_aircraft(finds(*each)) for each in (rows, rng.permutation(rows)))
    assert np.array_equal(one.boxes_px, other.boxes_px)


@seeded
@given(seed=st.integers(0, 10_000))
def test_upright_suppression_is_torchvisions(seed):
    rng = np.random.default_rng(seed)
    scores, boxes = rng.random(60), finds(*crowd(rng)).boxes_px
    kept = nms(torch.tensor(boxes), torch.tensor(scores), 0.4).numpy()
    assert np.array_equal(
        distinct_places(np.column_stack([scores, boxes]), 0.4)[:, 1:], boxes[kept]
    )


def test_aircraft_parked_with_their_wings_interleaved_stay_apart():
    row = finds((0.9, 100, 100, 20, 0), (0.9, 111, 104, 20, 180), (0.9, 122, 100, 20, 0))
    assert len(distinct_aircraft(row)) == 3


def test_a_tailplane_does_not_beat_its_aircraft():
    merged = distinct_aircraft(finds((0.99, 100, 128, 26, 0), (0.96, 100, 100, 90, 0)))
    assert merged.scores.tolist() == [0.96]


def test_nothing_merges_to_nothing():
    assert len(distinct_aircraft(finds())) == len(distinct_places(np.empty((0, 5)), 0.5)) == 0
