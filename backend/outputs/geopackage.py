"""GeoPackages: layers are added or replaced in one step, and the file's other layers are kept."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from ..imagery.placement import parse_crs
from ..protocol import PlaneSightError
from .atomic import already_exists, atomic_file, draft_of
from .edits import keep_if_edited, quoted, sign
from .layer import Layer, write_with_ogr
from .styles import store_style

LOCK_PATIENCE_S = 5.0


def contents(path: Path) -> dict[str, str] | None:
    """The kind of each table, by lower-case name. None if the file is not a GeoPackage."""
    if not os.path.isfile(path):
        return None
    try:
        with _connect(path) as database:
            return dict(database.execute("SELECT lower(table_name), data_type FROM gpkg_contents"))
    except sqlite3.Error as error:
        if "not a database" in str(error) or "no such table" in str(error):
            return None
        raise _cannot_write(path, error) from None


def require_room(path: Path, tables: dict[str, str], names: Sequence[str], overwrite: bool) -> None:
    """Fails if writing layers of these names would replace anything that it must not."""
    for name in names:
        if tables.get(name, "features") not in ("features", "attributes"):
            raise PlaneSightError(f"{path}: holds a raster called {name}; choose another file")
        if name in tables and not overwrite:
            raise already_exists(path)


def write_geopackage(path: Path, layers: Sequence[Layer], overwrite: bool) -> list[str]:
    """Returns a note for each layer that was kept under a new name."""
    try:
        if contents(path) is not None:
            return _update(path, layers, overwrite)
        with atomic_file(path, overwrite) as draft:
            _add_layers(draft, layers)
        return []
    except (sqlite3.Error, DataSourceError, DataLayerError) as error:
        raise _cannot_write(path, error) from None


def _update(path: Path, layers: Sequence[Layer], overwrite: bool) -> list[str]:
    """Changes a copy, then has SQLite write it back as one transaction.

    Renaming the copy into place would corrupt a file that QGIS has open, by parting it from its
    write-ahead log, and would hide the result from QGIS.
    """
    with _connect(path) as original:
        for _ in range(3):
            with draft_of(path) as draft:
                version = original.execute("PRAGMA data_version").fetchone()
                with _connect_to_draft(draft) as copy:
                    original.backup(copy, progress=_stop_if_locked)
                require_room(path, contents(draft) or {}, [one.name for one in layers], overwrite)
                with _connect_to_draft(draft) as copy, copy:
                    kept = {layer.name: keep_if_edited(copy, layer.name) for layer in layers}
                _add_layers(draft, layers)
                # Waits out any writer, whose changes the copy would otherwise undo.
                original.executescript("BEGIN IMMEDIATE; ROLLBACK")
                if original.execute("PRAGMA data_version").fetchone() == version:
                    with _connect_to_draft(draft) as copy:
                        copy.backup(original, progress=_stop_if_locked)
                    return [
                        f"{path}: the layer {old} had been changed by hand, and is kept as {new}"
                        for old, new in kept.items()
                        if new
                    ]
    raise sqlite3.OperationalError("database is locked")


def _add_layers(draft: Path, layers: Sequence[Layer]) -> None:
    for layer in layers:
        coded = replace(layer, crs_wkt=_unmistakable(layer.crs_wkt))
        write_with_ogr(draft, coded, "GPKG", OVERWRITE="YES")  # also a name in another case
    with _connect_to_draft(draft) as database, database:
        # GDAL finishes its work as it closes the file, and reports no failure from there.
        for layer in layers:
            shapes = layer.geometries
            indexed = (~shapely.is_empty(shapes) & ~shapely.is_missing(shapes)).sum()
            for table, expected in (
                (layer.name, len(shapes)),
                (f"rtree_{layer.name}_geom", indexed),
            ):
                (count,) = database.execute(f"SELECT count(*) FROM {quoted(table)}").fetchone()  # nosec B608
                if count != expected:
                    raise sqlite3.OperationalError("database or disk is full")
            sign(database, layer.name)
            if layer.style_qml:
                store_style(database, layer.name, layer.style_qml)
        # Programs open the layer that is listed first, and GDAL lists a replaced one last.
        for layer in reversed(layers):
            database.execute(
                "UPDATE gpkg_contents SET rowid = (SELECT min(rowid) - 1 FROM gpkg_contents) "
                "WHERE table_name = ?",
                [layer.name],
            )


def _unmistakable(crs_wkt: str | None) -> str | None:
    """Gives a CRS in feet a code if it has none: GDAL would take UTM in feet for UTM in metres."""
    if crs_wkt is None:
        return None
    crs = parse_crs(crs_wkt)
    if not crs.is_projected or crs.axis_info[0].unit_conversion_factor == 1:
        return crs_wkt
    code = 100_000 + crc32(crs_wkt.encode()) % 100_000
    return CRS({"id": {"authority": "NONE", "code": code}} | crs.to_json_dict()).to_wkt()


def _connect(path: Path) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(path, timeout=LOCK_PATIENCE_S))


@contextmanager
def _connect_to_draft(draft: Path) -> Iterator[sqlite3.Connection]:
    """A crash loses a draft anyway, so it need not wait for the disk."""
    with _connect(draft) as database:
        database.execute("PRAGMA synchronous = OFF")
        yield database


def _stop_if_locked(status: int, remaining: int, total: int) -> None:
    if status in (5, 6):  # SQLITE_BUSY and SQLITE_LOCKED, on which Python would retry for ever
        raise sqlite3.OperationalError("database is locked")


def _cannot_write(path: Path, error: Exception) -> PlaneSightError:
    cause = " ".join(str(error).split())
    if "locked" in cause:
        cause = "another program has it locked; save or close it there"
    elif "disk is full" in cause or "disk I/O" in cause:
        cause = "the disk is full or failing"
    return PlaneSightError(f"{path}: can't be written ({cause})")
