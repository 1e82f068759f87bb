"""Saving pictures, and reading what a gallery holds and finds."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from planesight.backend import find_similar

from tests.backend.rasters import read_layer


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), picture[..., ::-1])
    return path


def hits(gallery, *queries, **options):
    with TemporaryDirectory() as folder:
        return read_layer(find_similar(gallery, queries, Path(folder, "h.gpkg"), **options).out)


def sql(gallery, statement):
    with closing(sqlite3.connect(gallery)) as database, database:
        return database.execute(statement).fetchall()


def tiles(gallery):
    """Each tile's id by its source and footprint, which no two may share."""
    rows = sql(gallery, "SELECT source, geom, fid FROM tiles")
    found = {(source, shape): fid for source, shape, fid in rows}
    assert len(found) == len(rows) == len(sql(gallery, "SELECT id FROM gpkgext_entries"))
    return found
