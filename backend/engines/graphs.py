"""A model's OpenVINO graphs, a stream to each core. Once they are cached, torch stays out."""

import hashlib
import platform
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..models.views import Pixels
from ..protocol import PlaneSightError
from .cache import cache_folder
from .quiet_openvino import openvino

Export = Callable[[Path, bool], None]
"""Writes the graphs into a folder, in 8 bits or not."""

_FIRST_CALL = threading.Lock()
"""Two first calls at once can deadlock, between the GIL and OpenVINO's guard on a static value."""


class Graphs:
    """Compiled graphs, by the names of their files. Any thread may run one, `lanes` at once."""

    def __init__(self, made_from: Iterable[Path], export: Export, full_precision: bool) -> None:
        """`export` runs whenever a file in `made_from` is new."""
        core = openvino.Core()
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        precision = "bf16" if has_bf16 and not full_precision else "f32"
        self.lanes: int = core.get_property("CPU", "RANGE_FOR_STREAMS")[1]
        int8 = not full_precision and platform.machine() in ("x86_64", "AMD64")
        self.description = f"CPU ({self.lanes} cores, {'int8' if int8 else precision})"
        folder = _exported(made_from, export, int8)
        settings = {
            "INFERENCE_PRECISION_HINT": precision,
            "PERFORMANCE_HINT": "THROUGHPUT",
            "NUM_STREAMS": self.lanes,
            "ENABLE_CPU_PINNING": False,
            "CACHE_DIR": str(folder),
        }
        self._compiled = {
            file.stem: core.compile_model(file, "CPU", settings) for file in folder.glob("*.xml")
        }
        self._requests = threading.local()

    def run(self, name: str, pixels: Pixels) -> tuple[Any, ...]:
        """All of a graph's outputs."""
        requests = vars(self._requests)
        with nullcontext() if name in requests else _FIRST_CALL:
            if name not in requests:
                requests[name] = self._compiled[name].create_infer_request()
            return tuple(requests[name].infer(pixels, share_inputs=True).values())

    def run_filled(self, name: str, images: Pixels, count: int) -> NDArray[np.float32]:
        """A graph of fixed shape is faster, so a batch short of `count` is filled with repeats."""
        filled = np.resize(images, (count, *images.shape[1:]))
        answers: NDArray[np.float32] = self.run(name, filled)[0]
        return answers[: len(images)]


def _exported(made_from: Iterable[Path], export: Export, int8: bool) -> Path:
    digest = hashlib.sha256(f"{openvino.get_version()} {int8}".encode())
    for file in (*made_from, *map(Path(__file__).with_name, ("tracing.py", "int8.py"))):
        digest.update(file.read_bytes())
    folder = cache_folder() / "graphs" / digest.hexdigest()[:20]
    if not folder.exists():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                draft = Path(scratch, "draft")
                draft.mkdir()
                export(draft, int8)
                # It fails if another process has just put the same graphs there.
                with suppress(OSError):
                    draft.rename(folder)
        except OSError as error:
            raise PlaneSightError(
                f"{cache_folder()}: the compiled model cannot be stored ({error.strerror}). "
                "Set PLANESIGHT_CACHE to a folder that can be written."
            ) from error
    return folder
