"""The split-based transform as a network to train."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .transform import DIMENSIONS, FEATURES, HIDDEN, SEGMENTS, Transform


class SplitTransform(nn.Module):
    """`Transform` with gradients. One segment and 256 hidden values is the paper's unsplit one."""

    centre: Tensor

    def __init__(self, segments: int = SEGMENTS, hidden: int = HIDDEN) -> None:
        super().__init__()
        length, out = FEATURES // segments, DIMENSIONS // segments
        self.register_buffer("centre", torch.zeros(FEATURES))
        self.hidden_weight = nn.Parameter(torch.randn(segments, length, hidden) / length**0.5)
        # Most units start on their linear side, where they lose nothing of a picture.
        self.hidden_bias = nn.Parameter(torch.ones(segments, 1, hidden))
        self.out_weight = nn.Parameter(torch.randn(segments, hidden, out) / hidden**0.5)
        self.out_bias = nn.Parameter(-self.out_weight.detach().sum(1, keepdim=True))

    def centred(self, features: Tensor) -> Tensor:
        return functional.normalize(features) * math.sqrt(FEATURES) - self.centre

    def follow(self, features: Tensor, share: float = 1.0) -> None:
        """Move the centre that share of the way to these features' own."""
        self.centre += share * self.centred(features.detach()).mean(0)

    def forward(self, features: Tensor) -> Tensor:
        segments = self.centred(features).unflatten(1, (len(self.hidden_weight), -1))
        hidden = (segments.transpose(0, 1) @ self.hidden_weight + self.hidden_bias).relu()
        out = hidden @ self.out_weight + self.out_bias
        return functional.normalize(out.transpose(0, 1).flatten(1))

    def to_numpy(self) -> Transform:
        state = self.state_dict()
        return Transform(**{name: value.cpu().numpy().copy() for name, value in state.items()})

    def load(self, transform: Transform) -> "SplitTransform":
        self.load_state_dict({key: torch.tensor(each) for key, each in transform.arrays().items()})
        return self
