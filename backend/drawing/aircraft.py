"""Fixed-wing aircraft with proportions drawn at random from those of real ones of each kind."""

from dataclasses import dataclass

import numpy as np

from .figure import Colour, Figure, Part, Points, mirrored, tube

Range = tuple[float, float]


@dataclass(frozen=True)
class Kind:
    """Ranges of proportions. All but the length and the sweep are shares of the length."""

    length_m: Range
    span: Range
    body_width: Range
    wing_front: Range
    root_chord: Range
    tip_chord: Range
    sweep_deg: Range
    tail_span: Range
    wing_engines: tuple[int, ...] = (0,)
    rear_engines: bool = False
    military: float = 0.1
    """The chance of a grey or camouflaged skin."""


# fmt: off
KINDS = {
    "airliner": Kind((30, 72), (.85, 1.03), (.085, .115), (.31, .38), (.17, .22), (.03, .045),
                     (25, 37), (.3, .38), wing_engines=(1, 1, 1, 2), military=.15),
    "business jet": Kind((13, 42), (.72, 1.0), (.08, .12), (.36, .46), (.16, .23), (.04, .06),
                         (10, 33), (.27, .38), rear_engines=True, military=.03),
    "turboprop": Kind((11, 36), (.95, 1.4), (.09, .14), (.28, .41), (.11, .17), (.055, .09),
                      (0, 6), (.3, .5), wing_engines=(1, 1, 2), military=.4),
    "light": Kind((6.8, 11), (1.1, 1.5), (.12, .17), (.17, .33), (.17, .23), (.11, .19),
                  (0, 4), (.36, .48), wing_engines=(0, 0, 0, 1), military=.03),
    "fighter": Kind((13, 22), (.58, .78), (.11, .19), (.38, .5), (.3, .38), (.06, .1),
                    (28, 48), (.36, .48), military=.9),
    "delta": Kind((13, 20), (.55, .72), (.1, .14), (.3, .42), (.5, .56), (.02, .05),
                  (53, 60), (.0, .0), military=.9),
    "swing wing": Kind((18, 44), (.5, .64), (.11, .17), (.3, .42), (.3, .4), (.05, .08),
                       (56, 64), (.32, .5), military=.85),
    "trainer": Kind((9, 17), (.8, 1.15), (.1, .15), (.33, .44), (.19, .26), (.09, .15),
                    (0, 14), (.34, .46), wing_engines=(0, 0, 1), military=.55),
    "bomber": Kind((35, 54), (.95, 1.2), (.06, .085), (.24, .35), (.17, .24), (.04, .07),
                   (32, 39), (.3, .36), wing_engines=(0, 2, 2), military=.8),
}
# fmt: on
COMBAT_KINDS = ("fighter", "delta", "swing wing")
MILITARY_SKINS = (
    (150, 156, 162),
    (105, 112, 120),
    (72, 78, 84),
    (178, 186, 194),
    (98, 106, 88),
    (140, 168, 186),
    (170, 158, 130),
)  # fmt: skip
SOOT = (84, 80, 76)
LIVERIES = (
    (28, 58, 132),
    (184, 36, 40),
    (226, 176, 40),
    (30, 112, 84),
    (64, 140, 200),
    (40, 42, 50),
)


