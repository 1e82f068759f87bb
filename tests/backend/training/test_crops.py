import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from planesight.backend.drawing.aircraft import random_aircraft
from planesight.backend.drawing.figure import mirrored, turned
from planesight.backend.drawing.paint import Light, paint, place
from planesight.backend.models.views import BOX, POSE, View, in_picture
from planesight.backend.training.crops import Sheet, cut
from planesight.backend.training.geometry import BOX_SLACK, fit_to_corners, outline_pose
from planesight.backend.training.paper import SIDES_PX, PaperTiles, paper_rate
from planesight.backend.training.pictures import Label, Picture

CENTRE, HEADING_DEG = (110.0, 90.0), 70.0


@pytest.fixture(scope="module")
def sheet():
    rng = np.random.default_rng(1)
    figure, picture = random_aircraft("airliner", rng), Image.new("RGB", (220, 180))
    gsd_m = figure.length_m / 60
    paint(picture, figure, CENTRE, HEADING_DEG, gsd_m, Light(shadow_depth=0), rng)
    outline = np.concatenate(place(figure, CENTRE, HEADING_DEG, gsd_m))
    pose = np.array([*CENTRE, 60, figure.span_m / gsd_m, np.radians(HEADING_DEG)])
    label = Label((*outline.min(axis=0), *outline.max(axis=0)), outline, pose=pose)
    return Sheet(Picture(np.asarray(picture), [label]))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(scale=st.floats(0.5, 1.2), turn_deg=st.floats(0, 360), mirror=st.booleans())
def test_a_box_stays_on_its_aircraft_however_the_crop_is_turned(sheet, scale, turn_deg, mirror):
    crop = cut(sheet, View(np.array([104.0, 95.0]), scale, turn_deg, mirror), 128)
    rows, columns = np.nonzero(crop.pixels.max(axis=2) > 20)
    low, high = crop.boxes[0].reshape(2, 2)
    seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    middle, reach = (low + high) / 2, (high - low) / 2 / BOX_SLACK
    assert seen == pytest.approx([*(middle - reach), *(middle + reach)], abs=3)


@pytest.mark.parametrize("turn_deg", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [False, True])
def test_an_answer_to_a_window_maps_back_to_the_picture(sheet, turn_deg, mirror):
    view = View(np.array([104.0, 95.0]), 0.8, turn_deg, mirror)
    crop = cut(sheet, view, 96)
    (answer,) = in_picture(np.array([[0, *crop.boxes[0], *crop.poses[0], 1]]), [view])
    assert answer[BOX] == pytest.approx(sheet.boxes[0])
    assert answer[POSE] == pytest.approx(sheet.poses[0])


def test_a_fragment_of_an_aircraft_counts_as_ground(sheet):
    assert len(cut(sheet, View(np.array([45.0, 90.0]), 1), 96).boxes) == 0


@pytest.mark.parametrize("heading_deg", [0, 35, 120, 200, 315])
def test_an_outline_gives_its_nose_length_and_span(heading_deg):
    half = [(0.5, -20), (2, -16), (2, -5), (18, 4), (18, 6), (2, 2), (2, 14), (7, 19), (0.5, 20)]
    *sizes, heading = outline_pose(turned(mirrored(half), heading_deg) + (100, 50))
    assert sizes == pytest.approx([100, 50, 40, 36], abs=1.5)
    assert (np.degrees(heading) - heading_deg + 180) % 360 == pytest.approx(180, abs=2)


def test_an_oriented_box_sets_the_size_unless_it_is_a_square():
    eastward = np.array([21.0, 14, 38, 33, np.pi / 2])
    corners = np.array([(0, 0), (0, 30), (40, 30), (40, 0)])
    assert fit_to_corners(eastward, corners) == pytest.approx([20, 15, 40, 30, np.pi / 2])
    assert fit_to_corners(eastward, corners.clip(0, 30)) == pytest.approx(eastward)


def test_the_papers_tiles_are_those_with_aircraft_at_its_five_sizes():
    picture = Picture(np.zeros((1000, 2800, 3), np.uint8), [Label((960, 100, 1000, 140))])
    tiles = PaperTiles([picture])
    assert [centre[0] - 512 for _, centre in tiles.tiles] == [0, 924]
    assert tiles.batch(np.random.default_rng(0), "cpu").images.shape[1] in SIDES_PX
    rates = [paper_rate(step / 70_000) for step in (39_999, 40_000, 59_999, 60_000)]
    assert rates == pytest.approx([2.5e-3, 2.5e-4, 2.5e-4, 2.5e-5])
