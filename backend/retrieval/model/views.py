"""Training batches: views of pictures, turned by any angle, shifted, rescaled and tinted."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ...models.views import Pixels
from .losses import UNLABELLED
from .recipe import PictureSet

ZOOMS = (0.75, 1.45)
"""A view's scale, against that of its whole picture at the model's side."""
MOST_SHIFT = 0.3
"""Between the two views of a place, as a share of their side."""
GROUND_SPANS_PX = (170, 760)
"""How much of an unlabelled scene a tile may cover."""
GROUND_SHARE = 1 / 8
OF_A_KIND = 2
"""Pictures of a class are drawn together, for they are the hardest to tell apart."""
SYNONYMS = {
    "agricultural": "farmland",
    "baseballdiamond": "baseballfield",
    "commercialarea": "commercial",
    "harbor": "port",
    "industrialarea": "industrial",
    "parkinglot": "parking",
}
"""The public sets' names for one class. Joining them teaches the class across scales."""


@dataclass(frozen=True)
class Batch:
    """A row for each view. The views of one place are next to each other."""

    views: Pixels
    classes: NDArray[np.int64]
    sets: NDArray[np.int64]
    pictures: NDArray[np.int64]


class Sampler:
    """Draws batches from labelled sets, and from `ground`: scenes of any size, with no class."""

    def __init__(self, sets: Sequence[PictureSet], ground: Sequence[Pixels], side_px: int) -> None:
        self._side_px, self._ground = side_px, ground
        self._pictures = [picture for each in sets for picture in each.pictures]
        shared = [name for each in sets for name in _shared_names(each.classes)]
        names, self.classes = np.unique(shared, return_inverse=True)
        self._sets = np.repeat(np.arange(len(sets)), [len(each.pictures) for each in sets])
        self.rivals = np.zeros((len(sets), len(names)), bool)
        self.rivals[self._sets, self.classes] = True
        self._kinds = [
            np.flatnonzero((self._sets == number) & (self.classes == label))
            for number, label in np.argwhere(self.rivals)
        ]
        # Between every picture counting alike and every class counting alike.
        chances = np.sqrt([len(kind) for kind in self._kinds])
        self._chances = chances / chances.sum()

    def batch(self, places: int, views: int, view_px: int, rng: np.random.Generator) -> Batch:
        """That many `views` of each of that many `places`."""
        unlabelled = int(places * GROUND_SHARE) if self._ground else 0
        kinds = rng.choice(len(self._kinds), (places - unlabelled) // OF_A_KIND, p=self._chances)
        seen = []
        labels: list[tuple[object, ...]] = []
        for row in np.concatenate([rng.choice(self._kinds[kind], OF_A_KIND) for kind in kinds]):
            picture = self._pictures[row]
            zoom = _log_uniform(ZOOMS, rng) * self._side_px / len(picture)
            seen += _views(picture, zoom, views, view_px, rng)
            labels.append((self.classes[row], self._sets[row], row))
        for _ in range(unlabelled):
            scene = self._ground[int(rng.integers(len(self._ground)))]
            span_px = min(round(_log_uniform(GROUND_SPANS_PX, rng)), *scene.shape[:2])
            top, left = rng.integers(np.maximum(np.array(scene.shape[:2]) - 2 * span_px, 0) + 1)
            around = scene[top : top + 2 * span_px, left : left + 2 * span_px]
            seen += _views(around, self._side_px / span_px, views, view_px, rng)
            labels.append((UNLABELLED, 0, len(self._pictures) + rng.integers(2**40)))
        return Batch(np.stack(seen), *np.repeat(np.array(labels, np.int64), views, axis=0).T)


def _shared_names(classes: Sequence[str]) -> list[str]:
    """The names by which sets share classes. Two classes of one set are never joined."""
    plain = {name: re.sub(r"[\W_]", "", name.lower()) for name in set(classes)}
    shared = {name: SYNONYMS.get(word, word) for name, word in plain.items()}
    if len(set(shared.values())) < len(shared):
        return list(classes)
    return [shared[name] for name in classes]


def _views(
    picture: Pixels, zoom: float, count: int, view_px: int, rng: np.random.Generator
) -> list[Pixels]:
    size, span_px = np.array(picture.shape[1::-1]), view_px / zoom
    place = size / 2 + rng.uniform(-0.5, 0.5, 2) * np.maximum(size - 1.2 * span_px, 0)
    bearing = rng.uniform(0, 2 * math.pi)
    shift = span_px * rng.uniform(0.1, MOST_SHIFT) * np.array([np.cos(bearing), np.sin(bearing)])
    return [
        _tinted(_cut(picture, place + way * shift, span_px, view_px, rng), rng)
        for way in (0.5, -0.5)[:count]
    ]


def _cut(
    picture: Pixels, centre: NDArray[np.float64], span_px: float, px: int, rng: np.random.Generator
) -> Pixels:
    """Turned at the picture's own scale, then resized as a gallery's tile is."""
    side = max(2, round(span_px * _log_uniform((0.88, 1.14), rng)))
    # Turning blurs, and a gallery's tiles are not turned, so some views must be sharp.
    angle = math.pi / 2 * (rng.integers(4) if rng.random() < 0.35 else rng.uniform(0, 4))
    cos, sin, mirror = math.cos(angle), math.sin(angle), rng.choice([-1, 1])
    turn = np.array([[mirror * cos, -sin], [mirror * sin, cos]])
    to_picture = np.c_[turn, np.round(centre - turn.sum(1) * (side - 1) / 2)]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cut = cv2.warpAffine(picture, to_picture, (side, side), None, flags, cv2.BORDER_REFLECT_101)
    how = cv2.INTER_AREA if side > px else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(cut, (px, px), interpolation=how), np.uint8)


def _tinted(view: Pixels, rng: np.random.Generator) -> Pixels:
    """As on another day, or through another sensor."""
    saturation, contrast, light = np.exp(rng.normal(0, (0.17, 0.12, 0.1)))
    gains = light * np.exp(rng.normal(0, 0.03, 3))
    mix = gains[:, None] * contrast * (saturation * np.eye(3) + (1 - saturation) / 3)
    haze = gains * (1 - contrast) * np.mean(cv2.mean(view)[:3])
    return np.asarray(cv2.transform(view, np.c_[mix, haze]), np.uint8)


def _log_uniform(bounds: tuple[float, float], rng: np.random.Generator) -> float:
    return math.exp(rng.uniform(math.log(bounds[0]), math.log(bounds[1])))
