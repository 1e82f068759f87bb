"""What stands on the airfield: the terminal, hangars, fuel tanks, roads, vehicles and trees."""

from itertools import product

import numpy as np
import shapely
from shapely import LineString, Point, box

from ..drawing.figure import Colour
from .airside import ASPHALT, WHITE, YELLOW
from .canvas import Canvas, block

TERMINAL_V = 362
_ROOF = (204, 206, 208)
_GLASS = (84, 112, 134)
_CAR_PAINTS = ((232, 232, 230), (232, 232, 230), (176, 180, 186), (176, 180, 186), (36, 38, 44),
               (36, 38, 44), (92, 96, 104), (150, 40, 38), (46, 72, 126))  # fmt: skip


def draw_landside(canvas: Canvas) -> None:
    """Paint the buildings, and everything on the public's side of them."""
    _lay_roads(canvas)
    _fill_car_park(canvas, 150, 452, columns=92, rows=5)
    for u, v, columns in (28, 403, 40), (398, 403, 33), (590, 412, 30):
        _fill_car_park(canvas, u, v, columns, rows=1)
    _build_terminal(canvas)
    for u, width, paint in (584, 52, _ROOF), (646, 52, (150, 168, 182)), (716, 66, (188, 184, 172)):
        _build_hangar(canvas, u, width, paint)
    for u, v in product((470, 496), (466, 492)):
        canvas.fill(block(u, v, 26, 26), (160, 154, 140))
    for u, v in product((470, 496), (466, 492)):
        tank = Point(u, v).buffer(8.5)
        canvas.solid(tank, 10, (196, 198, 198))
        canvas.fill(tank.buffer(-0.7), (230, 230, 226))
        canvas.fill(tank.centroid.buffer(0.9), (150, 152, 154))
    _plant_trees(canvas)


def serve_stand(canvas: Canvas, u: float, nose_v: float, occupied: bool) -> None:
    """Paint a stand's boarding bridge, and the carts that wait beside it."""
    hinge, door = (u + 15, TERMINAL_V - 6), (u + (4.4 if occupied else 11), nose_v - 5)
    for ends in [(u + 15, TERMINAL_V), hinge], [hinge, door]:
        canvas.solid(LineString(ends).buffer(1.5, cap_style="square"), 5, (214, 216, 218))
    canvas.fill(Point(hinge).buffer(2.3), (170, 174, 178))
    for cart in range(canvas.rng.integers(2, 6)):
        paint = (WHITE, YELLOW, (70, 96, 150), (120, 124, 128))[canvas.rng.integers(4)]
        canvas.solid(block(u - 11 - 2.6 * cart, nose_v + 3, 3.4, 1.7), 1.6, paint)


def _lay_roads(canvas: Canvas) -> None:
    canvas.fill(box(10, 372, 500, 426), (166, 163, 156))
    canvas.fill(box(552, 352, 764, 400), (140, 140, 138))
    for u in (120, 420, 540):
        canvas.stroke(LineString([(u, 434), (u, 640)]), 8, ASPHALT)
    canvas.fill(box(-60, 426, 900, 441), (160, 158, 152))
    canvas.fill(box(-60, 427.5, 900, 439.5), ASPHALT)
    for u in range(-60, 900, 9):
        canvas.stroke(LineString([(u, 433.5), (u + 3, 433.5)]), 0.25, WHITE)
        if canvas.rng.random() < 0.3:
            _park_car(canvas, u, canvas.rng.choice((430.5, 436.5)), 90)


def _fill_car_park(canvas: Canvas, u: float, v: float, columns: int, rows: int) -> None:
    canvas.fill(box(u - 8, v - 8, u + 2.6 * columns + 8, v + 17 * rows + 2), (102, 103, 106))
    for column, row in product(range(columns), range(rows)):
        left, top = u + 2.6 * column, v + 17 * row
        canvas.stroke(LineString([(left, top), (left, top + 10)]), 0.25, WHITE, 0.55)
        for bay_v in top + 2.5, top + 7.5:
            if canvas.rng.random() < 0.82 - 0.13 * row:
                _park_car(canvas, left + 1.3, bay_v, 0)


