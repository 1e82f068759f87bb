"""The `evaluate_detector` job: imagery and labels in; scores, a plot and a layer out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..detection.detector import load_detector
from ..detection.job import check_options
from ..imagery.area import Area
from ..labels.dataset import Dataset, Imagery, read_ground, read_labels
from ..outputs.atomic import atomic_file, require_writable
from ..outputs.files import check_output, write_layers
from ..protocol import PlaneSightError, Progress, no_progress
from .matching import pooled
from .outcomes import OUTCOMES_LAYER, outcomes_layer, shared_crs
from .plot import precision_recall_plot
from .scores import Scores, precision_recall
from .summary import calibration, describe, figures, table
from .trial import run_trial


@dataclass(frozen=True)
class EvaluationSummary:
    """How well a detector did."""

    model: str
    device: str
    images: int
    scores: Scores
    notes: tuple[str, ...]
    """What was left out or assumed in reading the labels, a line each."""
    report: tuple[str, ...]
    """The scores as lines of text, for a fixed-width font."""


def evaluate_detector(
    imagery: Imagery,
    labels: str | Path | None = None,
    *,
    out: str | Path | None = None,
    plot: str | Path | None = None,
    ground: Imagery = (),
    classes: Sequence[str] = (),
    nose_first: bool = False,
    area: Area | str | Path | None = None,
    gsd_m: float | None = None,
    threshold: float | None = None,
    exhaustive: bool = False,
    model: str | Path | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> EvaluationSummary:
    """Scores a detector on labelled `imagery`, and on `ground` that holds no aircraft.

    `out` gets the layer of hits, misses and false finds, and `plot` a PNG of precision against
    recall. `nose_first` says that the first edge of each oriented label crosses the nose, and adds
    scores for heading and size. `area` is the part that was labelled, if not all was.
    """
    check_options(threshold, gsd_m, "box")
    if out:
        check_output(Path(out), [OUTCOMES_LAYER], overwrite)
    if plot:
        if Path(plot).suffix.lower() != ".png":
            raise PlaneSightError(f"{plot}: the plot's name must end in .png")
        require_writable(Path(plot), overwrite)
    empty, dataset = read_ground(ground, gsd_m, progress), Dataset([], [])
    if imagery or not empty:
        dataset = read_labels(
            imagery, labels, classes=classes, gsd_m=gsd_m, area=area, progress=progress
        )
    images = dataset.images + empty
    if out:
        shared_crs(images)

    progress(0, "Loading the model")
    detector = load_detector(Path(model) if model else None, device)
    trial = run_trial(
        images, detector, threshold=threshold, exhaustive=exhaustive, progress=progress
    )
    scores = trial.scores(nose_first)
    if out:
        write_layers(Path(out), [outcomes_layer(images, trial)], overwrite)
    if plot:
        with atomic_file(Path(plot), overwrite) as draft:
            precision_recall_plot(precision_recall(pooled(trial.pairings)), scores).save(draft)

    heading = f"{detector.name} on {describe(len(images), scores)}"
    report = (heading, "", *table(list(figures(scores).items())), "", *calibration(scores))
    return EvaluationSummary(
        detector.name, detector.device, len(images), scores, tuple(dataset.notes), report
    )
