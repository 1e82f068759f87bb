"""Lets the detector be imported from a checkout on a host with only torch and torchvision."""

import importlib.util
import json
import sys
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import torch
from torchvision.ops import nms

from . import ROOT

_TYPES = {"F16": torch.float16, "F32": torch.float32, "I64": torch.int64}


def prepare() -> None:
    """Make the checkout the package `planesight`, and stand in for absent libraries."""
    _module("planesight", __path__=[str(ROOT)])
    if not importlib.util.find_spec("safetensors"):
        _module("safetensors", SafetensorError=ValueError, safe_open=_safe_open)
        _module("safetensors.torch", load_file=_load_file, save=None)
    if not importlib.util.find_spec("shapely"):
        print("Without shapely, finds are merged by their upright boxes, on both devices.")
        _module(
            "planesight.backend.detection.merge",
            distinct_places=lambda rows, most: rows[_survivors(rows[:, 1:5], rows[:, 0], most)],
            distinct_aircraft=lambda finds: finds[_survivors(finds.boxes_px, finds.scores, 0.4)],
        )


def _survivors(boxes: Any, scores: Any, most_overlap: float) -> Any:
    return nms(torch.tensor(boxes).float(), torch.tensor(scores).float(), most_overlap).numpy()


def _module(name: str, **contents: object) -> None:
    sys.modules[name] = sys.modules.get(name) or ModuleType(name)
    vars(sys.modules[name]).update(contents)


def _header_and_data(path: Path) -> tuple[dict[str, Any], bytes]:
    content = path.read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    return json.loads(content[8:end]), content[end:]


def _safe_open(path: Path, framework: str) -> nullcontext[SimpleNamespace]:
    return nullcontext(SimpleNamespace(metadata=lambda: _header_and_data(path)[0]["__metadata__"]))


def _load_file(path: Path) -> dict[str, torch.Tensor]:
    header, data = _header_and_data(path)
    del header["__metadata__"]
    return {
        name: torch.frombuffer(
            bytearray(data[slice(*entry["data_offsets"])]), dtype=_TYPES[entry["dtype"]]
        ).reshape(entry["shape"])
        for name, entry in header.items()
    }
