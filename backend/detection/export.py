"""The detector's graphs, derived from the PyTorch model."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn

from ..engines.int8 import round_to_int8
from ..engines.tracing import save_graph
from ..models.config import CHIP_PX
from ..models.weights import load_model


class _Method(nn.Module):
    """Tracing follows `forward` alone."""

    def __init__(self, network: nn.Module, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, images: Tensor) -> Any:
        return getattr(self.network, self.name)(images)


def export_graphs(
    model: Path, folder: Path, chips_a_call: int, windows_a_call: dict[int, int], int8: bool
) -> None:
    """Write each graph, with its weights, into a folder."""
    network = load_model(model)
    if int8:
        round_to_int8(network)
    for name, method, shape in (
        ("scan", _Method(network.scout, "places"), [1, -1, -1, 3]),
        ("sift", network.sifter, [chips_a_call, CHIP_PX, CHIP_PX, 3]),
        *(
            (f"look-{side_px}", _Method(network, "look"), [count, side_px, side_px, 3])
            for side_px, count in windows_a_call.items()
        ),
    ):
        save_graph(method, shape, folder / f"{name}.xml")
