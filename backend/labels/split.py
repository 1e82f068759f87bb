"""Keeping a part of the labels out of training, so that there is something fair to score on."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..protocol import PlaneSightError
from .image import LabelledImage

_FEWEST_TO_KEEP_WHOLE = 5


def keep_out(
    images: Sequence[LabelledImage], share: float, seed: int
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """What to train on, and what to score on: whole images or, of only a few, a strip of each."""
    rng = np.random.default_rng(seed)
    airfields = [image for image in images if image.aircraft]
    training, kept = _split_whole([image for image in images if not image.aircraft], share, rng)
    if len(airfields) >= _FEWEST_TO_KEEP_WHOLE:
        more_training, more_kept = _split_whole(airfields, share, rng, fewest=1)
        return more_training + training, more_kept + kept
    for image in airfields:
        larger, *strip = _split_across(image, share, rng)
        training.append(larger)
        kept += strip
    if not any(image.aircraft for image in kept):
        raise PlaneSightError("Too few aircraft are labelled to keep some out for scoring")
    return training, kept


def _split_whole(
    images: list[LabelledImage], share: float, rng: np.random.Generator, fewest: int = 0
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    order = rng.permutation(len(images))
    count = max(min(round(share * len(images)), len(images) - 1), fewest)
    return [images[n] for n in sorted(order[count:])], [images[n] for n in sorted(order[:count])]


def _split_across(
    image: LabelledImage, share: float, rng: np.random.Generator
) -> list[LabelledImage]:
    """The image in two, cut across the longer spread of its aircraft; whole, if they have none."""
    centres = np.array([each.box_px.mean(axis=0) for each in image.aircraft])
    axis = int(np.ptp(centres, axis=0).argmax())
    places = np.unique(centres[:, axis])
    if len(places) < 2:
        return [image]
    from_far_end = int(rng.integers(2))
    count = min(max(round(share * len(places)), 1), len(places) - 1)
    first_beyond = len(places) - count if from_far_end else count
    bounds = np.array([(0, 0), image.plan.native_size], dtype=float)
    bounds[1 - from_far_end, axis] = places[first_beyond - 1 : first_beyond + 1].mean()
    strip = shapely.box(*bounds.ravel())
    return [image.within(image.plan.region - strip), image.within(strip)]
