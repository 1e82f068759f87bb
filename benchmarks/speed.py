"""Seconds from file to aircraft through each interface, beside the rivals in the same run."""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from planesight.backend import detect

from scripts.desktop import IN_QGIS, install_plugin

from . import ROOT, rivals
from .processes import FINDS, PLANESIGHT, detect_command, run, seconds
from .report import print_table
from .scenes import Data, airport, size_mpx, wide_scene

PEER = "Peer on OpenVINO, {}"
Times = dict[str, float]


def measure(data: Data, wide_mpx: float, runs: int, through_qgis: bool) -> None:
    """Print a table for each scene. Quick jobs are medians of `runs`; the wide scene runs once."""
    small, screenful, whole = (
        airport(data, *px) for px in ((800, 800), (1920, 1080), (2560, 2560))
    )
    wide = wide_scene(data, wide_mpx) if data.rsscn7 else None
    rivals.set_up_peer(whole)
    summary = detect(
        [whole], FINDS, overwrite=True
    )  # This also fills the cache of compiled models.
    print(f"{summary.model} on {summary.device}. The airport has {summary.count} finds.")
    print("The peer is untrained, which favours it: it has no finds to suppress or write.")

    dock: dict[Path, Times] = {}
    qgis_process: dict[Path, Times] = {}
    if through_qgis:
        dock = _through_dock([screenful, whole, *filter(None, [wide])])
        qgis_process = _through_qgis_process([small, *filter(None, [wide])])
    paper_tile_s = rivals.paper_tile_s(whole)

    def typical(action: Callable[[], object], count: int = runs) -> float:
        return median(seconds(action, count))

    def slow_rivals(scene: Path, count: int) -> Times:
        tiles = rivals.paper_tiles(scene)
        paper = f"`paper` preset in torchvision ({rivals.PAPER_TILES_TIMED} of {tiles} tiles timed)"
        reading_s = typical(partial(rivals.read_only, scene), count)
        return {paper: paper_tile_s * tiles, "Reading alone, with rasterio": reading_s}

    def in_python(scene: Path, count: int) -> Times:
        return {"Python, warm": typical(lambda: detect([scene], FINDS, overwrite=True), count)}

    times = {
        "`planesight --help` (target: 0.3)": typical(partial(run, PLANESIGHT, "--help")),
        "Command, a new process (target: 2)": typical(partial(run, *detect_command(small))),
        **qgis_process.get(small, {}),
        **in_python(small, runs),
    }
    _print("An 800 px picture", times)
    times = {**dock.get(screenful, {}), **in_python(screenful, runs)}
    _print("A screenful, 1920 × 1080 px (target for the dock: 0.5 s)", times)

    times = {**in_python(whole, runs), **dock.get(whole, {})}
    for precision in ("bf16", "int8"):
        times[PEER.format(precision)] = median(rivals.peer_process(precision, whole, runs + 1)[1:])
    _print(
        "A 2560 px airport, warm (targets: 3 s, and twice the peer)",
        times | slow_rivals(whole, runs),
    )

    if wide is None:
        print("\nThe wide scene was left out: name a copy of RSSCN7 with --rsscn7.")
        return
    times = {"Command, a new process": typical(partial(run, *detect_command(wide)), 1)}
    times |= qgis_process.get(wide, {}) | dock.get(wide, {}) | in_python(wide, 1)
    for precision in ("bf16", "int8"):
        times[PEER.format(precision)] = typical(partial(rivals.peer_process, precision, wide, 1), 1)
    title = f"A {size_mpx(wide):.0f} Mpx scene, start-up included (target: twice the peer)"
    _print(title, times | slow_rivals(wide, 1))


def _print(title: str, times: Times) -> None:
    rows = [["Run", "Seconds"], *([name, f"{taken_s:.2f}"] for name, taken_s in times.items())]
    if peer_s := times.get(PEER.format("bf16")):
        first_s = next(iter(times.values()))
        rows[0] += ["Time, against the first row", "Speed, against the bf16 peer"]
        for row, taken_s in zip(rows[1:], times.values(), strict=True):
            row += [f"{taken_s / first_s:.2f}×", f"{peer_s / taken_s:.2f}×"]
    print_table(title, rows)


def _through_dock(scenes: list[Path]) -> dict[Path, Times]:
    lines = run(sys.executable, ROOT / "scripts" / "time_dock.py", *scenes).splitlines()
    clicks = [json.loads(line) for line in lines if line.startswith("{")]
    return {
        scene: {"Dock, warm, from click to drawn polygons": click["seconds"]}
        for scene, click in zip(scenes, clicks, strict=True)
    }


def _through_qgis_process(scenes: list[Path]) -> dict[Path, Times]:
    with TemporaryDirectory() as folder:
        profiles = install_plugin(Path(folder))
        environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(profiles)}
        qgis_process = partial(run, IN_QGIS, "qgis_process", env=environment)

        def detect_in(scene: Path) -> None:
            settings = (f"INPUT={scene}", f"OUTPUT={FINDS}", "OVERWRITE=true")
            qgis_process("run", "planesight:detectaircraft", "--", *settings)

        name = "`qgis_process`, a new process"
        return {scene: {name: seconds(partial(detect_in, scene), 1)[0]} for scene in scenes}
