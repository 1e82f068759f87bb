"""What a training run is given. Free of torch, so that bad input is refused at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...models.views import Pixels
from .manifest import Design

PRESET_STEPS = {"planesight": 1600, "paper": 600}


@dataclass(frozen=True)
class PictureSet:
    """Square pictures, each of one scene and with the name of its class."""

    name: str
    pictures: Sequence[Pixels]
    classes: Sequence[str]

    def part(self, rows: Iterable[int]) -> "PictureSet":
        rows = list(rows)
        pictures, classes = [self.pictures[n] for n in rows], [self.classes[n] for n in rows]
        return PictureSet(self.name, pictures, classes)


@dataclass(frozen=True)
class Recipe:
    """How to train a retriever."""

    preset: str = "planesight"
    """`paper` learns one set's classes. `planesight` also learns to know a place again."""
    steps: int = PRESET_STEPS["planesight"]
    design: Design = field(default_factory=Design)
    start: Path | None = None
    """A model to fine-tune, whose design that is. None starts from ImageNet's weights."""
    seed: int = 0
