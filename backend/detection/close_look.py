"""MS-DenseNet's verdict on each place, from a window scaled to the aircraft's size."""

from functools import partial

import numpy as np

from ..models.manifest import Calibration
from ..models.views import BOX, LOGIT, SURENESS, Floats, Pixels, View, consensus, in_picture
from .engine import Engine
from .finds import Finds
from .lanes import Lanes
from .places import chance

TURNS = ((0.0, False), (90.0, True), (180.0, False), (270.0, True))
"""Each further look turns the window, so that it makes different mistakes."""
HOPELESS_LOGIT = -2.0
CERTAIN_LOGIT = 4.0
LEAST_MEASURED_PX = 12
LEAST_SURENESS = 0.3


def look_closely(pixels: Pixels, boxes: Floats, lanes: Lanes) -> Floats:
    """An answer for each box. A doubtful or badly framed one is looked at again, and averaged."""
    looks = np.full((len(TURNS), len(boxes), SURENESS + 1), np.nan)
    answers: Floats = looks[0]
    open_rows = np.arange(len(boxes))
    for number, turn in enumerate(TURNS):
        if not len(open_rows):
            break
        look = partial(_look, pixels, lanes.engine, turn)
        count = lanes.engine.windows_a_call
        looks[number, open_rows] = lanes.map_rows(look, boxes[open_rows], count)
        answers = consensus(looks)
        misframed = _moved(boxes, answers[:, BOX])
        unsure = (answers[:, LOGIT] < CERTAIN_LOGIT) | (answers[:, SURENESS] < 0.7) | misframed
        open_rows = open_rows[(unsure & (answers[:, LOGIT] > HOPELESS_LOGIT))[open_rows]]
        boxes = answers[:, BOX]
    return answers


def _look(pixels: Pixels, engine: Engine, turn: tuple[float, bool], boxes: Floats) -> Floats:
    views = [View.of_box(box, *turn) for box in boxes]
    return in_picture(engine.look(np.array([view.cut(pixels) for view in views])), views)


def _moved(before: Floats, after: Floats) -> np.typing.NDArray[np.bool_]:
    size = _sizes(before)
    shift = np.abs((after - before).reshape(-1, 2, 2).mean(axis=1)).max(axis=1)
    moved: np.typing.NDArray[np.bool_] = (shift > 0.15 * size) | (
        np.abs(np.log(_sizes(after) / size)) > 0.22
    )
    return moved


def _sizes(boxes: Floats) -> Floats:
    sizes: Floats = (boxes[:, 2:] - boxes[:, :2]).max(axis=1).clip(min=1)
    return sizes


def smallness(boxes: Floats) -> Floats:
    """How many times each box's size has been halved from 32 px."""
    return np.log2(32 / _sizes(boxes)).clip(min=0)


def as_finds(answers: Floats, calibration: Calibration) -> Finds:
    """Answers with calibrated scores, and without a pose where it cannot be told."""
    boxes = answers[:, BOX]
    logits = calibration.slope * answers[:, LOGIT] + calibration.bias
    poses = answers[:, 5:10].copy()
    poses[:, 4] = np.degrees(poses[:, 4]) % 360
    poses[(_sizes(boxes) < LEAST_MEASURED_PX) | (answers[:, SURENESS] < LEAST_SURENESS)] = np.nan
    return Finds(chance(logits - calibration.small_doubt * smallness(boxes)), boxes, poses)
