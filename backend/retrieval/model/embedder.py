"""A retriever ready for use, on the fastest engine at hand. Importing this imports no torch."""

import hashlib
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
from safetensors.numpy import load

from ...engines.choice import has_openvino, why_not_gpu
from ...models.views import Pixels
from ...protocol import PlaneSightError
from .manifest import SHIPPED_RETRIEVER, read_manifest
from .transform import FEATURES, Floats, Transform


class Engine(Protocol):
    """The network as a function from arrays to arrays. `GaborCaResNet` defines it."""

    description: str

    def features(self, pictures: Pixels) -> Floats: ...


def quarter_turns(picture: Pixels) -> Pixels:
    """A square picture four ways up: seen from above, ground has no right way."""
    return np.stack([np.rot90(picture, turns) for turns in range(4)])


class Embedder:
    """Describes pictures. The network is loaded only when it is first needed."""

    def __init__(self, model: Path, device: str) -> None:
        manifest, content = read_manifest(model), model.read_bytes()
        self._model, self._wanted_device = model, device
        self.name, self.side_px = manifest.name, manifest.design.side_px
        self.fingerprint = hashlib.sha256(content).hexdigest()
        self.why_not_gpu = why_not_gpu(device)
        stored = {
            name.removeprefix("transform."): array
            for name, array in load(content).items()
            if name.startswith("transform.")
        }
        try:
            self.transform = Transform(**stored)
        except TypeError as error:
            raise PlaneSightError(f"{model}: the model has no transform, or is damaged.") from error

    @property
    def device(self) -> str:
        return self._engine.description

    def features(self, pictures: Pixels) -> Floats:
        """The (N, 2048) features of (N, side, side, 3) pictures, worked out on every core."""
        if pictures.shape[1:] != (self.side_px, self.side_px, 3):
            raise ValueError(f"Pictures must be {self.side_px} px square, not {pictures.shape}")
        if not len(pictures):
            return np.empty((0, FEATURES), np.float32)
        return self._engine.features(pictures)

    def query_features(self, picture: Pixels) -> Floats:
        """The (4, 2048) features of a query, a row for each quarter turn."""
        return self.features(quarter_turns(picture))

    @cached_property
    def _engine(self) -> Engine:
        if self.why_not_gpu and has_openvino():
            from .openvino_engine import OpenVinoEngine

            return OpenVinoEngine(self._model, self.side_px)
        from ...models.devices import torch_device
        from .torch_engine import TorchEngine
        from .weights import frozen_network

        return TorchEngine(frozen_network(self._model, torch_device(self._wanted_device)))


def load_embedder(model: Path | None = None, device: str = "auto") -> Embedder:
    """The shipped retriever, or another. It stays loaded while its file is unchanged."""
    model = Path(model or SHIPPED_RETRIEVER).absolute()
    read_manifest(model)  # A wrong or missing file is refused plainly, before anything else.
    return _loaded(model, device, model.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _loaded(model: Path, device: str, modified_ns: int) -> Embedder:
    return Embedder(model, device)
