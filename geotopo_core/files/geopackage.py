"""What a GeoPackage needs beyond GDAL: keeping its other layers, and a style that QGIS applies by itself."""

import sqlite3
from contextlib import closing
from pathlib import Path

from .atomic import unwritable

STYLES = "layer_styles"
_STYLE_NAME = "GeoTopo"


def table_names(path: Path) -> list[str]:
    """The layers and tables of a GeoPackage, in lower case, or none if there is no file yet."""
    if not path.exists() or not path.stat().st_size:
        return []
    with closing(sqlite3.connect(path)) as package:
        tables = package.execute(
            "SELECT table_name FROM gpkg_contents "
            "UNION SELECT name FROM sqlite_master WHERE name = 'qgis_projects'"
        )
        return [name.lower() for (name,) in tables]


def copy_for_writing(path: Path, draft: Path, table: str) -> None:
    """Start `draft` as a copy of `path`, if that holds more than `table` and its style."""
    if set(table_names(path)) - {table.lower(), STYLES}:
        with closing(sqlite3.connect(path)) as package, closing(sqlite3.connect(draft)) as copy:
            package.backup(copy)
    # SQLite would apply such a log of changes to the new file, and ruin it.
    if Path(f"{path}-wal").exists():
        raise unwritable(path, "it is open for editing")


def store_style(path: Path, table: str, qml: str | None) -> None:
    """Make `qml` the table's default style, in place of the one that GeoTopo stored before."""
    with closing(sqlite3.connect(path)) as package, package:
        if qml:
            package.execute(
                f"""CREATE TABLE IF NOT EXISTS {STYLES} (id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
                f_table_catalog TEXT, f_table_schema TEXT, f_table_name TEXT, f_geometry_column TEXT,
                styleName TEXT, styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT,
                owner TEXT, ui TEXT, update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')))"""
            )
            package.execute(
                "INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier) "
                "VALUES (?, 'attributes', ?)",
                (STYLES, STYLES),
            )
        if package.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (STYLES,)).fetchone():
            package.execute(
                f"DELETE FROM {STYLES} WHERE f_table_name = ? AND styleName = ?", (table, _STYLE_NAME)
            )
        if qml:
            package.execute(f"UPDATE {STYLES} SET useAsDefault = 0 WHERE f_table_name = ?", (table,))
            package.execute(
                f"""INSERT INTO {STYLES} (f_table_catalog, f_table_schema, f_table_name, f_geometry_column,
                styleName, styleQML, styleSLD, useAsDefault)
                SELECT '', '', table_name, column_name, ?, ?, '', 1
                FROM gpkg_geometry_columns WHERE table_name = ?""",
                (_STYLE_NAME, qml, table),
            )
