"""The detector's three graphs, derived from the PyTorch model."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn

from ..engines.tracing import save_graph
from ..models.config import CHIP_PX, WINDOW_PX
from ..models.weights import load_model


class _Method(nn.Module):
    """Tracing follows `forward` alone."""

    def __init__(self, network: nn.Module, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, images: Tensor) -> Any:
        return getattr(self.network, self.name)(images)


def export_graphs(model: Path, folder: Path, chips_a_call: int, windows_a_call: int) -> None:
    """Write `scan.xml`, `sift.xml` and `look.xml`, with their weights, into a folder."""
    network = load_model(model)
    for name, method, shape in (
        ("scan", _Method(network.scout, "scan"), [1, -1, -1, 3]),
        ("sift", network.sifter, [chips_a_call, CHIP_PX, CHIP_PX, 3]),
        ("look", _Method(network, "look"), [windows_a_call, WINDOW_PX, WINDOW_PX, 3]),
    ):
        save_graph(method, shape, folder / f"{name}.xml")
