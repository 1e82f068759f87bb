"""Training the transform alone, on features that are already known. It takes seconds."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from ...protocol import PlaneSightError, Progress, no_progress
from .losses import Classifier, likeness_loss
from .split import SplitTransform
from .transform import DIMENSIONS, Transform

STEPS, BATCH, RATE = 400, 256, 5e-3
DROPPED_SHARE = 0.2
"""Of the features, at each step: a class of ten pictures would otherwise be learnt by heart."""
LOYALTY = 1.0
"""How firmly a gallery's transform holds to the model's, which knows more than these classes."""


def fit_transform(
    transform: Transform,
    features: NDArray[np.floating],
    classes: Sequence[str],
    progress: Progress = no_progress,
) -> Transform:
    """`transform`, taught to bring together the features of each class."""
    names, labels = np.unique(classes, return_inverse=True)
    if len(names) < 2:
        raise PlaneSightError("Fitting needs pictures of two classes or more, a folder for each.")
    split = SplitTransform().load(transform)
    return fit_split(split, features, labels, progress, teacher=transform)


def fit_split(
    split: SplitTransform,
    features: NDArray[np.floating],
    labels: NDArray[np.intp],
    progress: Progress = no_progress,
    *,
    teacher: Transform | None = None,
    seed: int = 0,
) -> Transform:
    """Train `split` under a softmax over classes numbered from 0, as the paper does."""
    rng, counts = np.random.default_rng(seed), np.bincount(labels)
    chances = 1 / counts[labels]  # A small class matters as much as a large one.
    batches = rng.choice(len(labels), (STEPS, BATCH), p=chances / chances.sum())

    def tensors(rows: NDArray[np.intp]) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.from_numpy(features[rows]).float(), torch.from_numpy(labels[rows])

    classifier = Classifier(DIMENSIONS, len(counts), sharpness=8)
    one_of_each = np.unique(labels, return_index=True)[1]
    sample, classes = tensors(np.concatenate([one_of_each, *batches[:8]]))
    if teacher is None:
        split.follow(sample)
    classifier.start_at_means(split(sample), classes)
    optimiser = torch.optim.AdamW([*split.parameters(), *classifier.parameters()], fused=True)
    for step, rows in enumerate(batches):
        progress(step / STEPS, "Training the transform")
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        batch, classes = tensors(rows)
        kept = torch.from_numpy(rng.random(batch.shape, np.float32) > DROPPED_SHARE)
        vectors = split(batch * kept)
        loss = classifier(vectors, classes)
        if teacher is not None:
            loss += LOYALTY * likeness_loss(vectors, torch.from_numpy(teacher(batch.numpy())))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return split.to_numpy()
