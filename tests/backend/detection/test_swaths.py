from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from planesight.backend.detection import swaths as module
from planesight.backend.detection.places import paper_tiles
from planesight.backend.detection.swaths import spans, swaths

from tests.backend.detection.canvas import ArrayCanvas

seeded = settings(max_examples=60, derandomize=True, deadline=None)


@seeded
@given(width=st.integers(1, 150), height=st.integers(1, 150), margin=st.sampled_from([4, 8]))
def test_swaths_cover_every_pixel_once_with_its_true_surroundings(width, height, margin):
    scene = ArrayCanvas(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))
    covered = np.zeros((height, width), int)
    with patch.multiple(module, SWATH_PIXELS=2000, WIDEST_PX=64, ROW_STEP_PX=8):
        for swath in swaths(scene, margin):
            rows, columns = swath.rows, swath.columns
            covered[rows.start : rows.stop, columns.start : columns.stop] += 1
            held = scene.pixels[rows.first : rows.last, columns.first : columns.last]
            assert np.array_equal(swath.pixels, held)
    assert (covered == 1).all()
    assert width > 64 or (scene.reads == 1).all()


@seeded
@given(length=st.integers(1, 12_000), step=st.sampled_from([1024, 1536, 4096]))
def test_the_papers_grid_runs_unbroken_across_swaths(length, step):
    starts = []
    for span in spans(length, step, 512):
        for start in paper_tiles(span):
            assert start >= 0 and min(span.first + start + 1024, length) <= span.last
            starts.append(span.first + start)
    assert starts == list(range(0, max(length - 100, 1), 924))
