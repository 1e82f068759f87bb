"""Deriving an OpenVINO graph from a PyTorch network."""

import importlib
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from .quiet_openvino import openvino

EXAMPLE_SIDE = 96


def save_graph(network: nn.Module, shape: Sequence[int], path: Path) -> None:
    """Write the graph of a network that takes 8-bit pixels. In `shape`, -1 is any size."""
    decoders = importlib.import_module("openvino.frontend.pytorch.ts_decoder")
    frontend = openvino.frontend.FrontEndManager().load_by_framework("pytorch")
    example = torch.zeros([EXAMPLE_SIDE if side < 0 else side for side in shape], dtype=torch.uint8)
    with torch.no_grad(), warnings.catch_warnings():
        # The tracer warns of each shape that it fixes, and those are meant to be fixed.
        warnings.simplefilter("ignore")
        decoder = decoders.TorchScriptPythonDecoder(network.eval(), example_input=example)
        graph = frontend.convert(frontend.load(decoder))
    graph.get_parameters()[0].set_element_type(openvino.Type.u8)
    graph.reshape(list(shape))
    # OpenVINO only sees that a layer may run in 8 bits once its ranges are constants.
    passes = importlib.import_module("openvino.passes")
    folding = passes.Manager()
    folding.register_pass(passes.ConstantFolding())
    folding.run_passes(graph)
    openvino.save_model(graph, path, compress_to_fp16=False)
