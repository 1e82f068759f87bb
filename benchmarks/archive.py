"""Time and peak memory of `planesight detect`, on a folder of scenes and on ten times as many."""

import shutil
import sys

from . import WORKSPACE
from .memory import MEASURE
from .processes import PLANESIGHT, detect_command, run
from .report import print_table
from .scenes import Data, airport

SIDE_PX = 256


def measure(data: Data, scenes: int = 1000) -> None:
    """Small scenes, so that what each one costs besides its pixels shows."""
    rows = [("Scenes", "Peak MiB", "Seconds", "Milliseconds a scene")]
    run(PLANESIGHT, "doctor", "--device", "cpu")
    scene = airport(data, SIDE_PX, SIDE_PX)
    for count in (scenes // 10, scenes):
        folder = WORKSPACE / f"archive-{count}"
        folder.mkdir(exist_ok=True)
        for number in range(count):
            shutil.copy(scene, folder / f"{number}.tif")
        output = run(sys.executable, "-c", MEASURE, *detect_command(folder), "--device", "cpu")
        taken_s, peak_mib = map(float, output.split())
        rows.append(
            (f"{count:,}", f"{peak_mib:.0f}", f"{taken_s:.1f}", f"{1e3 * taken_s / count:.0f}")
        )
    print_table(f"A folder of {SIDE_PX} px scenes, on the CPU", rows)
