"""What a GeoPackage needs beyond GDAL: keeping its other layers, and a style that QGIS applies by itself.

The library reaches the file through sqlite3 and the plugin through QGIS's GDAL, so each brings a `Query`.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .atomic import unwritable

# Runs one statement, and gives the first column of its rows.
Query = Callable[[str], list[Any]]

STYLES = "layer_styles"
_STYLE_NAME = "GeoTopo"


def quoted(text: str) -> str:
    """Text as an SQL value. GDAL cannot bind parameters."""
    return "'" + text.replace("'", "''") + "'"


def table_names(query: Query) -> set[str]:
    """The layers and tables, in lower case. A stored project counts as one, and the styles do not."""
    names = query(
        "SELECT table_name FROM gpkg_contents "
        "UNION SELECT name FROM sqlite_master WHERE name = 'qgis_projects'"
    )
    return {name.lower() for name in names} - {STYLES}


def is_being_edited(path: Path) -> bool:
    return Path(f"{path}-wal").exists()


def store_style(query: Query, table: str, qml: str | None) -> None:
    """Make `qml` the table's default style, in place of the one that GeoTopo stored before."""
    if query(f"SELECT name FROM sqlite_master WHERE name = '{STYLES}'"):
        query(f"DELETE FROM {STYLES} WHERE f_table_name = {quoted(table)} AND styleName = '{_STYLE_NAME}'")
    if not qml:
        return
    query(
        f"""CREATE TABLE IF NOT EXISTS {STYLES} (id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
        f_table_catalog TEXT, f_table_schema TEXT, f_table_name TEXT, f_geometry_column TEXT,
        styleName TEXT, styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT,
        owner TEXT, ui TEXT, update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')))"""
    )
    query(
        "INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier) "
        f"VALUES ('{STYLES}', 'attributes', '{STYLES}')"
    )
    query(f"UPDATE {STYLES} SET useAsDefault = 0 WHERE f_table_name = {quoted(table)}")
    query(
        f"""INSERT INTO {STYLES} (f_table_catalog, f_table_schema, f_table_name, f_geometry_column,
        styleName, styleQML, styleSLD, useAsDefault)
        SELECT '', '', table_name, column_name, '{_STYLE_NAME}', {quoted(qml)}, '', 1
        FROM gpkg_geometry_columns WHERE table_name = {quoted(table)}"""
    )


@contextmanager
def connected(path: Path) -> Iterator[Query]:
    """One transaction through sqlite3."""
    with closing(sqlite3.connect(path)) as package, package:
        yield lambda sql: [row[0] for row in package.execute(sql)]


def tables_in(path: Path) -> set[str]:
    if not path.exists() or not path.stat().st_size:
        return set()
    with connected(path) as query:
        return table_names(query)


def copy_for_writing(path: Path, draft: Path, table: str) -> None:
    """Start `draft` as a copy of `path`, if that holds more than `table` and its style."""
    if tables_in(path) - {table.lower()}:
        with closing(sqlite3.connect(path)) as package, closing(sqlite3.connect(draft)) as copy:
            package.backup(copy)
    # SQLite would apply the log of changes to the new file, and ruin it.
    if is_being_edited(path):
        raise unwritable(path, "it is open for editing")
