"""Noticing that a GeoPackage's layer was changed by hand, and keeping it from being replaced.

A layer's description holds a checksum of the rows as they were written.
"""

import hashlib
import re
import sqlite3
from itertools import count

_SIGNATURE = "Written by PlaneSight, with checksum "


def quoted(name: str) -> str:
    """A table's name, as SQL."""
    return '"' + name.replace('"', '""') + '"'


def sign(database: sqlite3.Connection, table: str) -> None:
    database.execute(
        "UPDATE gpkg_contents SET description = ? WHERE table_name = ?",
        [_signature(database, table), table],
    )


def keep_if_edited(database: sqlite3.Connection, name: str) -> str | None:
    """Copies a layer that is not as it was signed, with all its fields, and names the copy."""
    found = database.execute(
        "SELECT name, description, sql FROM gpkg_contents JOIN sqlite_master ON name = table_name "
        "WHERE type = 'table' AND name = ? COLLATE NOCASE",
        [name],
    ).fetchone()
    if found is None:
        return None
    table, description, definition = found
    if description == _signature(database, table):
        return None
    taken = {row[0] for row in database.execute("SELECT lower(name) FROM sqlite_master")}
    names = (f"{name}_edited{f'_{number}' if number > 1 else ''}" for number in count(1))
    copy = next(one for one in names if one.lower() not in taken)
    database.execute(
        re.sub(r"[^(]*", lambda _: f"CREATE TABLE {quoted(copy)}", definition, count=1)
    )
    database.execute(f"INSERT INTO {quoted(copy)} SELECT * FROM {quoted(table)}")  # nosec B608
    database.execute(
        "INSERT INTO gpkg_contents (table_name, identifier, data_type, srs_id) "
        "SELECT :copy, :copy, data_type, srs_id FROM gpkg_contents WHERE table_name = :table",
        {"copy": copy, "table": table},
    )
    database.execute(
        "INSERT INTO gpkg_geometry_columns SELECT ?, column_name, geometry_type_name, srs_id, z, m "
        "FROM gpkg_geometry_columns WHERE table_name = ?",
        [copy, table],
    )
    return copy


def _signature(database: sqlite3.Connection, table: str) -> str:
    rows = database.execute(f"SELECT * FROM {quoted(table)} ORDER BY rowid")  # nosec B608
    digest = hashlib.sha256(ascii([column[0] for column in rows.description]).encode())
    for row in rows:
        digest.update(ascii(row).encode())
    return _SIGNATURE + digest.hexdigest()[:16]
