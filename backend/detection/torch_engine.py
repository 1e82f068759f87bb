"""The networks in PyTorch: on a GPU, and on the CPU for what is not exported."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..models.config import GLANCE_PX, WINDOW_PX
from ..models.devices import fast_precision, torch_device
from ..models.views import Pixels
from ..models.weights import load_model
from ..protocol import PlaneSightError
from .engine import Answers


class TorchEngine:
    """An `Engine` that halves its batches when the GPU's memory runs out."""

    def __init__(self, model: Path, device: str, full_precision: bool = False) -> None:
        self.device = torch_device(device)
        self.full_precision = full_precision
        self.model = load_model(model).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        on_gpu = self.device.type == "cuda"
        # A second lane cuts the next windows while the GPU works on the last.
        self.lanes = 2 if on_gpu else 1
        windows = 16 if self.device.type == "cpu" else 256
        self.windows_a_call = {GLANCE_PX: 2 * windows, WINDOW_PX: windows}
        self.chips_a_call = 16 * windows
        self._most_values = np.inf
        self.scout_tile_px = 2048 if on_gpu else 1024
        name = {"cpu": f"CPU ({torch.get_num_threads()} cores, PyTorch)", "mps": "Apple GPU"}
        self.description = torch.cuda.get_device_name() if on_gpu else name[self.device.type]

    def scan(self, tile: Pixels) -> tuple[Answers, Pixels]:
        with self._running():
            places, halved = self.model.scout.scan(self._sent(tile[None]))
            return places[0].cpu().numpy(), halved[0].cpu().numpy()

    def sift(self, chips: Pixels) -> Answers:
        return self._in_batches(self.model.sifter, chips)

    def look(self, windows: Pixels) -> Answers:
        return self._in_batches(self.model.look, windows)

    def survey(self, tile: Pixels) -> Answers:
        with self._running():
            boxes: Answers = self.model.survey(self._sent(tile[None]))[0].cpu().numpy()
            return boxes

    def _in_batches(self, network: Callable[[Tensor], Tensor], images: Pixels) -> Answers:
        with self._running():
            if len(images) == 1 or images.size <= self._most_values:
                try:
                    answers: Answers = network(self._sent(images)).cpu().numpy()
                    return answers
                except torch.OutOfMemoryError:
                    if len(images) == 1:
                        raise
                    self._most_values = images.size / 2
        halves = np.array_split(images, 2)
        return np.concatenate([self._in_batches(network, half) for half in halves])

    def _sent(self, pixels: Pixels) -> Tensor:
        on_host = torch.tensor(pixels)
        if self.device.type == "cuda":
            return on_host.pin_memory().to(self.device, non_blocking=True)
        return on_host.to(self.device)

    @contextmanager
    def _running(self) -> Iterator[None]:
        precision = nullcontext() if self.full_precision else fast_precision(self.device)
        try:
            with torch.inference_mode(), precision:
                yield
        except torch.OutOfMemoryError as error:
            raise PlaneSightError(
                "The GPU has too little free memory for even one tile. "
                "Close what else uses it, or choose the CPU."
            ) from error
