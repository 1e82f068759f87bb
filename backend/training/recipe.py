"""The choices that make a training run. Free of torch, so that `--help` can show the defaults."""

from dataclasses import dataclass
from pathlib import Path

from ..models.manifest import SHIPPED_DETECTOR

FINE_TUNING_STEPS = 400
IMAGENET_STEPS = 6000
PAPER_STEPS = 70_000


@dataclass(frozen=True)
class Recipe:
    """How to train a detector."""

    start: Path | None = SHIPPED_DETECTOR
    """The model to fine-tune. None starts from ImageNet's weights, with `preset` and `depth`."""
    preset: str = "planesight"
    depth: int = 65
    steps: int | None = None
    """The detector's steps. None takes what suits the start and the preset."""
    scout_steps: int | None = None
    """The scout's steps, and then the sifter's, which come first. None is as many as `steps`."""
    seed: int = 0

    @property
    def detector_steps(self) -> int:
        if self.steps is not None:
            return self.steps
        if self.start is not None:
            return FINE_TUNING_STEPS
        return PAPER_STEPS if self.preset == "paper" else IMAGENET_STEPS
