"""Aircraft stand in rows of their kind, so beside a small one a faint lead is worth a look."""

import numpy as np
import shapely

from ..models.views import BOX, LOGIT, Floats, Pixels
from .close_look import look_closely, sizes_of
from .lanes import Lanes
from .merge import distinct_places
from .places import LARGE_LEAD_PX

FAINT_SCORE = 0.12
"""The scout's least for such a lead. It need not pass the sifter."""
REACH = 3.0
"""In aircraft sizes, from centre to centre."""
MOST_SIZE_RATIO = 1.6
SAME_SPOT = 0.45
"""In sizes too: a lead this near to a place that was judged is that place."""
SAME_PLACE_OVERLAP = 0.35
ROUNDS = 4
HOPELESS_LOGIT, HOPELESS_BESIDE_AIRCRAFT = -1.0, -2.5
"""A place that scores under this is not looked at again."""


def look_along_rows(pixels: Pixels, places: Floats, leads: Floats, lanes: Lanes) -> Floats:
    """Answers for the places, then for the `leads` beside each aircraft that those turn up."""
    answers, leads = [], leads[sizes_of(leads[:, 1:]) < LARGE_LEAD_PX]
    for hopeless_logit in (HOPELESS_LOGIT, *[HOPELESS_BESIDE_AIRCRAFT] * ROUNDS):
        boxes = distinct_places(places, SAME_PLACE_OVERLAP)[:, 1:]
        answers.append(latest := look_closely(pixels, boxes, lanes, hopeless_logit))
        aircraft = latest[latest[:, LOGIT] > 0, BOX]
        if not len(aircraft):
            break
        leads = leads[~_near(leads[:, 1:], aircraft, SAME_SPOT)]
        leads = leads[~_near(leads[:, 1:], boxes, SAME_SPOT / 2)]
        places = leads[_near(leads[:, 1:], aircraft, REACH)]
    return np.concatenate(answers)


def _near(boxes: Floats, others: Floats, reach: float) -> np.typing.NDArray[np.bool_]:
    """Which boxes lie within `reach` of one of the others that is about their size."""
    centres, other_centres = (
        shapely.points((each[:, :2] + each[:, 2:]) / 2) for each in (boxes, others)
    )
    sizes = sizes_of(others)
    other, box = shapely.STRtree(centres).query(other_centres, "dwithin", reach * sizes)
    alike = np.abs(np.log(sizes_of(boxes)[box] / sizes[other])) < np.log(MOST_SIZE_RATIO)
    return np.isin(np.arange(len(boxes)), box[alike])
