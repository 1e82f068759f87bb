"""Looking at a gallery, and taking imagery out of it."""

import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath

from ..imagery.source import Source
from ..protocol import PlaneSightError, Progress, no_progress
from .gallery import Gallery, open_gallery


@dataclass(frozen=True)
class GallerySource:
    source: str
    tiles: int
    state: str
    """"ready", "unfinished" (an add was stopped, or could not read it all) or "missing"."""


@dataclass(frozen=True)
class GalleryInfo:
    gallery: Path
    format: int
    model: str | None
    fitted_classes: int | None
    """How many of the user's classes the transform was fitted to, if it was."""
    tiles: int
    """Those that a search looks through."""
    size_bytes: int
    sources: list[GallerySource]


@dataclass(frozen=True)
class GalleryRemoval:
    gallery: Path
    removed: int
    failures: list[str]


def gallery_info(gallery: str | Path, *, progress: Progress = no_progress) -> GalleryInfo:
    """What a gallery holds."""
    with open_gallery(gallery) as opened, opened.reading():
        header = opened.header
        sources = [
            GallerySource(opened.locate(row), row["tiles"], row["state"])
            for row in opened.rows(
                "SELECT source.*, "
                "sum((SELECT count(*) FROM gpkgext_entries WHERE scan = scan.id)) AS tiles, "
                "CASE WHEN is_missing THEN 'missing' WHEN min(is_complete) THEN 'ready' "
                "ELSE 'unfinished' END AS state FROM gpkgext_sources source "
                "JOIN gpkgext_scans scan ON scan.source = source.id GROUP BY source.id"
            )
        ]
    return GalleryInfo(
        gallery=opened.path,
        format=header["format"],
        model=header["model"] and f"{header['model_name']} ({header['model'][:8]})",
        fitted_classes=header["fitted_classes"],
        tiles=sum(source.tiles for source in sources if source.state != "missing"),
        size_bytes=opened.path.stat().st_size,
        sources=sources,
    )


def remove_from_gallery(
    gallery: str | Path, sources: Iterable[str | Path], *, progress: Progress = no_progress
) -> GalleryRemoval:
    """Takes out files, all that lie in a folder, or web layers by name. They need not exist."""
    if not (named := [sources] if isinstance(sources, str | Path) else list(sources)):
        raise PlaneSightError("Name the rasters or folders to remove")
    with open_gallery(gallery) as opened, opened.writing():
        found, failures = sources_under(opened, named)
        if not found:
            raise PlaneSightError("\n".join(failures))
        for done, source in enumerate(found):
            progress(done / len(found), "Removing")
            opened.rows("DELETE FROM gpkgext_sources WHERE id = ?", source["id"])
        opened.mark_changed()
    return GalleryRemoval(opened.path, len(found), failures)


def sources_under(
    gallery: Gallery, named: Iterable[str | Path]
) -> tuple[list[sqlite3.Row], list[str]]:
    """The sources that files and folders name (all, if none do), and a line for each in vain."""
    sources = gallery.rows("SELECT * FROM gpkgext_sources")
    if not (named := list(named)):
        return sources, []
    labels = {str(name): Source(name).label for name in named}
    forms = labels | {form: label for label in labels.values() for form in _forms(label)}
    found, unmatched = [], dict.fromkeys(labels.values())
    for source in sources:
        places = _forms(gallery.locate(source))
        if source["relative"] is not None:
            if not os.path.exists(places[0]):  # It is also known by where it would be now.
                places.append(os.path.normpath(gallery.path.parent / source["relative"]))
            places += [str(folder) for place in places for folder in PurePath(place).parents]
        if matches := [forms[place] for place in places if place in forms]:
            found.append(source)
            for label in matches:
                unmatched.pop(label, None)
    return found, [f"{label}: not in the gallery" for label in unmatched]


def _forms(label: str) -> list[str]:
    return [label, os.path.realpath(label)] if os.path.isabs(label) else [label]
