"""The steps of a run: the scout, the sifter, then the detector, each on what fools the last."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from ..models.ms_densenet import MSDenseNet
from ..models.ranges import recording_ranges
from ..protocol import Progress
from .batches import CHIPS, CLOSE, GLANCE, PRIORITY, SCOUTING, WIDE, Pool
from .losses import detector_loss, sample_sparingly, scout_loss, sifter_loss
from .mining import find_lures, label_poses, rank_lures
from .paper import PaperTiles, paper_optimiser, paper_rate
from .pictures import Picture
from .recipe import Recipe
from .synthetic import drawn_picture

FRAMINGS = (GLANCE, CLOSE, GLANCE, GLANCE, CLOSE, GLANCE, GLANCE, WIDE)
"""They take turns. Windows decide every find; wide crops keep the network able to survey a tile."""
SETTLED_FROM = 0.6
"""The share of the detector's steps after which its normalisation is fixed, as it is in use."""
RANGE_BATCHES = 6
BOLD_STEPS = 8000
"""A fine-tune of this length learns as fast as a new model. A shorter one is gentler."""


@dataclass(frozen=True)
class Stage:
    """The training of one network. `cost` is a step's time, to keep the progress bar even."""

    activity: str
    steps: int
    cost: float
    optimiser: Optimizer
    rate: Callable[[float], float]
    loss: Callable[[int, int, np.random.Generator], Tensor | None]


class Trainer:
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
        memory = min(0.998, max(0.0, 1 - 15 / max(recipe.detector_steps, 1)))
        self.average = AveragedModel(model, None, None, get_ema_multi_avg_fn(memory), True).eval()
        self.averaged: MSDenseNet = self.average.module  # type: ignore[assignment]
        self.done, self.scout_steps = 0.0, 0
        if model.config.looks_closely:
            sample_sparingly(model)
            self.pool = Pool([*pictures, *self._draw(pictures)])
            self.stages = self._stages()
        else:
            self.tiles, self.pool = PaperTiles(pictures), Pool(pictures)
            optimiser = paper_optimiser(list(model.parameters()))
            steps = recipe.detector_steps
            self.stages = [Stage("Training", steps, 1, optimiser, paper_rate, self._paper_loss)]
        self.steps = sum(stage.steps for stage in self.stages)
        self.optimisers = [stage.optimiser for stage in self.stages]

    def take(self, step: int) -> None:
        """Take one step. If it is cancelled, it can be taken again."""
        rng = np.random.default_rng([self.recipe.seed, step])
        torch.manual_seed(int(rng.integers(2**63)))
        work = 0.0
        for stage in self.stages:
            work += stage.cost * min(step, stage.steps)
            if step < stage.steps:
                break
            step -= stage.steps
        self.done = work / sum(each.cost * each.steps for each in self.stages)
        self.progress(self.done, stage.activity)
        loss = stage.loss(step, stage.steps, rng)
        if loss is None:
            return
        (group,) = stage.optimiser.param_groups
        group["lr"] = stage.rate(step / stage.steps)
        loss.backward()
        nn.utils.clip_grad_norm_(group["params"], 10.0)
        stage.optimiser.step()
        stage.optimiser.zero_grad()
        self.average.update_parameters(self.model)

    def finished(self) -> MSDenseNet:
        """The averaged model, with the ranges that its layers meet in training."""
        model, rng = self.averaged, np.random.default_rng(self.recipe.seed)
        if model.config.looks_closely:
            viewers = (SCOUTING, model.scout), (CHIPS, model.sifter), (GLANCE, model.pyramid)
            with recording_ranges(model):
                for framing, network in RANGE_BATCHES * viewers:
                    network(self.pool.batch(framing, rng, self.device).images)
        return model

    def _stages(self) -> list[Stage]:
        model, recipe = self.model, self.recipe
        wanted = recipe.scout_steps
        self.scout_steps = recipe.detector_steps if wanted is None else wanted
        gentleness = min(1, math.sqrt(recipe.detector_steps / BOLD_STEPS)) if recipe.start else 1

        def descent(peak: float, *parts: nn.Module) -> tuple[Optimizer, Callable[[float], float]]:
            parameters = nn.ModuleList(parts).parameters()
            optimiser = torch.optim.AdamW(parameters, weight_decay=0.03, fused=True)
            return optimiser, lambda done: peak * gentleness * _arc(done)

        scouting, sifting = descent(4e-3, model.scout), descent(4e-3, model.sifter)
        detecting = descent(8e-4, model.backbone, model.rpn, model.roi_heads, model.pose)
        return [
            Stage("Training the scout", self.scout_steps, 0.3, *scouting, self._scout_loss),
            Stage("Training the sifter", self.scout_steps, 0.4, *sifting, self._sifter_loss),
            Stage("Training the detector", recipe.detector_steps, 1, *detecting, self._loss),
        ]

    def _scout_loss(self, step: int, steps: int, rng: np.random.Generator) -> Tensor:
        if step in _at(steps, *((0.15, 0.4, 0.7) if self.recipe.start is None else (0, 0.5))):
            self._find_lures()
        return scout_loss(self.model.scout.train(), self.pool.batch(SCOUTING, rng, self.device))

    def _sifter_loss(self, step: int, steps: int, rng: np.random.Generator) -> Tensor | None:
        if step == 0:
            self._find_lures()
        if not len(self.pool.lures):
            return None
        if step in _at(steps, 0.15, 0.4, 0.7):
            rank_lures(self.model.sifter.eval(), self.pool, self.device, floor=0.05)
        return sifter_loss(self.model.sifter.train(), self.pool.batch(CHIPS, rng, self.device))

    def _loss(self, step: int, steps: int, rng: np.random.Generator) -> Tensor:
        if step == 0:
            if not self.scout_steps:
                self._find_lures()
            rank_lures(self.model.sifter.eval(), self.pool, self.device, floor=0.004)
        if step in _at(steps, *((0.3, 0.6) if self.recipe.start is None else (0,))):
            label_poses(self.averaged, self.pool, self.device, self._saying("Labelling headings"))
        framing = FRAMINGS[step % len(FRAMINGS)]
        batch = self.pool.batch(framing, rng, self.device)
        self.model.train().backbone.train(step < SETTLED_FROM * steps)
        loss, mistakes = detector_loss(self.model, batch)
        for lure, mistake in zip(batch.lures, mistakes, strict=True):
            if lure >= 0 and framing is not WIDE:
                # A lure comes back about as often as it still fools the detector.
                known = self.pool.lures[lure, PRIORITY]
                self.pool.lures[lure, PRIORITY] = 0.4 * known + 0.6 * (0.004 + mistake)
        return loss

    def _paper_loss(self, step: int, steps: int, rng: np.random.Generator) -> Tensor:
        return detector_loss(self.model.train(), self.tiles.batch(rng, self.device))[0]

    def _find_lures(self) -> None:
        tick = self._saying("Looking for clutter")
        self.pool.lures = find_lures(self.model.scout.eval(), self.pool, self.device, tick)

    def _saying(self, activity: str) -> Callable[[], None]:
        return lambda: self.progress(self.done, activity)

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
