"""The shipped detector's accuracy, and what its scout and its fast precision cost."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from unittest.mock import patch

from planesight.backend.detection.detector import load_detector
from planesight.backend.evaluation.matching import pooled
from planesight.backend.evaluation.scores import Share, recall_between
from planesight.backend.evaluation.summary import decimal, figures, out_of
from planesight.backend.evaluation.trial import Trial, run_trial
from planesight.backend.imagery.source import rasters_in
from planesight.backend.labels.dataset import read_ground, read_labels
from planesight.backend.labels.image import LabelledImage

from .report import print_table
from .scenes import Data

LIGHT_AIRCRAFT_PX = (16, 30)


def measure(data: Data, model: Path | None, every: int) -> None:
    """Print the figures of the default settings, on each `every`-th image."""
    detector = load_detector(model)
    print(f"{detector.name} on {detector.device}, at its threshold of {detector.threshold:g}")
    val = _labelled(data, "val", every)
    airbus = [image for image in val if image.path.name.startswith("airbus-")]
    ground = [image for image in val if not image.aircraft] + read_ground(data.ground()[::every])
    images = {"val": val, "val, Airbus": airbus, "test": _labelled(data, "test", every)}
    trials = {name: run_trial(each, detector) for name, each in images.items()}
    scores = {name: trial.scores() for name, trial in trials.items()}
    clutter = run_trial(ground, detector).scores()
    poses = figures(run_trial(_labelled(data, "oriented", every), detector).scores(nose_first=True))

    false_finds = f"{clutter.false_finds_per_100_mpx:.1f} ({clutter.false_finds} finds)"
    rows = [
        ("Figure", "Target", "Measured"),
        ("F1 on `test`, an easier part of RSOD", "≥ 0.96", decimal(scores["test"].f1)),
        (
            "Small-aircraft recall on `test`",
            "≥ 0.96",
            out_of(scores["test"].recall_by_size["small"]),
        ),
        ("F1 on the Airbus scenes of `val`", "≥ 0.985", decimal(scores["val, Airbus"].f1)),
        (
            f"False finds per 100 Mpx, on {clutter.megapixels:.0f} Mpx with no aircraft",
            "≤ 5",
            false_finds,
        ),
        ("`oriented`: found, nose within 15°", "≥ 0.92", poses["Found, nose within 15°"]),
        ("`oriented`: median error of length", "≤ 8%", poses["Median error of length"]),
        ("`oriented`: median error of span", "≤ 8%", poses["Median error of span"]),
    ]
    print_table("Accuracy with the default settings", rows)
    columns = [figures(each) for each in scores.values()]
    details = [(name, *(column[name] for column in columns)) for name in columns[0]]
    print_table("By data set", [("", *scores), *details])
    bands = [
        (name, f"{band.low:.2f} to {band.high:.2f}", decimal(band.mean_score), out_of(band.right))
        for name in ("val", "test")
        for band in scores[name].calibration
    ]
    print_table("Calibration", [("Set", "Finds scoring", "Mean score", "Right"), *bands])


def measure_cost_of_speed(data: Data, model: Path | None, every: int) -> None:
    """Print the default settings' figures beside those of `--exhaustive` in full precision."""
    fast = load_detector(model)
    with patch.dict(os.environ, PLANESIGHT_FULL_PRECISION="1"):
        thorough = load_detector(model)
    rows = [("Figure", "Default", "Exhaustive, float32", "Fall", "Target")]
    for name, gsd_m in ("val", None), ("test", 0.5):
        images = _labelled(data, name, every, gsd_m)
        trials = run_trial(images, fast), run_trial(images, thorough, exhaustive=True)
        f1s = (trial.scores().f1 for trial in trials)
        rows.append((f"F1 on `{name}`", *_with_fall(f1s), "falls ≤ 0.005"))
    light = [_light_aircraft_recall(trial) for trial in trials]
    name = f"Recall of the {light[0].whole} aircraft of 16 to 30 px in `test`"
    rows.append((name, *_with_fall(share.value for share in light), "≥ 0.8, falls ≤ 0.01"))
    print_table("What speed costs (`test` is given 0.5 m)", rows)


def _labelled(
    data: Data, name: str, every: int, gsd_m: float | None = None
) -> Sequence[LabelledImage]:
    folder = data.aircraft / name
    return read_labels(rasters_in(folder)[::every] or [folder], gsd_m=gsd_m).images


def _light_aircraft_recall(trial: Trial) -> Share:
    return recall_between(pooled(trial.pairings).at(trial.threshold), *LIGHT_AIRCRAFT_PX)


def _with_fall(pair: Iterable[float | None]) -> tuple[str, str, str]:
    default, exhaustive = pair
    fall = None if default is None or exhaustive is None else exhaustive - default
    return decimal(default), decimal(exhaustive), decimal(fall)
