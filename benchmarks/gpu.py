"""Whether a GPU finds what the CPU finds, and how fast. Needs only torch and torchvision.

Run `python -m benchmarks.gpu` in a checkout. If Ultralytics is installed, it times the peer too.
"""

import argparse
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.ops import box_iou

from . import bare_host
from .peer import TILE_PX, forbid_telemetry
from .processes import seconds
from .report import print_table

bare_host.prepare()
forbid_telemetry()

from planesight.backend.detection.detector import Detector  # noqa: E402
from planesight.backend.detection.finds import Finds  # noqa: E402
from planesight.backend.models.manifest import SHIPPED_DETECTOR  # noqa: E402
from planesight.backend.protocol import PlaneSightError  # noqa: E402
from planesight.backend.training.pictures import Picture  # noqa: E402
from planesight.backend.training.synthetic import drawn_picture  # noqa: E402

Pixels = NDArray[np.uint8]
PATCH_PITCH_PX = 512


@dataclass(frozen=True)
class SceneInMemory:
    pixels: Pixels
    width: int
    height: int

    def read(self, col: int, row: int, out: Pixels) -> None:
        out[:] = self.pixels[row : row + out.shape[0], col : col + out.shape[1]]


def drawn_scene(side_px: int) -> SceneInMemory:
    """Groups of drawn aircraft and decoys on grainy ground, some 20 to a megapixel."""
    rng = np.random.default_rng(0)
    pixels = rng.integers(110, 126, (side_px, side_px, 3), dtype=np.uint8)
    ground = [Picture(pixels[:PATCH_PITCH_PX, :PATCH_PITCH_PX].copy())]
    for top, left in np.ndindex(side_px // PATCH_PITCH_PX, side_px // PATCH_PITCH_PX):
        patch = drawn_picture(ground, rng).pixels
        pixels[top * PATCH_PITCH_PX :, left * PATCH_PITCH_PX :][: len(patch), : len(patch)] = patch
    return SceneInMemory(pixels, side_px, side_px)


def agreement(reference: Finds, other: Finds) -> tuple[str, ...]:
    """Both counts, the finds in common, and the largest differences among those."""
    overlaps = box_iou(torch.from_numpy(reference.boxes_px), torch.from_numpy(other.boxes_px))
    ours, theirs = np.nonzero(overlaps.numpy() > 0.7)
    score_gap = np.abs(reference.scores[ours] - other.scores[theirs]).max(initial=0)
    box_gap_px = np.abs(reference.boxes_px[ours] - other.boxes_px[theirs]).max(initial=0)
    counts = (len(reference), len(other), len(set(ours)))
    return (*map(str, counts), f"{score_gap:.3f}", f"{box_gap_px:.1f}")


def peer_on_tiles(pixels: Pixels, device: str) -> Callable[[], object]:
    """Untrained YOLO11n-OBB on SAHI's tiles of the scene, in one batch and half precision."""
    from ultralytics import YOLO

    model = YOLO("yolo11n-obb.yaml", task="obb")
    last = len(pixels) - TILE_PX
    starts = [*range(0, last, int(0.8 * TILE_PX)), last]
    tiles = [pixels[y : y + TILE_PX, x : x + TILE_PX] for y in starts for x in starts]
    return lambda: model(tiles, imgsz=TILE_PX, device=device, half=device != "cpu", verbose=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", choices=("cuda", "mps", "cpu"))
    parser.add_argument("--side", type=int, default=4096, help="of the scene, in px (1024 or more)")
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    try:
        tested = Detector(SHIPPED_DETECTOR, options.device, full_precision=False)
    except PlaneSightError as error:
        raise SystemExit(str(error)) from None
    reference = Detector(SHIPPED_DETECTOR, "cpu", full_precision=True)
    scene, threshold = drawn_scene(max(options.side, TILE_PX)), tested.threshold

    rows: list[tuple[str, ...]] = [("Mode", "CPU", "Device", "Both", "Score gap", "Box gap, px")]
    for mode, exhaustive in ("default", False), ("exhaustive", True):
        finds = (detector.find(scene, threshold, exhaustive) for detector in (reference, tested))
        rows.append((mode, *agreement(*finds)))
    print_table(f"Aircraft found on {tested.device}, and on the CPU in full precision", rows)

    # Each of these returns arrays on the host, so the device has finished when the clock stops.
    tile = np.ascontiguousarray(scene.pixels[:TILE_PX, :TILE_PX])
    jobs: dict[str, Callable[[], object]] = {
        "One exhaustive 1024 px tile (target on an H100: 5)": lambda: tested.engine.survey(tile),
        f"A {scene.width} px scene in memory": lambda: tested.find(scene, threshold),
    }
    if importlib.util.find_spec("ultralytics"):
        jobs["The peer, on that scene's tiles"] = peer_on_tiles(scene.pixels, options.device)
    times_s = {name: median(seconds(job, options.runs + 2)[2:]) for name, job in jobs.items()}
    rows = [("Job", "Median ms"), *((name, f"{1000 * s:.1f}") for name, s in times_s.items())]
    print_table(f"Speed on {tested.device}", rows)


if __name__ == "__main__":
    main()
