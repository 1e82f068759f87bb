"""A training run from arrays to a model file, with checkpoints on the way."""

import time
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ...models.devices import torch_device
from ...models.views import Pixels
from ...protocol import Cancelled, Progress, no_progress
from ...training.checkpoint import Checkpoint, checkpoint_path
from .embedder import load_embedder
from .fitting import fit_split
from .manifest import Manifest
from .recipe import PictureSet, Recipe
from .scoring import describe
from .split import SplitTransform
from .torch_engine import TorchEngine
from .trainer import Trainer
from .transform import Transform
from .weights import load_network, new_network, save_model

CHECKPOINT_EVERY_S = 60
NETWORK_SHARE = 0.95
"""Of the progress bar."""


def train(
    sets: Sequence[PictureSet],
    out: Path,
    recipe: Recipe,
    *,
    ground: Sequence[Pixels] = (),
    device: str = "auto",
    progress: Progress = no_progress,
) -> Manifest:
    """Train a retriever and write it to `out`. A stopped run resumes when it is called again."""
    torch.manual_seed(recipe.seed)
    split = SplitTransform()
    if recipe.start is None:
        network = new_network(recipe.design)
    else:
        network = load_network(recipe.start)
        split.load(load_embedder(recipe.start, "cpu").transform)
    trainer = Trainer(network, split, sets, ground, recipe, torch_device(device))
    fingerprint = _fingerprint(sets, ground, recipe)
    checkpoint = Checkpoint(checkpoint_path(out), fingerprint, trainer.modules, [trainer.optimiser])
    step = checkpoint.restore()
    if not step:
        trainer.start()
    saved_at, activity = time.monotonic(), "Training"
    try:
        while step < recipe.steps:
            progress(NETWORK_SHARE * step / recipe.steps, activity)
            activity = f"Training (loss {trainer.take(step):.2f})"
            step += 1
            if time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                checkpoint.save(step)
                saved_at = time.monotonic()
        trainer.finish()
        transform = split.to_numpy()
        if recipe.preset == "paper":
            transform = _transform_afterwards(trainer, sets, progress)
    except Cancelled:
        checkpoint.save(step)
        raise

    made = {
        "preset": recipe.preset,
        "start": recipe.start.name if recipe.start else "ImageNet",
        "steps": recipe.steps,
        "seed": recipe.seed,
    }
    data = "; ".join(f"{each.name}: {len(each.pictures)} pictures" for each in sets)
    manifest = Manifest(out.stem, recipe.design, made, data)
    save_model(network, transform, manifest, out)
    checkpoint.path.unlink(missing_ok=True)
    return manifest


def _transform_afterwards(
    trainer: Trainer, sets: Sequence[PictureSet], progress: Progress
) -> Transform:
    """The paper's second stage: a new transform, trained on the finished network's features."""

    def tick(done: float, activity: str) -> None:
        progress(NETWORK_SHARE + done * (1 - NETWORK_SHARE), activity)

    pictures = [picture for each in sets for picture in each.pictures]
    side_px, seed = trainer.recipe.design.side_px, trainer.recipe.seed
    features = describe(TorchEngine(trainer.network).features, pictures, side_px, tick)
    torch.manual_seed(seed)
    return fit_split(SplitTransform(), features, trainer.sampler.classes, seed=seed)


def _fingerprint(sets: Sequence[PictureSet], ground: Sequence[Pixels], recipe: Recipe) -> str:
    """Tells runs apart by their settings, their classes and a row of each picture."""
    digest = zlib.crc32(repr([list(map(str, each.classes)) for each in sets]).encode())
    for picture in (*(picture for each in sets for picture in each.pictures), *ground):
        digest = zlib.crc32(np.ascontiguousarray(picture[len(picture) // 2]).tobytes(), digest)
    return repr((recipe, digest))
