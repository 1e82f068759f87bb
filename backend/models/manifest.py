"""A model is one safetensors file, whose header holds its manifest as JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .config import DENSE_BLOCKS, DetectorConfig
from .header import stored_manifest

FORMAT_VERSION = 1
HEADER_KEY = "planesight_detector"
SHIPPED_DETECTOR = Path(__file__).parents[2] / "resources" / "models" / "detector.safetensors"


@dataclass(frozen=True)
class Calibration:
    """Turns the network's logit into a chance: sigmoid(slope × logit + bias − doubts)."""

    slope: float = 1.0
    bias: float = 0.0
    small_doubt: float = 0.0
    """Taken off for each halving of a find's size under 32 px, where more clutter looks right."""
    lone_doubt: float = 0.0
    """Taken off where no other aircraft is near: they stand together, and look-alikes do not."""


@dataclass(frozen=True)
class Manifest:
    """What a model is, how to use it, and where it came from."""

    name: str
    config: DetectorConfig
    threshold: float = 0.7
    scout_threshold: float = 0.28
    sifter_threshold: float = 0.3
    calibration: Calibration = field(default_factory=Calibration)
    recipe: dict[str, Any] = field(default_factory=dict)
    data: str = ""
    terms: str = ""
    scores: dict[str, float] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=2)


def read_manifest(path: Path) -> Manifest:
    """Read a model file's manifest, refusing any file that is not a detector that we can run."""
    with stored_manifest(path, HEADER_KEY, FORMAT_VERSION, "detector") as stored:
        config = DetectorConfig(**stored.pop("config"))
        if config.depth not in DENSE_BLOCKS:
            raise ValueError(config.depth)
        calibration = Calibration(**stored.pop("calibration"))
        return Manifest(config=config, calibration=calibration, **stored)
