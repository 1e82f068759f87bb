"""Finding the label files that go with some imagery, and the sheet that goes with each image."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from ..protocol import PlaneSightError
from .shapes import Sheet

_IMAGE_FOLDERS = ("images", "jpegimages")


def label_files(imagery: Sequence[Path], labels: Path | None) -> list[Path]:
    """The files at `labels`; else those among the imagery, or beside its `images` folder."""
    if labels is not None:
        if not labels.exists():
            raise PlaneSightError(f"{labels}: no such file or folder")
        return _visible(labels.rglob("*")) if labels.is_dir() else [labels]
    searches = set()
    for path in map(Path.resolve, imagery):
        folder = path if path.is_dir() else path.parent
        roots = [f.parent for f in (folder, folder.parent) if f.name.lower() in _IMAGE_FOLDERS]
        searches.add((roots[0], "**/*") if roots else (folder, "**/*" if path.is_dir() else "*"))
    return _visible(file for folder, pattern in searches for file in folder.glob(pattern))


def sheet_of_each(images: Sequence[Path], sheets: Sequence[Sheet]) -> dict[Path, Sheet]:
    """Pair images with sheets by name. Where a name repeats (train/1, val/1), folders decide."""
    named: dict[str, tuple[list[Path], list[Sheet]]] = defaultdict(lambda: ([], []))
    for image in images:
        named[name_of(image)][0].append(image)
    for sheet in sheets:
        named[name_of(sheet.image_name)][1].append(sheet)

    paired = {}
    for namesakes, candidates in named.values():
        likeness = {(i, n): _likeness(i, s) for i in namesakes for n, s in enumerate(candidates)}
        while likeness:
            image, number = max(likeness, key=likeness.__getitem__)
            best = likeness.pop((image, number))
            for rival in [pair for pair in likeness if pair[0] == image or pair[1] == number]:
                if likeness.pop(rival) < best:
                    continue
                file = candidates[number].file
                if rival[0] != image:
                    raise PlaneSightError(f"{file}: could be about {image} or {rival[0]}; give one")
                raise PlaneSightError(
                    f"{image}: labelled in both {file} and {candidates[rival[1]].file}; "
                    "choose with --labels"
                )
            paired[image] = candidates[number]
    return paired


def name_of(path: PurePath) -> str:
    """What an image and its label file have in common."""
    return path.stem.casefold()


def _likeness(image: Path, sheet: Sheet) -> tuple[int, int]:
    """The words that their paths share; then, the fewer others the better."""
    own, other = _words(image.resolve()), _words(sheet.file.resolve()) | _words(sheet.image_name)
    return len(own & other), -len(own - other)


def _words(path: PurePath) -> set[str]:
    return set(re.findall(r"[^\W_]+", str(path).casefold()))


def _visible(paths: Iterable[Path]) -> list[Path]:
    """Without the `._` twins that macOS leaves in archives and on shared drives."""
    return sorted({path for path in paths if not path.name.startswith(".") and path.is_file()})