def _park_car(canvas: Canvas, u: float, v: float, turn_deg: float) -> None:
    paint = _CAR_PAINTS[canvas.rng.integers(len(_CAR_PAINTS))]
    canvas.solid(block(u, v, 4.2, 1.6, turn_deg), 1.2, paint)
    canvas.fill(block(u, v, 2.5, 1.3, turn_deg), (34, 42, 52), 0.75)
    canvas.fill(block(u, v, 1.2, 1.3, turn_deg), paint)


def _build_terminal(canvas: Canvas) -> None:
    pier, hall = box(10, TERMINAL_V, 500, 384), box(150, 376, 380, 418)
    canvas.solid(pier, 11, (168, 171, 175))
    canvas.fill(pier.buffer(-0.9), (190, 193, 196))
    for u in range(16, 496, 12):
        canvas.stroke(LineString([(u, TERMINAL_V + 1), (u, 383)]), 0.25, (120, 124, 130), 0.5)
        canvas.fill(block(u + 6, 368, 2.2, 8), _GLASS)
        if canvas.rng.random() < 0.5:
            plant = block(u + 6, canvas.rng.uniform(375, 380), *canvas.rng.uniform(2, 5, 2))
            canvas.solid(plant, 2, canvas.shade(_ROOF, 0.1))
    canvas.solid(hall, 8, _ROOF)
    for u, step in product(range(150, 380, 23), range(10)):
        vault = np.multiply((228, 230, 231), 0.8 + 0.23 * np.sin(0.25 + step * 0.24))
        canvas.fill(box(u + 2.3 * step, 376, u + 2.3 * step + 2.3, 418), tuple(vault))
    for u in range(173, 380, 23):
        canvas.fill(block(u, 397, 34, 2.4), _GLASS)


def _build_hangar(canvas: Canvas, u: float, width: float, paint: Colour) -> None:
    left, right = u - width / 2, u + width / 2
    canvas.solid(box(left, 350, right, 392), 12, paint)
    canvas.fill(box(left, 350, u, 392), (20, 28, 44), 0.17)
    for v in range(352, 392, 3):
        canvas.stroke(LineString([(left, v), (right, v)]), 0.25, (40, 44, 50), 0.16)
    for side, v in product((-1, 1), range(357, 390, 9)):
        canvas.fill(block(u + side * width / 4, v, 1.6, width / 4), WHITE, 0.6)


def _plant_trees(canvas: Canvas) -> None:
    rng = canvas.rng
    canvas.fill(box(548, 450, 800, 620), (44, 62, 40))
    woods = [
        rng.uniform((548, 450), (780, 590), (760, 2)),
        rng.uniform((-20, 448), (108, 480), (50, 2)),
        rng.uniform((-60, -20), (520, -13), (70, 2)),
        rng.normal((446, 540), (9, 16), (24, 2)),
    ]
    crowns = [(place, rng.uniform(2.8, 6)) for place in np.concatenate(woods)]
    for place, radius in crowns:
        canvas.cast_shadow(Point(place).buffer(radius * 0.9, 3), radius * 1.7)
    for place, radius in crowns:
        leaf = np.multiply((58, 80, 46), rng.normal(1, 0.1)) + (rng.normal(0, 5), 0, 0)
        canvas.fill(Point(place).buffer(radius * 0.9, 3), tuple(leaf * 0.7))
        offsets = rng.normal(0, 0.4, (12, 2)).clip(-0.7, 0.7)
        tufts = shapely.buffer(shapely.points(place + offsets * radius), radius * 0.28, quad_segs=2)
        for tuft, sunward in zip(tufts, offsets.sum(axis=1), strict=True):
            canvas.fill(tuft, tuple(leaf * rng.normal(1.05 + 0.3 * sunward, 0.1)))
