"""The gallery's file: a GeoPackage with one layer for people, and tables of its own for search.

GDAL hides tables whose names start with `gpkgext_`, so QGIS offers only the layer. The file keeps
a write-ahead log: searches and QGIS then read during an add, and a killed add leaves no damage.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from ..outputs.atomic import atomic_file
from ..outputs.layer import Layer, write_with_ogr
from ..protocol import PlaneSightError
from .footprints import TILES_LAYER, lend_spatial_functions

FORMAT = 1
LOCK_PATIENCE_S = 60.0

_TABLES = f"""
CREATE TABLE gpkgext_gallery (
    format INTEGER NOT NULL,
    generation BLOB NOT NULL,  -- changes whenever entries change other than by being added
    model TEXT, model_name TEXT, model_file TEXT,
    transform BLOB,
    fitted_classes INTEGER
);
INSERT INTO gpkgext_gallery (format, generation) VALUES ({FORMAT}, randomblob(16));

CREATE TABLE gpkgext_sources (  -- a file, or a web address without credentials
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT NOT NULL,
    relative TEXT,  -- to the gallery; NULL for an address
    name TEXT NOT NULL,  -- the file's own, behind any links, or the address
    is_missing INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX gpkgext_sources_name ON gpkgext_sources (name);

CREATE TABLE gpkgext_scans (  -- one reading of one state of a source
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL REFERENCES gpkgext_sources ON DELETE CASCADE,
    part TEXT NOT NULL,  -- empty for the whole
    recipe TEXT NOT NULL, stamp TEXT, digest TEXT,
    settings TEXT NOT NULL,
    crs TEXT, acquired TEXT,
    is_complete INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX gpkgext_scans_source ON gpkgext_scans (source);

CREATE TABLE gpkgext_pieces (  -- those that are done
    scan INTEGER NOT NULL REFERENCES gpkgext_scans ON DELETE CASCADE,
    piece INTEGER NOT NULL,
    PRIMARY KEY (scan, piece)
) WITHOUT ROWID;

CREATE TABLE gpkgext_entries (  -- all that a search reads
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL,
    scan INTEGER NOT NULL REFERENCES gpkgext_scans ON DELETE CASCADE,
    piece INTEGER NOT NULL, number INTEGER NOT NULL,
    size_m REAL,
    corners BLOB NOT NULL,  -- 4 x 2 little-endian float64, in the scan's CRS
    vector BLOB NOT NULL,  -- float32
    UNIQUE (scan, piece, number)
);

CREATE TABLE gpkgext_details (
    entry INTEGER PRIMARY KEY REFERENCES gpkgext_entries ON DELETE CASCADE,
    thumbnail BLOB NOT NULL,  -- JPEG
    features BLOB NOT NULL  -- float16, before the transform
);

CREATE TRIGGER gpkgext_entries_delete AFTER DELETE ON gpkgext_entries
BEGIN DELETE FROM {TILES_LAYER} WHERE fid = OLD.id; END;

PRAGMA auto_vacuum = FULL;
VACUUM;
PRAGMA journal_mode = WAL;
"""  # nosec B608


def create_if_absent(path: Path) -> None:
    if path.suffix.lower() != ".gpkg":
        raise PlaneSightError(f"{path}: a gallery's name must end in .gpkg")
    if os.path.exists(path) and os.path.getsize(path):
        return
    kinds = {"source": "O", "acquired": "datetime64[D]", "size_m": "float64"}
    columns = {name: np.empty(0, kind) for name, kind in kinds.items()}
    try:
        with _plain_errors(path), atomic_file(path, overwrite=os.path.exists(path)) as draft:
            layer = Layer(TILES_LAYER, "Polygon", np.empty(0, object), columns, None)
            write_with_ogr(draft, layer, "GPKG")
            with closing(sqlite3.connect(draft)) as database:
                database.executescript(_TABLES)
            if not os.path.exists(path):  # SQLite would replay a deleted namesake's log into it.
                Path(f"{path}-wal").unlink(missing_ok=True)
    except PlaneSightError:
        if not os.path.exists(path):  # Otherwise another job has just made it.
            raise


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """To a gallery of a format that this version reads. Transactions are the caller's."""
    if not os.path.isfile(path):
        raise PlaneSightError(f"{path}: no such gallery")
    real = path.resolve()
    # Reading a logged file needs a sidecar, which a read-only folder or disc can't take.
    is_frozen = not os.access(real.parent, os.W_OK) and not os.path.exists(f"{real}-wal")
    address = f"{real.as_uri()}?{'immutable=1' if is_frozen else 'mode=rw'}"
    with (
        _plain_errors(path),
        closing(sqlite3.connect(address, LOCK_PATIENCE_S, isolation_level=None, uri=True)) as file,
    ):
        file.row_factory = sqlite3.Row
        (found,) = file.execute("SELECT format FROM gpkgext_gallery").fetchone()
        if found > FORMAT:
            raise PlaneSightError(
                f"{path}: this gallery has format {found}, from a newer PlaneSight; "
                f"this one reads format {FORMAT}"
            )
        # The log is emptied into the file at each commit, so that a copy of the file is complete.
        file.executescript("PRAGMA foreign_keys = ON; PRAGMA wal_autocheckpoint = 1")
        lend_spatial_functions(file)
        yield file


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    causes = {
        "not a database": "not a PlaneSight gallery",
        "no such table: gpkgext_gallery": "not a PlaneSight gallery",
        "locked": "another program has the gallery locked; save or close it there",
        "readonly": "the gallery is read-only",
        "disk is full": "the disk is full; what the gallery held is safe",
        "disk I/O": "the disk is full or failing",
        "malformed": "the gallery is damaged",
    }
    try:
        yield
    except sqlite3.Error as error:
        cause = next((cause for words, cause in causes.items() if words in str(error)), error)
        raise PlaneSightError(f"{path}: {cause}") from None
