"""A layer's QGIS style, kept inside its GeoPackage so that it opens ready to read."""

import sqlite3
from contextlib import closing
from pathlib import Path

_STYLE_NAME = "PlaneSight"
# The table as QGIS itself makes it.
_CREATE = """CREATE TABLE IF NOT EXISTS layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256),
    f_table_schema TEXT(256), f_table_name TEXT(256), f_geometry_column TEXT(256),
    styleName TEXT(30), styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT,
    owner TEXT(30), ui TEXT(30),
    update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')))"""
_REGISTER = """INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier, srs_id)
    VALUES ('layer_styles', 'attributes', 'layer_styles', 0)"""
_INSERT = """INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name,
    f_geometry_column, styleName, styleQML, useAsDefault)
    SELECT '', '', :table, 'geom', :name, :qml,
    NOT EXISTS (SELECT 1 FROM layer_styles WHERE f_table_name = :table AND useAsDefault)"""
_OURS = "FROM layer_styles WHERE f_table_name = :table AND styleName = :name"


def store_style(database: sqlite3.Connection, table: str, qml: str) -> None:
    """It becomes the layer's default, unless the user has saved one of their own."""
    values = {"table": table, "name": _STYLE_NAME, "qml": qml}
    for statement in (_CREATE, _REGISTER, f"DELETE {_OURS}", _INSERT):
        database.execute(statement, values)


def stored_style(geopackage: Path, table: str) -> str | None:
    """What `store_style` kept for a layer."""
    with closing(sqlite3.connect(geopackage)) as database:
        if not database.execute("PRAGMA table_info(layer_styles)").fetchone():
            return None
        values = {"table": table, "name": _STYLE_NAME}
        row = database.execute(f"SELECT styleQML {_OURS}", values).fetchone()
    return row[0] if row else None
