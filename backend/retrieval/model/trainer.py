"""The steps of a run, spent where a CPU gets most for them: small views, and the late stages."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ...models.devices import fast_precision
from ...models.ranges import recording_ranges
from ...models.views import Pixels
from .network import GaborCaResNet, freeze
from .objective import ClassObjective, PlaceObjective
from .recipe import PictureSet, Recipe
from .split import SplitTransform
from .views import Batch, Sampler

EARLY_STAGES_UNTIL = 0.1
"""The share of a run in which the Gabor gains and the first two stages learn too."""
SMALL_VIEWS_UNTIL = 0.7
SMALL_VIEW, LARGE_VIEW = 0.6, 0.8
"""Shares of the model's side. A view shows that much less ground, so that its scale is kept."""
WARM_UP = 0.03
RATES = {"up": 2e-2, "down": 2e-2, "gain": 2e-2, "norm": 8e-3, "attention": 1e-3, "": 2e-3}
"""Each parameter learns at the rate of the first of these that is part of its name."""
FIRST_BATCHES = 8
"""Looked at before any step, to start the classifiers."""
RANGE_BATCHES = 4


class Trainer:
    """The networks and data of a run. A step depends only on them, the seed and its number."""

    def __init__(
        self,
        network: GaborCaResNet,
        split: SplitTransform,
        sets: Sequence[PictureSet],
        ground: Sequence[Pixels],
        recipe: Recipe,
        device: torch.device,
    ) -> None:
        self.network, self.recipe, self.device = network, recipe, device
        self.sampler = Sampler(sets, ground, recipe.design.side_px)
        kind = ClassObjective if recipe.preset == "paper" else PlaceObjective
        self.objective = kind(split, torch.from_numpy(self.sampler.rivals)).to(device)
        network.to(device=device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.modules = nn.ModuleList([network, self.objective])
        groups: dict[str, list[Tensor]] = {part: [] for part in RATES}
        for name, parameter in self.modules.named_parameters():
            groups[next(part for part in RATES if part in ["", *name.split(".")])].append(parameter)
        self.optimiser = torch.optim.AdamW(
            [{"params": each} for each in groups.values()], betas=(0.9, 0.99), weight_decay=0
        )
        self._early_is_frozen = False

    def start(self) -> None:
        """Before the first step of a new run."""
        rng = np.random.default_rng(self.recipe.seed)
        batches = [self._batch(SMALL_VIEW, rng) for _ in range(FIRST_BATCHES)]
        classes = torch.tensor(np.concatenate([batch.classes for batch in batches]))
        with torch.no_grad():
            features = torch.cat([self._features(batch) for batch in batches])
            self.objective.start(features, classes.to(self.device))

    def take(self, step: int) -> float:
        """Take one step, and return its loss."""
        done = step / self.recipe.steps
        if done >= EARLY_STAGES_UNTIL and not self._early_is_frozen:
            freeze(self.network.early)
            self._early_is_frozen = True
        rng = np.random.default_rng([self.recipe.seed, step])
        batch = self._batch(SMALL_VIEW if done < SMALL_VIEWS_UNTIL else LARGE_VIEW, rng)
        loss = self.objective(self._features(batch), batch)
        loss.backward()
        pace = min(1, (done + 1 / self.recipe.steps) / WARM_UP) * math.cos(math.pi / 2 * done) ** 2
        gentleness = 1.0 if self.recipe.start is None else 0.5
        for group, rate in zip(self.optimiser.param_groups, RATES.values(), strict=True):
            group["lr"] = rate * pace * gentleness
        self.optimiser.step()
        self.optimiser.zero_grad()
        return float(loss.detach())

    def finish(self) -> None:
        """After the last step: fixes the network, and records the ranges that its layers meet."""
        rng = np.random.default_rng(self.recipe.seed)
        freeze(self.network)
        with recording_ranges(self.network):
            for _ in range(RANGE_BATCHES):
                self._features(self._batch(1, rng))

    def _batch(self, share: float, rng: np.random.Generator) -> Batch:
        view_px = round(share * self.recipe.design.side_px)
        return self.sampler.batch(self.objective.places, self.objective.views, view_px, rng)

    def _features(self, batch: Batch) -> Tensor:
        with fast_precision(self.device, training=True):
            features: Tensor = self.network(torch.from_numpy(batch.views).to(self.device))
            return features
