"""One training run: first the scout, then the detector on the clutter that fools the scout."""

import math
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ..models.config import preset_config
from ..models.devices import torch_device
from ..models.manifest import Manifest, read_manifest
from ..models.ms_densenet import MSDenseNet
from ..models.weights import imagenet_model, load_model, save_model
from ..protocol import Cancelled, PlaneSightError, Progress, no_progress
from .batches import CLOSE, PRIORITY, SCOUTING, WIDE, Pool
from .checkpoint import Checkpoint, checkpoint_path
from .losses import detector_loss, sample_sparingly, scout_loss
from .mining import find_lures, label_poses
from .paper import PaperTiles, paper_optimiser, paper_rate
from .pictures import Picture
from .recipe import Recipe
from .synthetic import drawn_picture

CHECKPOINT_EVERY_S = 60
SCOUT_STEP_COST = 0.12
"""Of a detector step's time, to keep the progress bar even."""
WIDE_EVERY = 7
"""Close looks decide every find. Wide crops keep the network able to survey a whole tile."""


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

    run = Run(model, pictures, recipe, torch_device(device), progress)
    fingerprint = _fingerprint(pictures, recipe)
    networks = nn.ModuleList([model, run.average])
    checkpoint = Checkpoint(checkpoint_path(out), fingerprint, networks, run.optimisers, run.pool)
    saved_at = time.monotonic()
    for step in range(checkpoint.restore(), run.scout_steps + run.detector_steps):
        try:
            run.take(step)
        except Cancelled:
            checkpoint.save(step)
            raise
        if time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
            checkpoint.save(step + 1)
            saved_at = time.monotonic()

    made = {
        "start": recipe.start.name if recipe.start else "ImageNet",
        "steps": run.detector_steps,
        "scout_steps": run.scout_steps,
        "seed": recipe.seed,
    }
    manifest = replace(manifest, recipe=made)
    save_model(run.averaged, manifest, out)
    checkpoint.path.unlink(missing_ok=True)
    return manifest


class Run:
    """The networks and data of a run. A step depends only on them, the seed and its number."""

    def __init__(
        self,
        model: MSDenseNet,
        pictures: Sequence[Picture],
        recipe: Recipe,
        device: torch.device,
        progress: Progress,
    ) -> None:
        self.model, self.recipe, self.device, self.progress = model, recipe, device, progress
        model.to(device=device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.detector_steps, self.scout_steps = recipe.detector_steps, 0
        self.gentleness = 1.0 if recipe.start is None else 0.25
        memory = min(0.998, max(0.0, 1 - 15 / max(self.detector_steps, 1)))
        self.average = AveragedModel(model, None, None, get_ema_multi_avg_fn(memory), True).eval()
        self.averaged: MSDenseNet = self.average.module  # type: ignore[assignment]
        own = [value for name, value in model.named_parameters() if not name.startswith("scout.")]
        if not model.config.looks_closely:
            self.tiles, self.pool = PaperTiles(pictures), Pool(pictures)
            self.optimisers = [paper_optimiser(own)]
            return
        wanted = recipe.scout_steps
        self.scout_steps = 2 * self.detector_steps if wanted is None else wanted
        sample_sparingly(model)
        self.pool = Pool([*pictures, *self._draw(pictures)])
        self.optimisers = [
            torch.optim.AdamW(parameters, weight_decay=0.03, fused=True)
            for parameters in (own, list(model.scout.parameters()))
        ]

    def take(self, step: int) -> None:
        """Take one step. If it is cancelled, it can be taken again."""
        rng = np.random.default_rng([self.recipe.seed, step])
        torch.manual_seed(int(rng.integers(2**63)))
        work = SCOUT_STEP_COST * min(step, self.scout_steps) + max(step - self.scout_steps, 0)
        done = work / (SCOUT_STEP_COST * self.scout_steps + self.detector_steps)

        def saying(activity: str) -> Callable[[], None]:
            return lambda: self.progress(done, activity)

        if step < self.scout_steps:
            saying("Training the scout")()
            self._train_scout(step, rng, saying)
        else:
            saying("Training the detector")()
            self._train_detector(step - self.scout_steps, rng, saying)
        self.average.update_parameters(self.model)

    def _train_scout(
        self, step: int, rng: np.random.Generator, saying: Callable[[str], Callable[[], None]]
    ) -> None:
        scout = self.model.scout
        if step in _at(self.scout_steps, 0.15, 0.4, 0.7):
            tick = saying("Looking for clutter")
            self.pool.lures = find_lures(scout.eval(), self.pool, self.device, tick)
        loss = scout_loss(scout.train(), self.pool.batch(SCOUTING, rng, self.device))
        _descend(self.optimisers[1], loss, 4e-3 * self.gentleness * _arc(step / self.scout_steps))

    def _train_detector(
        self, step: int, rng: np.random.Generator, saying: Callable[[str], Callable[[], None]]
    ) -> None:
        done = step / self.detector_steps
        if not self.model.config.looks_closely:
            loss, _ = detector_loss(self.model.train(), self.tiles.batch(rng, self.device))
            _descend(self.optimisers[0], loss, paper_rate(done))
            return
        if step == 0:
            tick = saying("Looking for clutter")
            self.pool.lures = find_lures(self.model.scout.eval(), self.pool, self.device, tick)
        if step in _at(self.detector_steps, *((0.3, 0.6) if self.recipe.start is None else (0,))):
            label_poses(self.averaged, self.pool, self.device, saying("Labelling headings"))
        framing = WIDE if step % WIDE_EVERY == WIDE_EVERY - 1 else CLOSE
        batch = self.pool.batch(framing, rng, self.device)
        loss, mistakes = detector_loss(self.model.train(), batch)
        _descend(self.optimisers[0], loss, 8e-4 * self.gentleness * _arc(done))
        for lure, mistake in zip(batch.lures, mistakes, strict=True):
            if lure >= 0 and framing is CLOSE:
                # A lure comes back about as often as it still fools the detector.
                known = self.pool.lures[lure, PRIORITY]
                self.pool.lures[lure, PRIORITY] = 0.3 * known + 0.7 * (0.01 + mistake)

    def _draw(self, pictures: Sequence[Picture]) -> list[Picture]:
        rng = np.random.default_rng(self.recipe.seed)
        airfields = [picture for picture in pictures if picture.labels]
        drawn = []
        for number in range(min(10 * len(airfields), 5000)):
            self.progress(0, "Drawing aircraft")
            drawn.append(drawn_picture(airfields if number % 5 else pictures, rng))
        return drawn


def _at(steps: int, *shares: float) -> set[int]:
    return {int(steps * share) for share in shares}


def _arc(done: float) -> float:
    """A short warm-up, then a cosine's decay."""
    return min(1, 0.02 + done / 0.02) * (0.505 + 0.495 * math.cos(math.pi * done))


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    (group,) = optimiser.param_groups
    group["lr"] = rate
    loss.backward()  # type: ignore[no-untyped-call]
    nn.utils.clip_grad_norm_(group["params"], 10.0)
    optimiser.step()
    optimiser.zero_grad()


def _fingerprint(pictures: Sequence[Picture], recipe: Recipe) -> str:
    """Tells runs apart. The detector's steps are left out, so that a run can be lengthened."""
    boxes = np.array([label.box for picture in pictures for label in picture.labels], np.float32)
    start = recipe.start and recipe.start.name
    settings = (start, recipe.preset, recipe.depth, recipe.scout_steps or recipe.steps, recipe.seed)
    return repr((*settings, len(pictures), zlib.crc32(boxes.tobytes())))
