"""Store a default style in a GeoPackage, and replace one of its tables atomically.

This goes through Python's sqlite3, whose locks QGIS and other runs respect. The copy of SQLite inside
pyogrio's wheel would not see those of its own process, so GDAL only ever writes a draft.
"""

import os
import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..errors import GeoTopoError
from .atomic import atomic_path, flush_to_disk

STYLES = "layer_styles"
_STYLE_NAME = "GeoTopo"
_LOCK_TIMEOUT_S = 30.0
_STORE_STYLE = """
    CREATE TABLE IF NOT EXISTS main.layer_styles (id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
        f_table_catalog TEXT, f_table_schema TEXT, f_table_name TEXT, f_geometry_column TEXT,
        styleName TEXT, styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT,
        owner TEXT, ui TEXT, update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')));
    INSERT OR IGNORE INTO main.gpkg_contents (table_name, data_type, identifier)
        VALUES ('layer_styles', 'attributes', 'layer_styles');
    UPDATE main.layer_styles SET useAsDefault = 0 WHERE f_table_name = :table;
    INSERT INTO main.layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column,
        styleName, styleQML, styleSLD, useAsDefault)
        SELECT '', '', table_name, column_name, :name, :qml, '', 1
        FROM main.gpkg_geometry_columns WHERE table_name = :table
"""
# The column for coordinate systems that the older WKT cannot describe, such as those with heights.
_WKT2 = "definition_12_063"
_ADD_WKT2 = """
    ALTER TABLE main.gpkg_spatial_ref_sys ADD definition_12_063 TEXT NOT NULL DEFAULT 'undefined';
    INSERT INTO main.gpkg_extensions
        SELECT * FROM draft.gpkg_extensions WHERE column_name = 'definition_12_063'
"""


def tables_in(path: Path) -> set[str]:
    """Return the names of the layers and tables, in lower case."""
    if not path.exists() or not path.stat().st_size:
        return set()
    with closing(sqlite3.connect(path, _LOCK_TIMEOUT_S)) as package:
        return {name.lower() for name in _column(package, "SELECT table_name FROM gpkg_contents")} - {STYLES}


def recover_geopackage(path: Path) -> None:
    """Roll back the transaction of a writer that was killed. GDAL opens the file read-only, and cannot."""
    if os.path.isfile(f"{path}-journal") and path.is_file():  # noqa: PTH113 (it takes any text)
        try:
            with closing(sqlite3.connect(path, _LOCK_TIMEOUT_S)) as package:
                package.execute("SELECT count(*) FROM sqlite_master")
        except sqlite3.Error as error:
            raise GeoTopoError(
                f"'{path}' has an unfinished change ({error}). Wait for the program that is writing it, or "
                f"copy it and '{path.name}-journal' to a folder that you may write to."
            ) from error


def finish(draft: Path, table: str, count: int, qml: str | None) -> None:
    """Store the style, and check that the table is complete: GDAL commits without reporting errors."""
    with closing(sqlite3.connect(draft)) as package, package:
        if _column(package, f"SELECT count(*) FROM {_name(table)}") != [count]:  # nosec B608
            raise sqlite3.DataError("rows are missing")
        for index in _indexes(package, table):
            if not _column(package, "SELECT name FROM sqlite_master WHERE name = ?", index):
                raise sqlite3.DataError("its spatial index is missing")
        _store_style(package, table, qml)
    flush_to_disk(draft)


def publish(draft: Path, path: Path, table: str, qml: str | None) -> None:
    """Move the draft's table into `path`, in one transaction. Other runs may be doing the same."""
    with suppress(OSError):
        return os.link(draft, path)  # unlike a move, it never replaces another run's file
    if not path.exists() or not path.stat().st_size:
        with atomic_path(path) as final:
            draft.replace(final)
        return None
    try:
        with closing(sqlite3.connect(path, _LOCK_TIMEOUT_S, isolation_level=None)) as package, package:
            package.execute("ATTACH ? AS draft", [str(draft)])
            package.execute("PRAGMA main.secure_delete = ON")  # or the earlier rows would stay in the file
            package.execute("BEGIN IMMEDIATE")
            _drop(package, table)
            _copy(package, table)
            _store_style(package, table, qml)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        kept = draft.rename(path.with_stem(f"{path.stem}-{secrets.token_hex(2)}"))
        raise GeoTopoError(
            f"Could not change '{path}', which another program holds. The new result is in '{kept}'."
        ) from error


def _indexes(package: sqlite3.Connection, table: str) -> list[str]:
    names = "SELECT 'rtree_' || table_name || '_' || column_name FROM main.gpkg_geometry_columns"
    return _column(package, f"{names} WHERE table_name = ? COLLATE NOCASE", table)


def _drop(package: sqlite3.Connection, table: str) -> None:
    kinds = "SELECT data_type FROM main.gpkg_contents WHERE table_name = ? COLLATE NOCASE"
    if set(_column(package, kinds, table)) - {"features", "attributes", "aspatial"}:
        raise GeoTopoError(f"The GeoPackage has a raster called '{table}'. Give the output another name.")
    for name in (*_indexes(package, table), table):
        package.execute(f"DROP TABLE IF EXISTS main.{_name(name)}")
    for meta in _metadata_tables(package, "main"):
        package.execute(f"DELETE FROM main.{meta} WHERE table_name = ? COLLATE NOCASE", [table])  # nosec B608


