"""Measures PlaneSight on this machine, and prints Markdown tables. Keep the machine idle.

parts (by default search, speed, analysis and review):
  speed       the dock, qgis_process, the command and Python, beside the rivals
  memory      peak memory on a scene and on one a tenth its size, tiled and striped
  accuracy    F1, false finds, headings, sizes and calibration, with the default settings
  exhaustive  those settings against --exhaustive in full precision
  search      indexing, a warm query, and a million entries beside FAISS
  unseen      mAP of the shipped retriever on RSSCN7, through `planesight search`
  again       how often a search finds a shifted and turned place again
  analysis    compare, count and report on large results
  review      from a key to the next find, among 10,000
  archive     time and memory on a folder of many scenes
  backbones   MS-DenseNet-41, 65, 77 and 121 after one short training each
  fine-tune   a fine-tune on 20 images of a new kind
  prepare     only build the scenes and the peer's environment, which the others do at need

Two more run on their own: python -m benchmarks.gpu, and benchmarks.retriever_comparison
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from planesight.backend.protocol import PlaneSightError

from . import (
    ROOT,
    accuracy,
    analysis,
    archive,
    found_again,
    learning,
    memory,
    review,
    rivals,
    scenes,
    similar,
    speed,
    unseen_scenes,
)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    # A child inherits this process's peak memory, so search goes before speed imports torch.
    add("parts", nargs="*", default=["search", "speed", "analysis", "review"], metavar="PART")
    aircraft = os.environ.get("AIRCRAFT", ROOT.parent / "shared" / "data" / "aircraft")
    add("--aircraft", type=Path, default=aircraft, help="the labelled data's folder, or $AIRCRAFT")
    add("--rsscn7", type=Path, default=os.environ.get("RSSCN7"), help="a copy of it, or $RSSCN7")
    add("--wide-mpx", type=float, default=400, help="the wide scene's size (400)")
    add("--memory-mpx", type=float, default=1000, help="the larger scene's size for memory (1000)")
    add("--runs", type=int, default=5, help="of each quick job, for a median (5)")
    add("--no-qgis", action="store_true", help="leave out the dock and qgis_process")
    add("--model", type=Path, help="the model to score, instead of the shipped one")
    add("--every", type=int, default=1, metavar="N", help="score only each Nth image")
    options = parser.parse_args()
    data = scenes.Data(options.aircraft.absolute(), options.rsscn7)

    def prepare() -> None:
        rivals.set_up_peer(scenes.airport(data, 2560, 2560))
        scenes.wide_scene(data, options.wide_mpx)
        memory.scenes(data, options.memory_mpx)

    parts: dict[str, Callable[[], None]] = {
        "speed": lambda: speed.measure(data, options.wide_mpx, options.runs, not options.no_qgis),
        "memory": lambda: memory.measure(data, options.memory_mpx),
        "accuracy": lambda: accuracy.measure(data, options.model, options.every),
        "exhaustive": lambda: accuracy.measure_cost_of_speed(data, options.model, options.every),
        "search": lambda: similar.measure(data, not options.no_qgis),
        "unseen": lambda: unseen_scenes.measure(data),
        "again": lambda: found_again.measure(data),
        "analysis": analysis.measure,
        "review": review.measure,
        "archive": lambda: archive.measure(data),
        "backbones": lambda: learning.compare_backbones(data),
        "fine-tune": lambda: learning.fine_tune(data),
        "prepare": prepare,
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is called {', '.join(unknown)}; there are {', '.join(parts)}")
    try:
        for name in options.parts:
            parts[name]()
    except PlaneSightError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
