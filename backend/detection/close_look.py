"""MS-DenseNet's verdict on each place, from a window scaled to the aircraft's size."""

from functools import partial

import numpy as np

from ..models.config import AIRCRAFT_IN_GLANCE_PX, AIRCRAFT_IN_WINDOW_PX, GLANCE_PX, WINDOW_PX
from ..models.views import (
    BOX,
    HEADING,
    LOGIT,
    POSE,
    SURENESS,
    Floats,
    Pixels,
    View,
    consensus,
    in_picture,
)
from .boxes import centres_of, sizes_of
from .engine import Engine
from .finds import Finds
from .lanes import Lanes
from .merge import distinct_places
from .scoring import chance

TURNS = ((0.0, False), (90.0, True), (180.0, False), (270.0, True))
"""Each further look turns the window, so that it makes different mistakes."""
CERTAIN_LOGIT = 2.5
CERTAIN_SURENESS = 0.7
LEAST_MEASURED_PX = 12
SAME_ANSWER_OVERLAP = 0.75
LEAST_REMEASURED_PX = 48
LEAST_SURENESS = 0.3
NO_ANSWERS = np.empty((0, SURENESS + 1))


def look_closely(pixels: Pixels, boxes: Floats, lanes: Lanes, hopeless_logit: float) -> Floats:
    """The answers to boxes. Where a glance leaves doubt, wider looks are taken and averaged."""
    if not len(boxes):
        return NO_ANSWERS
    look, a_call = partial(_look, pixels, lanes.engine), lanes.engine.windows_a_call
    glance = partial(look, GLANCE_PX, AIRCRAFT_IN_GLANCE_PX, TURNS[0])
    answers = lanes.map_rows(glance, boxes, a_call[GLANCE_PX])
    looks = np.full((len(TURNS), *answers.shape), np.nan)
    rows = np.arange(len(boxes))
    for number, turn in enumerate(TURNS):
        rows = rows[_is_open(boxes, answers[rows]) & (answers[rows, LOGIT] > hopeless_logit)]
        if not len(rows):
            break
        boxes = answers[rows, BOX]
        wider = partial(look, WINDOW_PX, AIRCRAFT_IN_WINDOW_PX, turn)
        looks[number, rows] = lanes.map_rows(wider, boxes, a_call[WINDOW_PX])
        answers[rows] = consensus(looks[:, rows])

    answers = distinct_places(answers, SAME_ANSWER_OVERLAP)
    is_large = sizes_of(answers[:, BOX]) >= LEAST_REMEASURED_PX
    if (rows := np.flatnonzero(is_large & (answers[:, LOGIT] > 0))).size:
        remeasure = partial(_nose_up, pixels, lanes.engine)
        answers[rows, POSE] = lanes.map_rows(remeasure, answers[rows, POSE], a_call[GLANCE_PX])
    return answers


def _nose_up(pixels: Pixels, engine: Engine, poses: Floats) -> Floats:
    """Poses measured again with the nose up, so that they hold however the imagery is turned."""
    views = [
        View(pose[:2], AIRCRAFT_IN_GLANCE_PX / pose[2:4].max(), -np.degrees(pose[4]))
        for pose in poses
    ]
    again = _answers(pixels, engine, views, GLANCE_PX)
    agrees = (again[:, LOGIT] > 0) & (np.cos(again[:, HEADING] - poses[:, 4]) > 0.9)
    return np.where(agrees[:, None], again[:, POSE], poses)


def _look(
    pixels: Pixels,
    engine: Engine,
    side_px: int,
    shown_px: int,
    turn: tuple[float, bool],
    boxes: Floats,
) -> Floats:
    return _answers(pixels, engine, [View.of_box(box, *turn, shown_px) for box in boxes], side_px)


def _answers(pixels: Pixels, engine: Engine, views: list[View], side_px: int) -> Floats:
    windows = np.array([view.cut(pixels, side_px) for view in views])
    return in_picture(engine.look(windows), views, side_px)


def _is_open(framed: Floats, answers: Floats) -> np.typing.NDArray[np.bool_]:
    """Whether each answer is doubtful, or came from a badly framed window."""
    unsure = (answers[:, LOGIT] < CERTAIN_LOGIT) | (answers[:, SURENESS] < CERTAIN_SURENESS)
    return unsure | _moved(framed, answers[:, BOX])


def _moved(before: Floats, after: Floats) -> np.typing.NDArray[np.bool_]:
    size = sizes_of(before)
    shift = np.abs(centres_of(after - before)).max(axis=1)
    moved: np.typing.NDArray[np.bool_] = (shift > 0.15 * size) | (
        np.abs(np.log(sizes_of(after) / size)) > 0.22
    )
    return moved


def as_finds(answers: Floats) -> Finds:
    """Answers with the network's own scores, and without a pose where it cannot be told."""
    boxes, poses = answers[:, BOX], answers[:, POSE].copy()
    poses[:, 4] = np.degrees(poses[:, 4]) % 360
    poses[(sizes_of(boxes) < LEAST_MEASURED_PX) | (answers[:, SURENESS] < LEAST_SURENESS)] = np.nan
    return Finds(chance(answers[:, LOGIT]), boxes, poses)
