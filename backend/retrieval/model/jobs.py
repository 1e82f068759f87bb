"""The jobs `train_retriever` and `evaluate_retriever`: class folders in, a model and scores out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...engines.choice import why_not_gpu
from ...evaluation.summary import table
from ...outputs.atomic import require_writable
from ...protocol import PlaneSightError, Progress, no_progress
from .embedder import load_embedder
from .folders import class_files, read_ground, read_set
from .manifest import SHIPPED_RETRIEVER, Design, read_manifest
from .recipe import PRESET_STEPS, PictureSet, Recipe
from .scoring import RetrievalScores, score_model, split_rows

SIDES_PX = range(64, 513)
KEPT_DETAIL = 1.6
"""Pictures are held at up to this many times the model's side, for views that zoom in."""


@dataclass(frozen=True)
class RetrieverSummary:
    """A model, and how well it ranks."""

    model: Path
    scores: dict[str, list[RetrievalScores]]
    """For each folder: against all its pictures, then against the queries alone."""
    report: tuple[str, ...]
    """The scores as lines of text, for a fixed-width font."""


def train_retriever(
    folders: str | Path | Sequence[str | Path],
    *,
    out: str | Path,
    preset: str | None = None,
    ground: Sequence[str | Path] = (),
    start: str | Path | None = None,
    steps: int | None = None,
    side_px: int | None = None,
    keep_out_share: float = 0.2,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> RetrieverSummary:
    """Trains a retriever on folders of class folders, and scores it on a share that is kept out.

    The `preset` is "paper" for one folder and "planesight" for several, or with unlabelled
    `ground`. `start` is a model file to fine-tune, or "shipped", in place of ImageNet's weights.
    A stopped run resumes when the same call is made again.
    """
    out = Path(out)
    paths = [Path(each) for each in ([folders] if isinstance(folders, str | Path) else folders)]
    preset = preset or ("paper" if len(paths) == 1 and not ground else "planesight")
    recipe = _recipe(preset, start, steps, side_px, seed)
    why_not_gpu(device)
    if not paths:
        raise PlaneSightError("Name a folder of class folders to train on")
    if ground and preset == "paper":
        raise PlaneSightError("The preset paper learns from classes alone, so it takes no ground")
    if not 0 <= keep_out_share < 1:
        raise PlaneSightError(f"The share to keep out must be 0 to under 1, not {keep_out_share}")
    if out.suffix != ".safetensors":
        raise PlaneSightError(f"{out}: a model's name must end in .safetensors")
    require_writable(out, overwrite)

    listed = {path: class_files(path) for path in paths}
    reading, scoring = _stage(progress, 0.01, 0.04), _stage(progress, 0.94, 1)
    scenes = read_ground(ground, _stage(progress, 0, 0.01))
    sets = {
        path: _read(path, files, recipe.design.side_px, _nth(reading, number, len(listed)))
        for number, (path, files) in enumerate(listed.items())
    }
    rows = {path: split_rows(each.classes, keep_out_share, seed) for path, each in sets.items()}

    from .training import train  # only now, since importing torch takes seconds

    out.parent.mkdir(parents=True, exist_ok=True)
    taught = [each.part(rows[path][0]) for path, each in sets.items()]
    train(taught, out, recipe, ground=scenes, device=device, progress=_stage(progress, 0.04, 0.94))
    embedder = load_embedder(out, device)
    scores = {
        str(path): score_model(embedder, each, rows[path][1], _nth(scoring, number, len(sets)))
        for number, (path, each) in enumerate(sets.items())
        if len(rows[path][1])
    }
    return RetrieverSummary(out, scores, _report(scores))


def evaluate_retriever(
    folder: str | Path,
    *,
    model: str | Path | None = None,
    query_share: float = 0.2,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = no_progress,
) -> RetrieverSummary:
    """Scores a retriever on a folder of class folders.

    The queries are those that training keeps out with the same share and seed. 1 asks with all.
    """
    if not 0 < query_share <= 1:
        raise PlaneSightError(f"The share of queries must be over 0 and up to 1, not {query_share}")
    _require_count("seed", seed)
    folder, model = Path(folder), Path(model or SHIPPED_RETRIEVER)
    embedder = load_embedder(model, device)
    pictures = _read(folder, class_files(folder), embedder.side_px, _stage(progress, 0, 0.3))
    queries = np.arange(len(pictures.classes))
    if query_share < 1:
        queries = split_rows(pictures.classes, query_share, seed)[1]
    scores = {str(folder): score_model(embedder, pictures, queries, _stage(progress, 0.3, 1))}
    return RetrieverSummary(model, scores, _report(scores))


def _recipe(
    preset: str, start: str | Path | None, steps: int | None, side_px: int | None, seed: int
) -> Recipe:
    if preset not in PRESET_STEPS:
        raise PlaneSightError(f"The preset must be {' or '.join(PRESET_STEPS)}, not {preset}")
    steps = PRESET_STEPS[preset] if steps is None else steps
    _require_count("steps", steps)
    _require_count("seed", seed)
    model = None if start is None else SHIPPED_RETRIEVER if start == "shipped" else Path(start)
    design = read_manifest(model).design if model else Design()
    if side_px is not None:
        if side_px not in SIDES_PX:
            raise PlaneSightError(
                f"The side must be {SIDES_PX[0]} to {SIDES_PX[-1]} px, not {side_px}"
            )
        design = replace(design, side_px=side_px)
    return Recipe(preset, steps, design, model, seed)


def _require_count(name: str, count: int) -> None:
    if count < 0:
        raise PlaneSightError(f"The {name} must be 0 or more, not {count}")


def _read(folder: Path, files: dict[Path, str], side_px: int, progress: Progress) -> PictureSet:
    return read_set(folder, files, round(KEPT_DETAIL * side_px), progress)


def _stage(progress: Progress, first: float, last: float) -> Progress:
    return lambda done, activity: progress(first + done * (last - first), activity)


def _nth(progress: Progress, number: int, count: int) -> Progress:
    return _stage(progress, number / count, (number + 1) / count)


def _report(scores: dict[str, list[RetrievalScores]]) -> tuple[str, ...]:
    rows = [
        (
            folder,
            str(each.queries),
            str(each.gallery),
            ranking,
            f"{score.mean_average_precision:.2f}",
            f"{score.precision_in_top_ten:.2f}",
        )
        for folder, galleries in scores.items()
        for each in galleries
        for ranking, score in (("Euclidean", each.euclidean), ("as searched", each.as_searched))
    ]
    heading = ("Folder", "Queries", "Gallery", "Ranking", "mAP %", "Top ten %")
    return tuple(table([heading, *rows])) if rows else ()
