import numpy as np
from planesight.backend.detection import neighbours
from planesight.backend.models.views import BOX, LOGIT, SURENESS


def lead(score, x, size=20):
    return [score, x - size / 2, 100 - size / 2, x + size / 2, 100 + size / 2]


def test_faint_leads_are_followed_along_a_row_and_nowhere_else(monkeypatch):
    def all_are_aircraft(pixels, boxes, lanes, hopeless_logit):
        answers = np.zeros((len(boxes), SURENESS + 1))
        answers[:, LOGIT], answers[:, BOX] = 3, boxes
        return answers

    monkeypatch.setattr(neighbours, "look_closely", all_are_aircraft)
    row = [lead(0.9, 100), lead(0.2, 150), lead(0.2, 200)]
    same_spot, other_size, far_off = lead(0.2, 103), lead(0.2, 60, size=40), lead(0.2, 400)
    leads = np.array([*row, same_spot, other_size, far_off])
    answers = neighbours.look_along_rows(None, leads[:1], leads, None)
    assert answers[:, BOX].tolist() == [each[1:] for each in row]
