"""The airfield's ground: grass, the runway, taxiways and aprons, and their markings."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import shapely
from shapely import LineString, box

from .canvas import Canvas, block

GRASS = (101, 114, 76)
ASPHALT = (88, 90, 93)
WHITE = (236, 236, 230)
YELLOW = (226, 186, 62)
RED = (176, 66, 54)

RUNWAY_V, TAXIWAY_V, TAXILANE_V = 62, 152, 226
_THRESHOLD_U = 130
_APRON = box(-60, 196, 520, 372)
_SMALL_APRON = box(520, 214, 800, 352)
_ROUTES = (
    [(900, TAXIWAY_V), (105, TAXIWAY_V), (105, RUNWAY_V), (190, RUNWAY_V)],
    [(440, RUNWAY_V), (520, RUNWAY_V), (640, TAXIWAY_V), (720, TAXIWAY_V)],
    [(260, TAXIWAY_V), (190, TAXIWAY_V), (190, TAXILANE_V), (-80, TAXILANE_V)],
    [(120, TAXIWAY_V), (190, TAXIWAY_V), (190, TAXILANE_V), (470, TAXILANE_V), (470, TAXIWAY_V),
     (400, TAXIWAY_V)],
    [(540, TAXIWAY_V), (470, TAXIWAY_V), (470, TAXILANE_V), (650, TAXILANE_V)],
    [(650, TAXILANE_V), (760, TAXILANE_V), (760, TAXIWAY_V), (830, TAXIWAY_V)],
)  # fmt: skip


def draw_airside(canvas: Canvas) -> None:
    """Paint everything that aircraft roll on, and the grass between."""
    _mow(canvas)
    routes = [_curved(route) for route in _ROUTES]
    runway = box(80, RUNWAY_V - 22.5, 960, RUNWAY_V + 22.5)
    ways = shapely.union_all([runway, _APRON, _SMALL_APRON, *shapely.buffer(routes, 11.5)])
    paved = ways.buffer(14).buffer(-14)
    for margin_m in (11, 8, 6):
        canvas.fill(paved.buffer(margin_m), (150, 140, 104), 0.16)
    canvas.fill(paved.buffer(4.5), (132, 131, 126))
    canvas.fill(paved, (108, 109, 110))
    canvas.fill(runway, ASPHALT)
    for v in np.arange(214, 350, 5.75):
        canvas.fill(box(520, v, 800, v + 5.75), canvas.shade((116, 117, 117), 0.018))
    _pour_slabs(canvas)
    for _ in range(26):
        u, v = canvas.rng.uniform((0, 130), (860, 350))
        patch = block(u, v, *canvas.rng.uniform((3, 6), (9, 30))).intersection(paved - _APRON)
        canvas.fill(patch, (40, 42, 46), canvas.rng.uniform(0.06, 0.2))

    for route in routes:
        for offset_m, width_m in product((-3.4, 3.4), (1, 2.5)):
            canvas.stroke(route.offset_curve(offset_m), width_m, (30, 30, 32), 0.06)
        canvas.stroke(route, 0.5, YELLOW, 0.9)
    canvas.stroke(paved.buffer(-0.6).boundary - runway.buffer(1), 0.25, YELLOW, 0.8)
    for v in (109, 110.2, 112):
        canvas.stroke(LineString([(94, v), (116, v)]), 0.5, YELLOW)
    _mark_runway(canvas)


def mark_parking(canvas: Canvas, u: float, v: float, size_m: float) -> None:
    """Paint the line that a small aircraft parks on, and the oil that it has dripped."""
    _stain(canvas, u, v, size_m / 8)
    canvas.stroke(LineString([(u, v - 0.8 * size_m), (u, v + 0.8 * size_m)]), 0.25, YELLOW, 0.7)


def mark_stand(canvas: Canvas, u: float, nose_v: float, width_m: float) -> None:
    """Paint a stand's lead-in line and bounds, and the stains that years of parking leave."""
    _stain(canvas, u, nose_v - 0.42 * width_m, 5)
    lead_in = [(u - 40, TAXILANE_V), (u, TAXILANE_V), (u, nose_v)]
    canvas.stroke(_curved(lead_in), 0.5, YELLOW, 0.8)
    half, back = width_m / 2, nose_v - 1.12 * width_m
    side = [(half, back), (half, nose_v - 0.45 * width_m), (7, nose_v - 6), (7, nose_v + 4)]
    bounds = [(u + out, v) for out, v in side] + [(u - out, v) for out, v in side[::-1]]
    canvas.stroke(LineString(bounds), 0.25, RED, 0.85)


