"""A gallery's entries in memory, and the ranking of its places. A warm process keeps the last."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..protocol import PlaneSightError
from .gallery import Gallery
from .ranking import Index

Rows = NDArray[np.intp]
Vectors = NDArray[np.float32]
Corners = NDArray[np.float64]

_ROWS_A_FETCH = 16_384
_TILES_A_PLACE = 16  # about how many of the best tiles overlap each hit
_TOUCHING = 0.005  # Tiles that share less than this much of a side are only neighbours.
_VISIBLE = (
    "FROM gpkgext_entries WHERE id > ? "
    "AND source NOT IN (SELECT id FROM gpkgext_sources WHERE is_missing)"
)


@dataclass(frozen=True)
class Catalogue:
    """A row for each entry, by rising id."""

    generation: bytes
    ids: NDArray[np.int64]
    sources: NDArray[np.int64]
    corners: Corners
    vectors: Vectors

    @cached_property
    def index(self) -> Index:
        return Index(self.vectors)

    @cached_property
    def _has_tiled_sources(self) -> bool:
        return bool(np.bincount(self.sources).max() > 1)

    def rows_of(self, tiles: Sequence[int]) -> Rows:
        rows = np.searchsorted(self.ids, tiles).clip(max=len(self.ids) - 1)
        if unknown := set(tiles) - set(self.ids[rows].tolist()):
            raise PlaneSightError(f"The gallery has no tile {min(unknown)}; search again")
        return rows

    def rows_at(self, source: int | None, corners: Corners) -> Rows:
        """The entries of one source that overlap a box."""
        rows = np.flatnonzero(self.sources == (source or 0))
        if not len(rows):
            return rows
        return rows[_overlap(self.corners[rows], corners)]

    def rank(
        self, query: Vectors, top: int, own: Rows, liked: Rows, unliked: Rows
    ) -> tuple[Rows, Vectors]:
        """The best places and their distances, without the query's own and the unliked ones."""
        spurned = [self.rows_at(self.sources[row], self.corners[row]) for row in unliked]
        skip = np.unique(np.concatenate([own, unliked, *spurned]))
        likes, unlikes = (self.vectors[rows] if len(rows) else None for rows in (liked, unliked))
        most, count = (
            len(self.ids) - len(skip),
            top * (_TILES_A_PLACE if self._has_tiled_sources else 1),
        )
        while most:
            rows, distances = self.index.search(query, min(count, most), likes, unlikes, skip)
            best = self._distinct(rows, top)
            if len(best) == top or count >= most:
                return rows[best], distances[best]
            count *= 4
        return np.empty(0, np.intp), np.empty(0, np.float32)

    def _distinct(self, rows: Rows, top: int) -> Rows:
        """The places in a ranking of the first tiles that overlap no better hit of their source."""
        sources, is_hit = self.sources[rows], np.ones(len(rows), bool)
        _, source_of, counts = np.unique(sources, return_inverse=True, return_counts=True)
        for at in np.flatnonzero(counts[source_of] > 1).tolist():
            if not is_hit[at]:
                continue
            if np.count_nonzero(is_hit[:at]) >= top:
                break
            later = at + 1 + np.flatnonzero((sources[at + 1 :] == sources[at]) & is_hit[at + 1 :])
            is_hit[later] = ~_overlap(self.corners[rows[later]], self.corners[rows[at]])
        return np.flatnonzero(is_hit)[:top]


_kept: list[Catalogue] = []


def catalogue_of(gallery: Gallery) -> Catalogue:
    """Within a transaction. During an add, only the entries that are new are read."""
    generation = gallery.header["generation"] + bytes(gallery.path)
    old = _kept.pop() if _kept else None
    if old is not None and old.generation != generation:
        old = None
    last_id = int(old.ids[-1]) if old else 0
    if count := gallery.value(f"SELECT count(*) {_VISIBLE}", last_id):  # nosec B608
        old = _extended(gallery, generation, old, last_id, count)
    if old is None:
        state = "is empty" if gallery.is_empty else "has only missing files"
        raise PlaneSightError(f"{gallery.path}: the gallery {state}; add imagery to it first")
    _kept.append(old)
    return old


def _extended(
    gallery: Gallery, generation: bytes, old: Catalogue | None, last_id: int, count: int
) -> Catalogue:
    at = len(old.ids) if old else 0
    width = gallery.value("SELECT length(vector) / 4 FROM gpkgext_entries LIMIT 1")
    shapes: dict[str, tuple[tuple[int, ...], str]] = {
        "ids": ((), "i8"),
        "sources": ((), "i8"),
        "corners": ((4, 2), "<f8"),
        "vectors": ((width,), "<f4"),
    }
    columns: dict[str, Any] = {}
    for name, (shape, kind) in shapes.items():
        columns[name] = np.empty((at + count, *shape), kind)
        if old:
            columns[name][:at] = getattr(old, name)
    query = f"SELECT id, source, corners, vector {_VISIBLE} ORDER BY id"  # nosec B608
    cursor = gallery.database.execute(query, [last_id])
    while entries := cursor.fetchmany(_ROWS_A_FETCH):
        for (name, (shape, kind)), values in zip(
            shapes.items(), zip(*entries, strict=True), strict=True
        ):
            decoded = np.frombuffer(b"".join(values), kind).reshape(-1, *shape) if shape else values
            columns[name][at : at + len(entries)] = decoded
        at += len(entries)
    return Catalogue(generation, **columns)


def _overlap(others: Corners, box: Corners) -> NDArray[np.bool_]:
    """Which of (N, 4, 2) boxes overlap one that lies along the same rows and columns."""
    to_box = np.linalg.inv(box[[1, 3]] - box[0])
    starts, ends = ((others[:, corner] - box[0]) @ to_box for corner in (0, 2))
    across, down = ((starts < 1 - _TOUCHING) & (ends > _TOUCHING)).T
    return np.asarray(across & down)
