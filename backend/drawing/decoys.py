"""Things that pass for aircraft from above, and are not."""

import numpy as np

from .figure import Colour, Figure, Part, Points, bar, mirrored, tube, turned

DECOYS = ("helicopter", "helicopter", "cross", "lettering", "arrow", "boat", "turbine", "building")


def random_decoy(kind: str, rng: np.random.Generator) -> Figure:
    """One of the `DECOYS`."""
    grey = rng.uniform(215, 250) if rng.random() < 0.7 else rng.uniform(60, 200)
    red, green, blue = grey + rng.normal(0, 4 if rng.random() < 0.7 else 35, 3)
    colour = (red, green, blue)
    size = rng.uniform(10, 22)
    stroke = size * rng.uniform(0.07, 0.2)
    if kind == "helicopter":
        return _helicopter(size, colour, rng)
    if kind == "boat":
        hull = Part(tube(0, size, size * rng.uniform(0.2, 0.34), 0.5, 0.01), colour, rounded=True)
        cabin = Part(bar(size * 0.25, size * 0.15) + (0, size * 0.55), (110, 125, 140))
        jetty = Part(bar(size * 1.2, stroke / 2, 90) + (0, size * rng.choice([0, 1.05])), colour)
        return Figure([jetty, hull, cabin], height_m=0.7)
    shapes: list[Points]
    if kind == "cross":
        shapes = [bar(size, stroke), bar(size * rng.uniform(0.8, 1), stroke, rng.uniform(60, 90))]
    elif kind == "arrow":
        head = mirrored([(0, -size / 2), (stroke * 1.6, -size * 0.15)])
        shapes = [bar(size * 0.7, stroke * 0.7) + (0, size * 0.15), head]
    elif kind == "turbine":
        blade = tube(0, size * 0.6, stroke * 0.4, 0.1, 0.8)
        shapes = [turned(blade, angle) for angle in (0, 120, 240)]
    else:
        shapes = _strokes(size, stroke * (1.8 if kind == "building" else 0.8), rng)
    height_m = size * 0.15 if kind in ("turbine", "building") else 0.0
    return Figure([Part(shape, colour) for shape in shapes], height_m)


def _strokes(size: float, stroke: float, rng: np.random.Generator) -> list[Points]:
    """Some of the strokes that make up block letters and digits: H, T, E, L, Y, 4, 7 and such."""
    width = size * 0.65
    uprights = [bar(size, stroke) + (x * width / 2, 0) for x in (-1, 0, 1)]
    levels = [bar(width + stroke, stroke, 90) + (0, y * (size - stroke) / 2) for y in (-1, 0, 1)]
    strokes = [*uprights, *levels, bar(size * 1.1, stroke, 30), bar(size * 1.1, stroke, -30)]
    return [strokes[index] for index in rng.choice(8, rng.integers(2, 4), replace=False)]


def _helicopter(length: float, colour: Colour, rng: np.random.Generator) -> Figure:
    cabin = tube(0, length * 0.52, length * rng.uniform(0.14, 0.2), 0.35, 0.3)
    boom = tube(length * 0.4, length * 0.6, length * 0.05, 0.1, 0.5)
    stabiliser = bar(length * 0.17, length * 0.04, 90) + (0, length * 0.86)
    parts = [Part(stabiliser, colour), Part(boom, colour, True), Part(cabin, colour, True)]
    blades, start = rng.choice([2, 4, 4, 5]), rng.uniform(0, 360)
    blade = bar(length * 0.52, length * rng.uniform(0.022, 0.04)) + (0, length * 0.26)
    grey = rng.choice([45.0, 70.0, 200.0])
    for index in range(blades):
        swung = turned(blade, start + index * 360 / blades) + (0, length * 0.28)
        parts.append(Part(swung, (grey, grey, grey)))
    return Figure(parts, height_m=length * 0.15)