def _stain(canvas: Canvas, u: float, v: float, spread_m: float) -> None:
    for _ in range(22):
        spot = shapely.Point(canvas.rng.normal((u, v), spread_m))
        canvas.fill(spot.buffer(spread_m * canvas.rng.uniform(0.1, 0.8), 3), (52, 46, 40), 0.05)


def _curved(corners: Sequence[tuple[float, float]]) -> LineString:
    """A line with each corner rounded, as a taxiing aircraft would take it."""
    places = np.array(corners, dtype=np.float64)
    along = np.linspace(0, 1, 12)[:, None]
    line = [places[:1]]
    for before, corner, after in zip(places, places[1:], places[2:], strict=False):
        back, on = (32 * (end - corner) / np.hypot(*(end - corner)) for end in (before, after))
        line.append(corner + (1 - along) ** 2 * back + along**2 * on)
    return LineString(np.concatenate([*line, places[-1:]]))


def _mow(canvas: Canvas) -> None:
    for v in range(-100, 380, 9):
        tone = (196, 196, 130) if v % 2 else (30, 50, 24)
        canvas.fill(box(-100, v, 960, v + 9), tone, canvas.rng.uniform(0.025, 0.07))
    track = LineString([(-100, 120), (10, 110), (38, 20), (70, -6), (960, -6)])
    canvas.stroke(track, 4, (168, 156, 126), 0.85)
    canvas.stroke(track, 1, GRASS, 0.5)
    for left, right, crop in (-100, 190, (164, 150, 104)), (194, 520, (78, 100, 58)):
        canvas.fill(box(left, -120, right, -22), crop)
        for u in np.arange(left, right, 2.5):
            canvas.stroke(LineString([(u, -120), (u, -22)]), 0.75, (50, 46, 30), 0.16)


def _pour_slabs(canvas: Canvas) -> None:
    canvas.fill(_APRON, (150, 148, 142))
    left, top, right, bottom = _APRON.bounds
    for u in np.arange(left, right - 1, 7.25):
        pour = canvas.shade((177, 174, 166), 0.014)
        for v in np.arange(top, bottom, 8):
            renewed = canvas.rng.random() < 0.025
            slab = box(u, v, u + 6.85, v + 7.6)
            canvas.fill(slab, canvas.shade(pour, 0.06 if renewed else 0.012))
    for v in (250, 258):
        canvas.stroke(LineString([(left, v), (right, v)]), 0.25, WHITE)


def _mark_runway(canvas: Canvas) -> None:
    def stripe(from_m: float, length_m: float, out_m: float, width_m: float) -> None:
        for side in (-1, 1):
            u = _THRESHOLD_U + from_m + length_m / 2
            canvas.fill(block(u, RUNWAY_V + side * out_m, width_m, length_m), WHITE, 0.9)

    stripe(-50, 900, 21.5, 0.9)
    stripe(0, 1.8, 10.5, 21)
    for key in range(6):
        stripe(6, 30, 2.7 + 3.4 * key, 1.7)
    for from_m in range(76, 860, 50):
        stripe(from_m, 30, 0, 0.9)
    for from_m, bars in (150, 3), (450, 2), (600, 1):
        for bar in range(bars):
            stripe(from_m, 22.5, 10 + 3.3 * bar, 1.8)
    stripe(300, 50, 13, 8)
    # "08", read by a pilot who lands along u.
    for middle_v, crossbars in (-4.2, (48, 62)), (4.2, (48, 55, 62)):
        v = RUNWAY_V + middle_v
        for side in (-1, 1):
            canvas.fill(block(_THRESHOLD_U + 55, v + 2.1 * side, 1.2, 15.6), WHITE, 0.9)
        for from_m in crossbars:
            canvas.fill(block(_THRESHOLD_U + from_m, v, 5, 1.6), WHITE, 0.9)

    for _ in range(420):
        u = _THRESHOLD_U + canvas.rng.normal(330, 130)
        v = RUNWAY_V + canvas.rng.choice((-4, 4)) + canvas.rng.normal(0, 2.2)
        skid = LineString([(u, v), (u + canvas.rng.uniform(30, 130), v)])
        canvas.stroke(skid, canvas.rng.uniform(0.3, 0.9), (22, 22, 24), 0.1)
