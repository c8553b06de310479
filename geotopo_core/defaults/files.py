"""Limits of the files that are read and written."""

MAX_MODEL_BYTES = 4 * 1024**3
MAX_MODEL_JSON_BYTES = 256 * 1024**2

# A table's header is looked for in this many rows.
MAX_TITLE_ROWS = 20

SHAPEFILE_NAME_BYTES = 10
SHAPEFILE_TEXT_BYTES = 254
