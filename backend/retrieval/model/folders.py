"""Folders of class folders, and unlabelled imagery, read as a gallery would read them."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...imagery.source import Source, list_sources, rasters_in
from ...models.views import Pixels
from ...protocol import PlaneSightError, Progress
from ..framing import plan_query, plan_tiles
from ..pictures import read_whole
from .recipe import PictureSet
from .scoring import resized

SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "test", "testing"}
MOST_GROUND_PX = 1e9
"""It is all held in memory."""


def class_files(folder: Path) -> dict[Path, str]:
    """Each picture's class: the first folder on the way to it, other than `train` and the like."""
    if not folder.is_dir():
        raise PlaneSightError(f"{folder}: no such folder")
    classes = {}
    for file in rasters_in(folder):
        way = file.relative_to(folder).parts[:-1]
        if way:
            classes[file] = way[1] if way[1:] and way[0].lower() in SPLIT_NAMES else way[0]
    names = set(classes.values())
    if len(names) < 2 or len(names) == len(classes):
        raise PlaneSightError(
            f"{folder}: needs two or more folders, one for each class, with several pictures each"
        )
    return classes


def read_set(
    folder: Path, classes: dict[Path, str], most_px: int, progress: Progress
) -> PictureSet:
    """The pictures as squares, shrunk if they are larger than `most_px`."""
    pictures = []
    for number, file in enumerate(classes):
        progress(number / len(classes), "Reading pictures")
        picture = read_whole(plan_query(Source(file), None, None))[0]
        pictures.append(resized(picture, min(most_px, max(picture.shape[:2]))))
    return PictureSet(os.path.basename(os.path.abspath(folder)), pictures, list(classes.values()))


def read_ground(imagery: Sequence[str | Path], progress: Progress) -> list[Pixels]:
    """Each raster whole, at the scale at which a gallery tiles it."""
    plans = [plan_tiles(source, None, None)[0] for source in list_sources(imagery)]
    if (count := sum(plan.grid.width * plan.grid.height for plan in plans)) > MOST_GROUND_PX:
        raise PlaneSightError(
            f"The ground has {count / 1e6:,.0f} megapixels, and the limit is "
            f"{MOST_GROUND_PX / 1e6:,.0f}"
        )
    scenes = []
    for number, plan in enumerate(plans):
        progress(number / len(plans), "Reading the ground")
        scenes.append(read_whole(plan)[0])
    return scenes
