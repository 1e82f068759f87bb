"""The networks as OpenVINO graphs, a stream to each core. Once they are cached, torch stays out."""

import hashlib
import os
import tempfile
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from ..models.views import Pixels
from ..protocol import PlaneSightError
from .engine import Answers, Engine
from .quiet_openvino import openvino


class OpenVinoEngine:
    """The `Engine` for CPUs."""

    windows_a_call = 2
    chips_a_call = 16
    scout_tile_px = 512
    """Small enough for a tile's activations to stay in a core's own cache."""

    def __init__(self, model: Path, full_precision: bool) -> None:
        self._model, self._full_precision = model, full_precision
        core = openvino.Core()
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        precision = "bf16" if has_bf16 and not full_precision else "f32"
        self.lanes: int = core.get_property("CPU", "RANGE_FOR_STREAMS")[1]
        self.description = f"CPU ({self.lanes} cores, {precision})"
        folder = _graph_folder(model, self.chips_a_call, self.windows_a_call)
        settings = {
            "INFERENCE_PRECISION_HINT": precision,
            "PERFORMANCE_HINT": "THROUGHPUT",
            "NUM_STREAMS": self.lanes,
            "ENABLE_CPU_PINNING": False,
            "CACHE_DIR": str(folder),
        }
        self._graphs = {
            name: core.compile_model(folder / f"{name}.xml", "CPU", settings)
            for name in ("scan", "sift", "look")
        }
        self._requests = threading.local()

    def scan(self, tile: Pixels) -> tuple[Answers, Pixels]:
        places, halved = self._run("scan", tile[None])
        return places[0], halved[0]

    def sift(self, chips: Pixels) -> Answers:
        return self._run_filled("sift", chips, self.chips_a_call)

    def look(self, windows: Pixels) -> Answers:
        return self._run_filled("look", windows, self.windows_a_call)

    def survey(self, tile: Pixels) -> Answers:
        return self._surveyor.survey(tile)

    @cached_property
    def _surveyor(self) -> Engine:
        from .torch_engine import TorchEngine

        return TorchEngine(self._model, "cpu", self._full_precision)

    def _run_filled(self, name: str, images: Pixels, count: int) -> Answers:
        """A graph of fixed shape is faster, so a short batch is filled with repeats."""
        answers: Answers = self._run(name, np.resize(images, (count, *images.shape[1:])))[0]
        return answers[: len(images)]

    def _run(self, name: str, pixels: Pixels) -> tuple[Any, ...]:
        requests = vars(self._requests)
        if name not in requests:
            requests[name] = self._graphs[name].create_infer_request()
        return tuple(requests[name].infer(pixels, share_inputs=True).values())


def _graph_folder(model: Path, chips_a_call: int, windows_a_call: int) -> Path:
    """Where a model's graphs are cached. The name changes with all that they are made from."""
    backend = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{openvino.get_version()} {chips_a_call} {windows_a_call}".encode())
    for file in (model, backend / "detection" / "export.py", *sorted(backend.glob("models/*.py"))):
        digest.update(file.read_bytes())
    cache = Path(os.environ.get("PLANESIGHT_CACHE") or user_cache_path("planesight", False))
    folder = cache / "graphs" / digest.hexdigest()[:20]
    if not folder.exists():
        from .export import export_graphs

        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                draft = Path(scratch, "draft")
                draft.mkdir()
                export_graphs(model, draft, chips_a_call, windows_a_call)
                # It fails if another process has just put the same graphs there.
                with suppress(OSError):
                    draft.rename(folder)
        except OSError as error:
            raise PlaneSightError(
                f"{cache}: the compiled model cannot be stored ({error.strerror}). "
                "Set PLANESIGHT_CACHE to a folder that can be written."
            ) from error
    return folder
