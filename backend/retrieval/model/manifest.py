"""A retriever is one safetensors file, whose header holds its manifest as JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...models.header import stored_manifest

FORMAT_VERSION = 1
HEADER_KEY = "planesight_retriever"
SHIPPED_RETRIEVER = Path(__file__).parents[3] / "resources" / "models" / "retriever.safetensors"


@dataclass(frozen=True)
class Design:
    """The choices that shape the network. The paper's comparison leaves parts out."""

    side_px: int = 160
    gabor: bool = True
    attention: bool = True
    rank: int = 32
    """Of the updates to the last two stages' kernels."""


@dataclass(frozen=True)
class Manifest:
    """What a retriever is, and where it came from."""

    name: str
    design: Design = field(default_factory=Design)
    recipe: dict[str, Any] = field(default_factory=dict)
    data: str = ""
    terms: str = ""
    scores: dict[str, float] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=2)


def read_manifest(path: Path) -> Manifest:
    """Read a model file's manifest, refusing any file that is not a retriever that we can run."""
    with stored_manifest(path, HEADER_KEY, FORMAT_VERSION, "retriever") as stored:
        return Manifest(design=Design(**stored.pop("design")), **stored)
