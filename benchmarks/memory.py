"""Peak memory and time of `planesight detect`, on a scene and on one ten times its size."""

import sys
from pathlib import Path

from .processes import PLANESIGHT, detect_command, run
from .report import print_table
from .scenes import Data, size_mpx, wide_scene

# A process inherits its parent's peak, so a small one starts the command and does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def scenes(data: Data, larger_mpx: float) -> dict[str, list[Path]]:
    """The smaller and the larger scene, in each layout."""
    return {
        layout: [wide_scene(data, mpx, layout == "tiled") for mpx in (larger_mpx / 10, larger_mpx)]
        for layout in ("tiled", "striped")
    }


def measure(data: Data, larger_mpx: float) -> None:
    """Print the peaks for tiled and for striped scenes."""
    rows = [("Layout", "Mpx", "Peak MiB", "Against the smaller", "Seconds", "Seconds per 100 Mpx")]
    # Compiling the model, which happens once on a machine, is not what is measured here.
    run(PLANESIGHT, "doctor", "--device", "cpu")
    for layout, pair in scenes(data, larger_mpx).items():
        peaks_mib = []
        for scene in pair:
            output = run(sys.executable, "-c", MEASURE, *detect_command(scene), "--device", "cpu")
            taken_s, peak_mib = map(float, output.split())
            peaks_mib.append(peak_mib)
            size, growth = size_mpx(scene), peak_mib / peaks_mib[0] - 1
            memory = (f"{size:.0f}", f"{peak_mib:.0f}", f"{growth:+.0%}")
            rows.append((layout, *memory, f"{taken_s:.1f}", f"{100 * taken_s / size:.2f}"))
    print_table("Memory on the CPU (targets: at most 2,048 MiB, and within 25%)", rows)
