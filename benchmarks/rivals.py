"""What PlaneSight is timed against: the peer, the paper's own pipeline, and reading alone."""

import json
import math
import sys
import sysconfig
from pathlib import Path
from statistics import median

import numpy as np
import rasterio
from planesight.backend.models.config import PAPER_OVERLAP_PX, PAPER_TILE_PX, PRESETS
from rasterio.windows import Window

from . import WORKSPACE
from .processes import run, seconds

PAPER_TILES_TIMED = 3
_PEER = WORKSPACE / "peer"
_PEER_PYTHON = _PEER / "bin" / "python"
_PEER_SCRIPT = Path(__file__).with_name("peer.py")


def set_up_peer(airport: Path) -> None:
    """Build the peer's environment and graphs, once. It borrows our torch, which is gigabytes."""
    if (ready := _PEER / "ready").exists():
        return
    print("Setting up the peer: Ultralytics, SAHI and NNCF, from PyPI", file=sys.stderr)
    run(sys.executable, "-m", "venv", _PEER)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(_PEER)}))
    (packages / "planesight-libraries.pth").write_text(sysconfig.get_path("purelib"))
    run(_PEER_PYTHON, "-m", "pip", "install", "-r", _PEER_SCRIPT.with_name("peer-requirements.txt"))
    run(_PEER_PYTHON, "-I", _PEER_SCRIPT, "export", _PEER, airport)
    ready.touch()


def peer_process(precision: str, scene: Path, runs: int) -> list[float]:
    """Start the peer, and return the seconds that it took for each of its runs over the scene."""
    model = _PEER / f"{precision}_openvino_model"
    output = run(_PEER_PYTHON, "-I", _PEER_SCRIPT, "detect", model, scene, runs)
    return list(json.loads(output.splitlines()[-1]))


def paper_tile_s(airport: Path) -> float:
    """Seconds a tile for the `paper` preset in plain torchvision: untrained, in float32."""
    import torch
    from planesight.backend.models.ms_densenet import MSDenseNet

    with rasterio.open(airport) as raster:
        tile = torch.from_numpy(raster.read(out_shape=(3, PAPER_TILE_PX, PAPER_TILE_PX)))
    model = MSDenseNet(PRESETS["paper"]).eval()
    with torch.inference_mode():
        times = seconds(lambda: model.survey(tile.permute(1, 2, 0)[None]), 1 + PAPER_TILES_TIMED)
    return median(times[1:])


def paper_tiles(scene: Path) -> int:
    """How many tiles the paper's pipeline cuts a scene into."""
    with rasterio.open(scene) as raster:
        step_px = PAPER_TILE_PX - PAPER_OVERLAP_PX
        return math.prod(math.ceil((side - PAPER_OVERLAP_PX) / step_px) for side in raster.shape)


def read_only(scene: Path) -> None:
    """Decode every pixel on all cores, and do nothing with them."""
    with rasterio.Env(GDAL_CACHEMAX=64), rasterio.open(scene, num_threads="all_cpus") as raster:
        band = np.empty((512, raster.width, 3), np.uint8)
        for top in range(0, raster.height, len(band)):
            rows = band[: raster.height - top]
            raster.read(window=Window(0, top, raster.width, len(rows)), out=rows.transpose(2, 0, 1))
