"""The split transform in numpy, so that a search needs no torch. `split` is its trainable twin."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

Floats = NDArray[np.float32]
FEATURES, DIMENSIONS = 2048, 64
SEGMENTS, HIDDEN = 8, 64


def unit(rows: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays so."""
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
    return scaled


@dataclass(frozen=True, eq=False)
class Transform:
    """Centres features, cuts them into 8 segments, and takes each from 256 to 64 to 8 values."""

    centre: Floats
    hidden_weight: Floats
    hidden_bias: Floats
    out_weight: Floats
    out_bias: Floats

    def __call__(self, features: NDArray[np.floating]) -> Floats:
        """The (N, 64) vectors of (N, 2048) features."""
        centred = unit(features.astype(np.float32)) * FEATURES**0.5 - self.centre
        segments = centred.reshape(-1, *self.hidden_weight.shape[:2]).swapaxes(0, 1)
        hidden = np.maximum(segments @ self.hidden_weight + self.hidden_bias, 0)
        out = hidden @ self.out_weight + self.out_bias
        return unit(out.swapaxes(0, 1).reshape(-1, DIMENSIONS))

    def arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_bytes(self) -> bytes:
        return save(self.arrays())

    @classmethod
    def from_bytes(cls, content: bytes) -> "Transform":
        return cls(**load(content))
