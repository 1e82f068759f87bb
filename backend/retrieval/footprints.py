"""The gallery's layer of tiles. It is a view for people: no search depends on it.

Imagery from anywhere shares it, so it is in WGS 84, and pictures with no place have no geometry.
Until the first placed raster arrives it has no CRS, and shows pictures in their own coordinates.
"""

import sqlite3
import struct
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..imagery.placement import LON_LAT
from ..outputs.reproject import in_crs, is_placed

TILES_LAYER = "tiles"
_LON_LAT_ID = 4326
_HEADER = struct.Struct("<2sBBi4d")  # GeoPackage's, with the envelope as x, x, y, y


def lend_spatial_functions(database: sqlite3.Connection) -> None:
    """The layer's triggers call these to keep its spatial index."""
    database.create_function("ST_IsEmpty", 1, lambda blob: 0)
    for place, name in enumerate(("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"), start=4):
        database.create_function(name, 1, lambda blob, at=place: _HEADER.unpack_from(blob)[at])


def outlines(corners: NDArray[np.float64], from_wkt: str | None, to_wkt: str | None) -> Any:
    """Polygons from (N, 4, 2) corners. None for each that has no place in the other CRS."""
    if from_wkt != to_wkt and not (is_placed(from_wkt) and is_placed(to_wkt)):
        return np.full(len(corners), None)
    with np.errstate(invalid="ignore"):
        shapes = in_crs(shapely.polygons(corners), from_wkt, to_wkt)
    shapes[~np.isfinite(shapely.bounds(shapes)).all(axis=1)] = None
    return shapes


def draw(database: sqlite3.Connection, scan: int, after_entry: int = 0) -> None:
    """Puts a scan's entries on the layer, or those of them that came after one."""
    label, crs_wkt, acquired = database.execute(
        "SELECT label, crs, acquired FROM gpkgext_scans scan "
        "JOIN gpkgext_sources source ON source.id = scan.source WHERE scan.id = ?",
        [scan],
    ).fetchone()
    entries = database.execute(
        "SELECT id, size_m, corners FROM gpkgext_entries WHERE scan = ? AND id > ?",
        [scan, after_entry],
    ).fetchall()
    if not entries:
        return
    (crs_id,) = database.execute(
        "SELECT srs_id FROM gpkg_contents WHERE table_name = 'tiles'"
    ).fetchone()
    if crs_id != _LON_LAT_ID and is_placed(crs_wkt):
        crs_id = _LON_LAT_ID
        database.execute("UPDATE tiles SET geom = NULL")
        database.execute("UPDATE gpkg_contents SET srs_id = 4326 WHERE table_name = 'tiles'")
        database.execute(
            "UPDATE gpkg_geometry_columns SET srs_id = 4326 WHERE table_name = 'tiles'"
        )
    corners = np.frombuffer(b"".join(entry["corners"] for entry in entries), "<f8")
    shapes = outlines(
        corners.reshape(-1, 4, 2), crs_wkt, LON_LAT if crs_id == _LON_LAT_ID else crs_wkt
    )
    database.executemany("DELETE FROM tiles WHERE fid = ?", [[entry["id"]] for entry in entries])
    database.executemany(
        "INSERT INTO tiles (fid, geom, source, acquired, size_m) VALUES (?, ?, ?, ?, ?)",
        [
            (entry["id"], shape and _blob(shape, crs_id), label, acquired, entry["size_m"])
            for entry, shape in zip(entries, shapes, strict=True)
        ],
    )
    # With no stored extent, GDAL takes it from the spatial index.
    database.execute(
        "UPDATE gpkg_contents SET min_x = NULL, min_y = NULL, max_x = NULL, max_y = NULL "
        "WHERE table_name = 'tiles'"
    )


def erase(database: sqlite3.Connection, scan: int) -> None:
    database.execute(
        "DELETE FROM tiles WHERE fid IN (SELECT id FROM gpkgext_entries WHERE scan = ?)", [scan]
    )


def _blob(shape: shapely.Polygon, crs_id: int) -> bytes:
    left, bottom, right, top = shape.bounds
    return _HEADER.pack(b"GP", 0, 0b11, crs_id, left, right, bottom, top) + bytes(shape.wkb)
