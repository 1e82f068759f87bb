"""The network as an OpenVINO graph, on every core of the CPU."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from ...engines.choice import wants_full_precision
from ...engines.graphs import Graphs
from ...models.views import Pixels
from .transform import Floats

PICTURES_A_CALL = 2
SOURCES = ("layers.py", "network.py", "openvino_engine.py")


class OpenVinoEngine:
    """The `Engine` for CPUs."""

    def __init__(self, model: Path, side_px: int) -> None:
        def export(folder: Path, int8: bool) -> None:
            from ...engines.int8 import round_to_int8
            from ...engines.tracing import save_graph
            from .weights import frozen_network

            network = frozen_network(model)
            if int8:
                round_to_int8(network)
            save_graph(network, [PICTURES_A_CALL, side_px, side_px, 3], folder / "features.xml")

        made_from = [model, *map(Path(__file__).with_name, SOURCES)]
        self._graphs = Graphs(made_from, export, wants_full_precision())
        self._lanes = ThreadPoolExecutor(self._graphs.lanes)
        self.description = self._graphs.description

    def features(self, pictures: Pixels) -> Floats:
        def run(first: int) -> Floats:
            few = pictures[first : first + PICTURES_A_CALL]
            return self._graphs.run_filled("features", few, PICTURES_A_CALL)

        return np.concatenate(list(self._lanes.map(run, range(0, len(pictures), PICTURES_A_CALL))))
