"""Deriving OpenVINO's graphs from the PyTorch model, once for each model file."""

import importlib
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..models.config import CHIP_PX, WINDOW_PX
from ..models.weights import load_model
from .quiet_openvino import openvino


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
    decoders = importlib.import_module("openvino.frontend.pytorch.ts_decoder")
    frontend = openvino.frontend.FrontEndManager().load_by_framework("pytorch")
    for name, method, shape in (
        ("scan", _Method(network.scout, "scan"), [1, -1, -1, 3]),
        ("sift", network.sifter, [chips_a_call, CHIP_PX, CHIP_PX, 3]),
        ("look", _Method(network, "look"), [windows_a_call, WINDOW_PX, WINDOW_PX, 3]),
    ):
        example = torch.zeros(
            [WINDOW_PX if side < 0 else side for side in shape], dtype=torch.uint8
        )
        with torch.no_grad(), warnings.catch_warnings():
            # The tracer warns of each shape that it fixes, and those are meant to be fixed.
            warnings.simplefilter("ignore")
            decoder = decoders.TorchScriptPythonDecoder(method.eval(), example_input=example)
            graph = frontend.convert(frontend.load(decoder))
        graph.get_parameters()[0].set_element_type(openvino.Type.u8)
        graph.reshape(shape)
        openvino.save_model(graph, folder / f"{name}.xml", compress_to_fp16=False)
