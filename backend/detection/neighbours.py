"""Aircraft stand in rows of their kind, so beside a small one a faint lead is worth a look."""

import numpy as np

from ..models.views import BOX, LOGIT, POSE, Floats, Pixels
from .boxes import centres_of, pairs_within, sizes_of
from .close_look import NO_ANSWERS, look_closely
from .lanes import Lanes
from .merge import distinct_places
from .places import LARGE_LEAD_PX, NO_PLACES, SAME_LEAD_OVERLAP, sifted

FAINT_SCORE = 0.12
"""The scout's least for such a lead."""
FAINT_SIFTED_SCORE = 0.02
REACH = 3.0
"""In aircraft sizes, from centre to centre."""
MOST_SIZE_RATIO = 1.6
SAME_SPOT = 0.22
"""In sizes too: a lead this near to a place that was judged is that place."""
SAME_PLACE_OVERLAP = 0.5
LIKELY_SCORE, SURE_LOGIT = 0.7, 2.0
ROUNDS = 4
HOPELESS_LOGIT, HOPELESS_BESIDE_AIRCRAFT = -1.0, -2.5
"""A place that scores under this is not looked at again."""


def look_along_rows(pixels: Pixels, places: Floats, leads: Floats, lanes: Lanes) -> Floats:
    """Answers for the places, then for the `leads` beside each aircraft that those turn up."""
    leads = leads[sizes_of(leads[:, 1:]) < LARGE_LEAD_PX]
    # The likely places go first, since many of the others are only their wings and tails.
    is_likely = places[:, 0] >= LIKELY_SCORE
    places, waiting = places[is_likely], places[~is_likely]
    answers, judged = NO_ANSWERS, NO_PLACES[:, 1:]
    for hopeless_logit in (HOPELESS_LOGIT, HOPELESS_LOGIT, *[HOPELESS_BESIDE_AIRCRAFT] * ROUNDS):
        places = places[~_on_aircraft(places[:, 1:], answers)]
        places = places[~_near(places[:, 1:], judged, SAME_SPOT)]
        boxes = distinct_places(places, SAME_PLACE_OVERLAP)[:, 1:]
        answers = np.concatenate([answers, look_closely(pixels, boxes, lanes, hopeless_logit)])
        judged = np.concatenate([judged, boxes])

        is_small = sizes_of(answers[:, BOX]) < LARGE_LEAD_PX
        is_beside = _near(leads[:, 1:], answers[is_small & (answers[:, LOGIT] > 0), BOX], REACH)
        beside, leads = leads[is_beside], leads[~is_beside]
        beside = distinct_places(beside[~_on_aircraft(beside[:, 1:], answers)], SAME_LEAD_OVERLAP)
        places = np.concatenate([waiting, sifted(beside, pixels, lanes, FAINT_SIFTED_SCORE)])
        waiting = NO_PLACES
        if not len(places):
            break
    return answers


def _on_aircraft(boxes: Floats, answers: Floats) -> np.typing.NDArray[np.bool_]:
    """Which boxes are centred between the nose, wing tips and tail of a sure find, and fit it."""
    x, y, length, span, heading = answers[answers[:, LOGIT] > SURE_LOGIT, POSE].T
    centres, sizes = centres_of(boxes), np.maximum(length, span)
    find, box = pairs_within(sizes / 2, np.column_stack([x, y]), centres)
    offsets = (centres[box] @ (1, 1j) - (x + 1j * y)[find]) * np.exp(-1j * heading[find])
    is_inside = np.abs(offsets.real) / span[find] + np.abs(offsets.imag) / length[find] < 0.5
    is_part = sizes_of(boxes[box]) < 1.25 * sizes[find]
    return np.isin(np.arange(len(boxes)), box[is_inside & is_part])


def _near(boxes: Floats, others: Floats, reach: float) -> np.typing.NDArray[np.bool_]:
    """Which boxes lie within `reach` of one of the others that is about their size."""
    sizes = sizes_of(others)
    other, box = pairs_within(reach * sizes, centres_of(others), centres_of(boxes))
    alike = np.abs(np.log(sizes_of(boxes[box]) / sizes[other])) < np.log(MOST_SIZE_RATIO)
    return np.isin(np.arange(len(boxes)), box[alike])
