"""A training run from start to model file, with checkpoints on the way."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ..models.config import preset_config
from ..models.devices import torch_device
from ..models.manifest import Manifest, read_manifest
from ..models.weights import imagenet_model, load_model, save_model
from ..protocol import Cancelled, PlaneSightError, Progress, no_progress
from .checkpoint import Checkpoint, checkpoint_path
from .pictures import Picture
from .recipe import Recipe
from .trainer import Trainer

CHECKPOINT_EVERY_S = 60


def train(
    pictures: Sequence[Picture],
    out: Path,
    recipe: Recipe,
    *,
    device: str = "auto",
    progress: Progress = no_progress,
) -> Manifest:
    """Train a detector and write it to `out`. A stopped run resumes when it is called again."""
    if not any(picture.labels for picture in pictures):
        raise PlaneSightError("The training labels hold no aircraft.")
    torch.manual_seed(recipe.seed)
    if recipe.start is None:
        model = imagenet_model(preset_config(recipe.preset, recipe.depth))
        manifest = Manifest(out.stem, model.config)
    else:
        model = load_model(recipe.start)
        manifest = replace(read_manifest(recipe.start), name=out.stem, scores={})

    trainer = Trainer(model, pictures, recipe, torch_device(device), progress)
    fingerprint = _fingerprint(pictures, recipe)
    networks = nn.ModuleList([model, trainer.average])
    checkpoint = Checkpoint(
        checkpoint_path(out), fingerprint, networks, trainer.optimisers, trainer.pool
    )
    saved_at = time.monotonic()
    for step in range(checkpoint.restore(), trainer.steps):
        try:
            trainer.take(step)
        except Cancelled:
            checkpoint.save(step)
            raise
        if time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
            checkpoint.save(step + 1)
            saved_at = time.monotonic()

    made = {
        "start": recipe.start.name if recipe.start else "ImageNet",
        "steps": recipe.detector_steps,
        "scout_steps": trainer.scout_steps,
        "seed": recipe.seed,
    }
    manifest = replace(manifest, recipe=made)
    save_model(trainer.finished(), manifest, out)
    checkpoint.path.unlink(missing_ok=True)
    return manifest


def _fingerprint(pictures: Sequence[Picture], recipe: Recipe) -> str:
    """Tells runs apart. The detector's steps are left out, so that a run can be lengthened."""
    boxes = np.array([label.box for picture in pictures for label in picture.labels], np.float32)
    start = recipe.start and recipe.start.name
    settings = (start, recipe.preset, recipe.depth, recipe.scout_steps or recipe.steps, recipe.seed)
    return repr((*settings, len(pictures), zlib.crc32(boxes.tobytes())))
