"""`gallery fit`: the transform, trained on the user's class folders from the stored features."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from numpy.typing import NDArray

from ..protocol import PlaneSightError, Progress, no_progress
from .gallery import Gallery, open_gallery
from .model.transform import Transform
from .upkeep import sources_under

MOST_EXAMPLES = 10_000
_ENTRIES_A_STEP = 4096


@dataclass(frozen=True)
class GalleryFit:
    gallery: Path
    classes: list[str]
    examples: int


def fit_gallery(
    gallery: str | Path,
    folders: Iterable[str | Path] = (),
    *,
    reset: bool = False,
    model: str | Path | None = None,
    progress: Progress = no_progress,
) -> GalleryFit:
    """Makes a gallery rank by the user's classes: the folders that its files lie in.

    `folders` limits the examples to the files under them. `reset` undoes any fit.
    """
    folders = [folders] if isinstance(folders, str | Path) else list(folders)
    with open_gallery(gallery) as opened:
        if opened.is_empty:
            raise PlaneSightError(f"{opened.path}: the gallery is empty; add class folders first")
        embedder = opened.embedder(opened.model_file(model), "cpu")
        transform, classes = embedder.transform, list[str]()
        if not reset:
            with opened.reading():
                entries, classes = _examples(opened, folders)
                features = _features(opened, entries)
            from .model.fitting import fit_transform  # only now, for torch is slow to load

            transform = fit_transform(transform, features, classes, progress)
        with opened.writing():
            _apply(opened, transform, len(set(classes)) or None, progress)
    return GalleryFit(opened.path, sorted(set(classes)), len(classes))


def _examples(gallery: Gallery, folders: Sequence[str | Path]) -> tuple[list[int], list[str]]:
    sources, failures = sources_under(gallery, folders)
    if failures:
        raise PlaneSightError("\n".join(f"{failure}; add it first" for failure in failures))
    homes = {
        source["id"]: PurePath(gallery.locate(source)).parent
        for source in sources
        if source["relative"] is not None
    }
    # Where one folder of class folders is named, each class takes in the folders below it.
    root = PurePath(os.path.abspath(folders[0])) if len(folders) == 1 else None
    members = defaultdict(list)
    for entry, source in gallery.rows("SELECT id, source FROM gpkgext_entries"):
        if home := homes.get(source):
            name = home.relative_to(root).parts[0] if root in home.parents and root else home.name
            members[name].append(entry)
    if len(members) < 2:
        raise PlaneSightError(
            f"{gallery.path}: fitting needs imagery in two or more folders, one for each class"
        )
    random, most = np.random.default_rng(0), max(MOST_EXAMPLES // len(members), 2)
    chosen = {name: random.permutation(ids)[:most].tolist() for name, ids in members.items()}
    return [e for ids in chosen.values() for e in ids], [n for n in chosen for _ in chosen[n]]


def _features(gallery: Gallery, entries: Sequence[int]) -> NDArray[np.float32]:
    query = "SELECT features FROM gpkgext_details WHERE entry = ?"
    stored = b"".join(gallery.value(query, entry) for entry in entries)
    return np.frombuffer(stored, "<f2").reshape(len(entries), -1).astype(np.float32)


def _apply(gallery: Gallery, transform: Transform, classes: int | None, progress: Progress) -> None:
    entries = [row[0] for row in gallery.rows("SELECT id FROM gpkgext_entries")]
    for start in range(0, len(entries), _ENTRIES_A_STEP):
        progress(start / len(entries), "Updating the entries")
        some = entries[start : start + _ENTRIES_A_STEP]
        vectors = transform(_features(gallery, some)).astype("<f4")
        gallery.database.executemany(
            "UPDATE gpkgext_entries SET vector = ? WHERE id = ?",
            zip(map(np.ndarray.tobytes, vectors), some, strict=True),
        )
    query = "UPDATE gpkgext_gallery SET transform = ?, fitted_classes = ?"
    gallery.rows(query, transform.to_bytes(), classes)
    gallery.mark_changed()
