import numpy as np
import pytest
from planesight.backend.detection import neighbours
from planesight.backend.detection.boxes import centres_of, sizes_of
from planesight.backend.models.views import BOX


@pytest.fixture(autouse=True)
def every_lead_is_an_aircraft_that_faces_north(monkeypatch):
    def look_closely(pixels, boxes, lanes, hopeless_logit):
        ones, sizes = np.ones(len(boxes)), sizes_of(boxes)
        return np.column_stack([3 * ones, boxes, centres_of(boxes), sizes, sizes, 0 * ones, ones])

    monkeypatch.setattr(neighbours, "look_closely", look_closely)
    monkeypatch.setattr(neighbours, "sifted", lambda leads, *_: leads)


def lead(score, x, y=100, size=20):
    return [score, x - size / 2, y - size / 2, x + size / 2, y + size / 2]


def judged(places, leads):
    answers = neighbours.look_along_rows(None, np.array(places), np.array(leads), None)
    return answers[:, BOX].tolist()


def test_faint_leads_are_followed_along_a_row_and_nowhere_else():
    row = [lead(0.9, 100), lead(0.2, 150), lead(0.2, 200)]
    same_spot, other_size, far_off = lead(0.2, 103), lead(0.2, 60, size=40), lead(0.2, 400)
    assert judged(row[:1], [*row, same_spot, other_size, far_off]) == [each[1:] for each in row]


def test_an_airliners_tail_costs_no_look_but_an_aircraft_behind_its_wing_gets_one():
    airliner, tail, behind_wing = lead(0.9, 100, size=120), lead(0.4, 100, 150), lead(0.4, 145, 145)
    places = [airliner, tail, behind_wing]
    assert judged(places, places) == [airliner[1:], behind_wing[1:]]
