"""An open gallery: its model, its transactions, and where its sources are now."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..protocol import PlaneSightError
from . import footprints, schema
from .model.embedder import Embedder, load_embedder
from .model.transform import Transform


class Gallery:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self.database = path, database

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        return self.database.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    @property
    def header(self) -> sqlite3.Row:
        return self.rows("SELECT * FROM gpkgext_gallery")[0]

    @property
    def transform(self) -> Transform:
        return Transform.from_bytes(self.header["transform"])

    @property
    def is_empty(self) -> bool:
        return self.value("SELECT 1 FROM gpkgext_entries LIMIT 1") is None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and one writer at a time."""
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The gallery as it is now, whatever is written meanwhile."""
        with self.database:
            self.database.execute("BEGIN")
            yield

    def mark_changed(self) -> None:
        """Tells searches that what they hold in memory is no longer a start of the entries."""
        self.rows("UPDATE gpkgext_gallery SET generation = randomblob(16)")

    def model_file(self, named: str | Path | None) -> Path | None:
        """The retriever that was named, else the one that made the entries. None is the shipped."""
        file = named or (None if self.is_empty else self.header["model_file"])
        return Path(os.path.abspath(file)) if file else None

    def embedder(self, model: Path | None, device: str) -> Embedder:
        embedder = load_embedder(model, device)
        self._require_model(embedder)
        return embedder

    def adopt(self, embedder: Embedder, model: Path | None) -> None:
        """Within a transaction, before storing vectors. An empty gallery takes any model."""
        self._require_model(embedder)
        if self.header["model"] != embedder.fingerprint:
            self.rows(
                "UPDATE gpkgext_gallery SET model = ?, model_name = ?, transform = ?, "
                "fitted_classes = NULL",
                embedder.fingerprint,
                embedder.name,
                embedder.transform.to_bytes(),
            )
        if self.header["model_file"] != (file := model and str(model)):
            self.rows("UPDATE gpkgext_gallery SET model_file = ?", file)

    def locate(self, source: sqlite3.Row) -> str:
        """Where a source is now: it may have moved with the gallery, or have stayed behind."""
        if source["relative"] is not None:
            beside: str = os.path.normpath(self.path.parent / source["relative"])
            if os.path.exists(beside):
                return beside
        return str(source["label"])

    def find_source(self, label: str) -> int | None:
        """The id of a file, by any path that leads to it, or of an address."""
        for source in self.rows("SELECT * FROM gpkgext_sources WHERE name = ?", _name(label)):
            here = self.locate(source)
            if here == label or (
                is_file(here) and is_file(label) and os.path.samefile(here, label)
            ):
                return int(source["id"])
        return None

    def add_source(self, label: str) -> int:
        query = "INSERT INTO gpkgext_sources (label, relative, name) VALUES (?, ?, ?)"
        values = label, self._relative(label), _name(label)
        return self.database.execute(query, values).lastrowid or 0

    def follow_sources(self, set_aside_missing: bool) -> None:
        """Records where the files are now. The missing are only hidden: a disk may be away."""
        changes = []
        for source in self.rows("SELECT * FROM gpkgext_sources WHERE relative IS NOT NULL"):
            was = source["label"], source["relative"], source["is_missing"]
            if os.path.exists(here := self.locate(source)):
                now = here, self._relative(here), False
            else:
                now = *was[:2], set_aside_missing or was[2]
            if now != was:
                changes.append((*now, source["id"]))
        if not changes:
            return
        with self.writing():
            self.mark_changed()
            query = (
                "UPDATE gpkgext_sources SET label = ?, relative = ?, is_missing = ? WHERE id = ?"
            )
            self.database.executemany(query, changes)
            for *_, is_missing, source_id in changes:
                for (scan,) in self.rows(
                    "SELECT id FROM gpkgext_scans WHERE source = ?", source_id
                ):
                    (footprints.erase if is_missing else footprints.draw)(self.database, scan)

    def _relative(self, label: str) -> str | None:
        if not is_file(label):
            return None
        try:
            return Path(os.path.relpath(label, self.path.parent)).as_posix()
        except ValueError:  # on another of Windows' drives
            return label

    def _require_model(self, embedder: Embedder) -> None:
        if not self.is_empty and self.header["model"] != embedder.fingerprint:
            raise PlaneSightError(
                f"{self.path}: made with another retriever ({self.header['model_name']}, "
                f"{self.header['model'][:8]}), and two models' vectors can't be compared; "
                "name that model, or add the imagery to a new gallery"
            )


@contextmanager
def open_gallery(path: str | Path, create: bool = False) -> Iterator[Gallery]:
    path = Path(os.path.abspath(path))
    if create:
        schema.create_if_absent(path)
    with schema.connect(path) as database:
        yield Gallery(path, database)


def is_file(label: str) -> bool:
    """False for a web layer's name, which may be any text."""
    return os.path.isabs(label) and os.path.exists(label)


def _name(label: str) -> str:
    return os.path.basename(os.path.realpath(label)) if is_file(label) else label