def random_aircraft(kind: str, rng: np.random.Generator) -> Figure:
    """An aircraft of one of the `KINDS`."""
    shape = KINDS[kind]
    length = rng.uniform(*shape.length_m)
    span, body, front, root, tip, tail_span = (
        length * rng.uniform(*limits)
        for limits in (shape.span, shape.body_width, shape.wing_front, shape.root_chord,
                       shape.tip_chord, shape.tail_span)
    )  # fmt: skip
    sweep = np.tan(np.radians(rng.uniform(*shape.sweep_deg)))
    skin, wing_skin, trim = _colours(shape, rng)
    combat = kind in COMBAT_KINDS

    parts = []
    for pair in range(rng.choice(shape.wing_engines)):
        out = span * (0.16 + 0.13 * pair)
        size = length * (0.11 if sweep > 0.3 else 0.2)
        engine = tube(front + out * sweep - 0.6 * size, size * 1.2, body * 0.52, 0.1, 0.4)
        parts += _pair(engine + (out, 0), trim if rng.random() < 0.3 else skin)
    wing = Part(_wing(front, span, root, tip, sweep), wing_skin)
    parts.append(wing)
    if tail_span:
        chord = length * (0.17 if combat else 0.11)
        tail_sweep = max(sweep, 0.15) * 1.1
        reach = max(chord, tail_span / 2 * tail_sweep + chord * 0.4)
        parts.append(
            Part(_wing(length - reach, tail_span, chord, chord * 0.4, tail_sweep), wing_skin)
        )
    elif rng.random() < 0.5:
        parts.append(Part(_wing(front * 0.7, span * 0.42, length * 0.1, tip, sweep), wing_skin))
    if shape.rear_engines:
        engine = tube(length * 0.66, length * 0.16, body * 0.55, 0.1, 0.3)
        parts += _pair(engine + (body * 0.75, 0), skin)
    nose, taper = (0.42, 0.08) if combat else (0.12, 0.55 if kind == "light" else 0.27)
    parts.append(Part(tube(0, length * 0.99, body, nose, taper), skin, rounded=True))
    parts.append(Part(_cockpit(kind, length, body), _shade((52, 62, 74), rng)))
    if kind == "light" and rng.random() < 0.55:
        parts.append(wing)
    if rng.random() < 0.35:
        parts += _pair(_wing_marking(wing.points, rng), trim if rng.random() < 0.5 else SOOT)
    fin = tube(length * 0.82, length * 0.17, body * rng.uniform(0.15, 0.4), 0.3, 0.3)
    parts += _pair(fin + (body / 2, 0), trim) if combat and tail_span else [Part(fin, trim)]
    return Figure(parts, height_m=length * rng.uniform(0.08, 0.16))


def _wing(front: float, span: float, root: float, tip: float, sweep: float) -> Points:
    tip_front = front + span / 2 * sweep
    kink = max(front + root, 0.65 * (front + root * 0.7) + 0.35 * (tip_front + tip))
    outer = [(span / 2, tip_front), (span / 2, tip_front + tip), (span * 0.175, kink)]
    return mirrored([(0, front), *outer, (0, front + root)])


def _wing_marking(wing: Points, rng: np.random.Generator) -> Points:
    """A band across the starboard wing: a painted tip, a walkway, or the stain of an exhaust."""
    start = rng.uniform(0.15, 0.88)
    out = np.array([start, start + rng.uniform(0.05, 0.12)]) * wing[1, 0]
    front, back = (np.interp(out, *wing[edge].T) for edge in ([0, 1], [4, 3, 2]))
    return np.column_stack([[*out, *out[::-1]], [*front, *back[::-1]]])


def _cockpit(kind: str, length: float, body: float) -> Points:
    if kind in (*COMBAT_KINDS, "trainer"):
        return tube(length * 0.17, length * 0.15, body * 0.36, 0.4, 0.4)
    start, size = (0.17, 0.09) if kind == "light" else (0.045, 0.018)
    return tube(length * start, length * size, body * 0.7, 0.4, 0.1)


def _pair(starboard: Points, colour: Colour) -> list[Part]:
    return [Part(starboard * (side, 1), colour, rounded=True) for side in (1, -1)]


def _colours(shape: Kind, rng: np.random.Generator) -> tuple[Colour, Colour, Colour]:
    if rng.random() < shape.military:
        skin = _shade(MILITARY_SKINS[rng.integers(len(MILITARY_SKINS))], rng)
        return skin, _shade(skin, rng), _shade(skin, rng)
    white = _shade((246, 246, 244), rng)
    livery = _shade(LIVERIES[rng.integers(len(LIVERIES))], rng)
    wings = white if rng.random() < 0.55 else _shade((200, 204, 208), rng)
    return livery if rng.random() < 0.14 else white, wings, livery if rng.random() < 0.6 else white


def _shade(colour: Colour, rng: np.random.Generator) -> Colour:
    red, green, blue = np.multiply(colour, rng.uniform(0.88, 1.06)) + rng.normal(0, 2.5, 3)
    return red, green, blue
