"""The `train_detector` job: imagery and labels in; a model, and scores before and after, out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .detection.detector import load_detector
from .detection.job import check_options
from .evaluation.scores import Scores
from .evaluation.summary import describe, figures, table
from .evaluation.trial import run_trial
from .imagery.area import Area
from .labels.dataset import Imagery, is_vector, read_ground, read_labels
from .labels.image import LabelledImage
from .labels.pictures import load_pictures
from .labels.split import keep_out
from .models.config import DENSE_BLOCKS, PRESETS
from .models.manifest import SHIPPED_DETECTOR, read_manifest
from .outputs.atomic import require_writable
from .protocol import PlaneSightError, Progress, no_progress
from .training.recipe import Recipe

IMAGENET = "imagenet"


@dataclass(frozen=True)
class TrainingSummary:
    """The new model, and how it does on imagery that it was not trained on."""

    out: Path
    before: Scores | None
    """Those of the model that was fine-tuned. None for a start from ImageNet's weights."""
    after: Scores
    notes: tuple[str, ...]
    """What was left out or assumed in reading the labels, a line each."""
    report: tuple[str, ...]
    """The scores as lines of text, for a fixed-width font."""


def train_detector(
    imagery: Imagery,
    labels: str | Path | None = None,
    *,
    out: str | Path,
    ground: Imagery = (),
    validation: Imagery = (),
    validation_labels: str | Path | None = None,
    keep_out_share: float = 0.2,
    classes: Sequence[str] = (),
    nose_first: bool = False,
    area: Area | str | Path | None = None,
    gsd_m: float | None = None,
    start: str | Path | None = None,
    preset: str | None = None,
    depth: int | None = None,
    steps: int | None = None,
    scout_steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> TrainingSummary:
    """Trains a detector on labelled `imagery`, and on `ground` that holds no aircraft.

    `start` is a model file to fine-tune, or "imagenet". It defaults to the shipped model or, with
    a `preset` or a `depth`, to ImageNet's weights. Scores are taken on `validation`, or else on a
    seeded share that is kept out. A stopped run resumes when the same call is made again.
    """
    out, recipe = Path(out), _recipe(start, preset, depth, steps, scout_steps, seed)
    check_options(None, gsd_m, "box")
    if not 0 < keep_out_share < 1:
        raise PlaneSightError(
            f"The share to keep out must be between 0 and 1, not {keep_out_share}"
        )
    if out.suffix != ".safetensors":
        raise PlaneSightError(f"{out}: a model's name must end in .safetensors")
    require_writable(out, overwrite)

    # The paper reads every image at its own pixel size, and uses only those with aircraft.
    as_paper = recipe.preset == "paper"
    read = partial(
        read_labels, classes=classes, gsd_m=gsd_m, trust_label_gsd=not as_paper, progress=progress
    )
    dataset = read(imagery, labels, area=area)
    notes, images = (
        dataset.notes,
        [each for each in dataset.images if each.aircraft or not as_paper],
    )
    if not any(image.aircraft for image in images):
        raise PlaneSightError(f"{labels or dataset.images[0].path}: the labels hold no aircraft")
    if validation:
        checks = read(validation, validation_labels or (labels if is_vector(labels) else None))
        notes, kept = notes + checks.notes, checks.images
        training = _without(images, kept)
        if not any(image.aircraft for image in training):
            raise PlaneSightError("Every labelled image is scored on, so none is left to train on")
    else:
        training, kept = keep_out(images, keep_out_share, seed)
    training += _without(read_ground(ground, progress=progress), images + kept)

    def stage(first: float, last: float) -> Progress:
        return lambda done, activity: progress(first + done * (last - first), activity)

    def scores_of(model: Path, progress: Progress) -> Scores:
        progress(0, "Loading the model")
        return run_trial(kept, load_detector(model, device), progress=progress).scores(nose_first)

    before = scores_of(recipe.start, stage(0, 0.02)) if recipe.start else None
    pictures = load_pictures(training, nose_first, seed, stage(0.02, 0.04))

    from .training.run import train  # only now, since importing torch takes seconds

    out.parent.mkdir(parents=True, exist_ok=True)
    train(pictures, out, recipe, device=device, progress=stage(0.04, 0.98))
    after = scores_of(out, stage(0.98, 1))
    return TrainingSummary(out, before, after, tuple(notes), _report(len(kept), before, after))


def _recipe(
    start: str | Path | None,
    preset: str | None,
    depth: int | None,
    steps: int | None,
    scout_steps: int | None,
    seed: int,
) -> Recipe:
    for name, value, known in ("preset", preset, PRESETS), ("depth", depth, DENSE_BLOCKS):
        if value is not None and value not in known:
            raise PlaneSightError(f"The {name} must be {' or '.join(map(str, known))}, not {value}")
    for name, count in ("steps", steps), ("scout's steps", scout_steps), ("seed", seed):
        if count is not None and count < 0:
            raise PlaneSightError(f"The {name} must be 0 or more, not {count}")
    model = None
    if str(start).lower() != IMAGENET and (start or not (preset or depth)):
        model = Path(start or SHIPPED_DETECTOR)
        if preset or depth:
            raise PlaneSightError(f"{model}: a model keeps its own preset and depth; give neither")
        read_manifest(model)
    return Recipe(model, preset or Recipe.preset, depth or Recipe.depth, steps, scout_steps, seed)


def _without(images: list[LabelledImage], others: list[LabelledImage]) -> list[LabelledImage]:
    """One folder may lie inside another, and what is scored on must never be trained on."""
    taken = {image.path.resolve() for image in others}
    return [image for image in images if image.path.resolve() not in taken]


def _report(images: int, before: Scores | None, after: Scores) -> tuple[str, ...]:
    columns = {"Before": figures(before)} if before else {}
    columns["After"] = figures(after)
    rows = [(name, *(column[name] for column in columns.values())) for name in columns["After"]]
    heading = f"Scored on {describe(images, after)}, kept out of training"
    return (heading, "", *table([("", *columns), *rows]))
