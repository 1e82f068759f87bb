"""What each convolution is usually given, kept in a model so that an engine can round it to 8 bits.

A layer's `input_ranges` are two rows: each input channel's greatest value, and its mean.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

RANGES = "input_ranges"


def keep_ranges(layer: nn.Module, channels: int) -> None:
    """Give room for its ranges to a convolution whose input is never negative."""
    layer.register_buffer(RANGES, torch.zeros(2, channels))


@contextmanager
def recording_ranges(network: nn.Module) -> Iterator[None]:
    """Sets the ranges of the layers that run within it, from what they are given."""
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def record(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        maps = inputs[0].float()
        seen[layer].append(torch.stack([maps.amax((0, 2, 3)), maps.mean((0, 2, 3))]))

    layers = [layer for layer in network.modules() if hasattr(layer, RANGES)]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    try:
        with torch.no_grad():
            yield
    finally:
        for hook in hooks:
            hook.remove()
    for layer, batches in seen.items():
        greatest, means = torch.stack(batches).unbind(1)
        layer.get_buffer(RANGES).copy_(torch.stack([greatest.amax(0), means.mean(0)]))