def _copy(package: sqlite3.Connection, table: str) -> None:
    """Copy the draft's table with its spatial index, its triggers and its metadata."""
    create = dict(package.execute("SELECT name, sql FROM draft.sqlite_master WHERE type = 'table'"))

    def fill(name: str, only: str = "") -> None:
        rows = f"INSERT INTO main.{_name(name)} SELECT * FROM draft.{_name(name)} {only}"  # nosec B608 (quoted)
        package.execute(rows, {"table": table})

    package.execute(create[table])
    fill(table)
    for meta in _metadata_tables(package, "draft"):
        package.execute(create[meta].replace("CREATE TABLE", "CREATE TABLE IF NOT EXISTS", 1))
        fill(meta, "WHERE table_name = :table")
    for index in _indexes(package, table):
        package.execute(create[index])
        try:
            # As GDAL does it, and much quicker. Apple's SQLite refuses it.
            package.execute(f"DELETE FROM main.{_name(index + '_node')}")  # nosec B608 (quoted)
            parts = [f"{index}_{part}" for part in ("node", "parent", "rowid")]
        except sqlite3.OperationalError:
            parts = [index]
        for part in parts:
            fill(part)
    shapes = package.execute("SELECT column_name, srs_id FROM draft.gpkg_geometry_columns").fetchone()
    if shapes and (number := _crs_number(package, shapes[1])) != shapes[1]:
        for meta in ("gpkg_contents", "gpkg_geometry_columns"):
            package.execute(f"UPDATE main.{meta} SET srs_id = ? WHERE table_name = ?", [number, table])  # nosec B608
        # Each geometry repeats the number.
        code, column = number.to_bytes(4, "little", signed=True), _name(shapes[0])
        package.create_function("renumbered", 1, lambda blob: blob and blob[:4] + code + blob[8:])
        package.execute(f"UPDATE main.{_name(table)} SET {column} = renumbered({column})")  # nosec B608
    triggers = "SELECT sql FROM draft.sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
    for trigger in _column(package, triggers, table):
        package.execute(trigger)


def _crs_number(package: sqlite3.Connection, drafted: int) -> int:
    """Return the srs_id of the draft's CRS in the target, and add it there if it is new."""
    rows = package.execute("SELECT * FROM draft.gpkg_spatial_ref_sys WHERE srs_id = ?", [drafted])
    crs = dict(zip((column[0] for column in rows.description), rows.fetchone(), strict=True))
    names = _column(package, "SELECT name FROM pragma_table_info('gpkg_spatial_ref_sys', 'main')")
    if _WKT2 in crs and _WKT2 not in names:
        names.append(_WKT2)
        for statement in _ADD_WKT2.split(";"):
            package.execute(statement)
    known = {}
    for row in package.execute("SELECT * FROM main.gpkg_spatial_ref_sys"):
        other = dict(zip(names, row, strict=True))
        known[other["srs_id"]] = _crs_identity(other)
    if same := [number for number in (drafted, *known) if known.get(number) == _crs_identity(crs)]:
        return same[0]
    crs["srs_id"] = max(100_000, *known) + 1 if drafted in known else drafted
    values = [crs.get(name, "undefined" if name.startswith("definition") else None) for name in names]
    package.execute(f"INSERT INTO main.gpkg_spatial_ref_sys VALUES ({', '.join('?' * len(names))})", values)  # nosec B608
    return crs["srs_id"]


def _crs_identity(crs: dict[str, Any]) -> object:
    if crs["organization"].upper() != "NONE" or crs["srs_id"] <= 0:
        return crs["organization"].upper(), crs["organization_coordsys_id"]
    return crs.get(_WKT2) if crs["definition"] == "undefined" else crs["definition"]


def _metadata_tables(package: sqlite3.Connection, schema: str) -> list[str]:
    """List the gpkg_* tables that have rows about the user's tables."""
    return _column(
        package,
        f"SELECT own.name FROM {schema}.sqlite_master AS own, "  # nosec B608
        f"pragma_table_info(own.name, '{schema}') AS field "
        "WHERE own.type = 'table' AND own.name GLOB 'gpkg_*' AND field.name = 'table_name'",
    )


def _store_style(package: sqlite3.Connection, table: str, qml: str | None) -> None:
    """Make `qml` the table's default style, in place of the one that GeoTopo stored before."""
    values = {"table": table, "name": _STYLE_NAME, "qml": qml}
    if _column(package, "SELECT name FROM main.sqlite_master WHERE name = ?", STYLES):
        package.execute(
            "DELETE FROM main.layer_styles WHERE f_table_name = :table AND styleName = :name", values
        )
    for statement in _STORE_STYLE.split(";") if qml else ():
        package.execute(statement, values)


def _column(package: sqlite3.Connection, query: str, *values: object) -> list:
    return [row[0] for row in package.execute(query, values)]


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
