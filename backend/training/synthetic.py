"""Drawn aircraft of the kinds that labelled imagery lacks, and decoys, on real ground."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from ..drawing.aircraft import random_aircraft
from ..drawing.decoys import DECOYS, random_decoy
from ..drawing.figure import Figure, turned
from ..drawing.paint import Light, paint, place
from ..models.views import Floats, Pixels
from .crops import compressed
from .pictures import Label, Picture

SIDE_PX = 224
KIND_SHARES = {"light": 0.26, "fighter": 0.15, "delta": 0.07, "swing wing": 0.05, "trainer": 0.07,
               "turboprop": 0.17, "business jet": 0.09, "bomber": 0.06,
               "airliner": 0.08}  # fmt: skip
DECOY_SHARE = 0.3


def drawn_picture(real: Sequence[Picture], rng: np.random.Generator) -> Picture:
    """Rows of one kind of aircraft or decoy, often wing to wing, on a clear patch of `real`."""
    ground = _clear_ground(real, rng)
    picture = Image.fromarray(ground)
    *sun, glare = rng.uniform((0, 0.1, 0.15, 0.3, -0.8), (360, 1.5, 0.85, 0.85, 1.8)).tolist()
    light = replace(Light(*sun), glare=max(glare, 0))
    is_decoy = rng.random() < DECOY_SHARE
    kind = rng.choice(list(KIND_SHARES), p=list(KIND_SHARES.values()))
    sizes_px = (18, 72) if is_decoy else (14, 44 if kind == "light" else 72)
    size_px = np.exp(rng.uniform(*np.log(sizes_px)))
    heading_deg, pitch = rng.uniform(0, 360), rng.choice([0.6, 1.0, 1.1, 1.3, 1.7, 2.4])
    labels: list[Label] = []
    taken: list[Floats] = []
    for _ in range(3):
        figure = random_decoy(rng.choice(DECOYS), rng) if is_decoy else random_aircraft(kind, rng)
        if not is_decoy and _hides(figure, ground, light):
            continue
        gsd_m = max(figure.length_m, figure.span_m) / size_px / rng.uniform(0.88, 1.1)
        start = rng.uniform(0.15, 0.85, 2) * SIDE_PX
        facing_deg = heading_deg + (0 if pitch < 1 else rng.choice([0, 0, 180, 40, -40]))
        row = []
        for slot in range(-2, rng.integers(1, 4)):
            # Closer than their span, they are parked tail to tail, every other one turned round.
            back = pitch < 1 and slot % 2
            offset_m = np.array([slot * pitch * figure.span_m, back * 0.85 * figure.length_m])
            row.append((start + turned(offset_m / gsd_m, heading_deg), facing_deg + back * 180))
        free = [
            (at, way_deg)
            for at, way_deg in row
            if 0 < at.min() < at.max() < SIDE_PX
            and all(np.hypot(*(at - other)) > size_px for other in taken)
        ]
        for (x, y), way_deg in free:
            own_deg = way_deg + rng.normal(0, 4)
            paint(picture, figure, (x, y), own_deg, gsd_m, light, rng)
            if not is_decoy:
                labels.append(_label(figure, (x, y), own_deg, gsd_m))
        taken += [at for at, _ in free]
    # Compressing drawing and ground together gives them the same artefacts.
    return Picture(np.asarray(compressed(picture, int(rng.integers(55, 95)))), labels, drawn=True)


def _hides(figure: Figure, ground: Pixels, light: Light) -> bool:
    """Whether it would barely show: such labels would teach the model to see things."""
    skin = np.median([part.colour for part in figure.parts])
    least = 10 if light.shadow_depth > 0.5 and light.shadow_length > 0.5 else 22
    return bool(abs(skin - np.median(ground[::8, ::8])) < least)


def _label(figure: Figure, centre: tuple[float, float], heading_deg: float, gsd_m: float) -> Label:
    outline = np.concatenate(place(figure, centre, heading_deg, gsd_m))
    (left, top), (right, bottom) = outline.min(axis=0), outline.max(axis=0)
    pose = [*centre, figure.length_m / gsd_m, figure.span_m / gsd_m, np.radians(heading_deg)]
    return Label((left, top, right, bottom), outline, pose=np.array(pose))


def _clear_ground(real: Sequence[Picture], rng: np.random.Generator) -> Pixels:
    """The plainest of a few patches that touch no aircraft, since aircraft stand in the open."""
    patches: list[Image.Image] = []
    for _ in range(40):
        picture = real[int(rng.integers(len(real)))]
        height, width = picture.pixels.shape[:2]
        side = min(int(rng.uniform(0.45, 1) * SIDE_PX), height, width)
        left, top = rng.integers(width - side + 1), rng.integers(height - side + 1)
        boxes = np.array([label.box for label in picture.labels]).reshape(-1, 4)
        touched = (boxes[:, 2:] > (left, top)) & (boxes[:, :2] < (left + side, top + side))
        patch = picture.pixels[top : top + side, left : left + side]
        if not touched.all(axis=1).any() and patch[::8, ::8].mean() > 40:
            patches.append(Image.fromarray(patch).resize((SIDE_PX, SIDE_PX)))
        if len(patches) == 2:
            break
    if not patches:
        return np.full((SIDE_PX, SIDE_PX, 3), 130, np.uint8)
    return np.asarray(min(patches, key=lambda each: float(np.asarray(each)[::4, ::4].std())))
