"""Running and timing other processes."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from . import ROOT, WORKSPACE

PLANESIGHT = Path(sys.executable).with_name("planesight")
FINDS = WORKSPACE / "finds.gpkg"


def run(*command: object, env: Mapping[str, str] | None = None) -> str:
    """A command's output. A failure ends the benchmark: it must never pass for a fast run."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, cwd=ROOT, env=env, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def seconds(action: Callable[[], object], runs: int) -> list[float]:
    """How long each of several calls takes."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return times


def detect_command(scene: Path) -> list[object]:
    """`planesight detect` with its default settings."""
    return [PLANESIGHT, "detect", scene, "--out", FINDS, "--overwrite"]
