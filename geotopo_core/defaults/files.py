"""Limits of the files that are read and written."""

from .answers import PROFILE_FIELDS

MAX_MODEL_BYTES = 4 * 1024**3
MAX_MODEL_JSON_BYTES = 256 * 1024**2

# A table's header is looked for in this many rows.
MAX_TITLE_ROWS = 20

SPREADSHEET_CELL_CHARS = 32_767
SHAPEFILE_NAME_BYTES = 10
SHAPEFILE_TEXT_BYTES = 254
# The fixed short names of GeoTopo's fields in a shapefile. Reading restores the whole names.
SHORT_NAMES = {
    name: name[:SHAPEFILE_NAME_BYTES]
    for name in (
        *("gt_activity", "gt_confidence", "gt_confirmed", "gt_evidence", "gt_footfall", "gt_keywords"),
        *("gt_length_m", "gt_movement", "gt_probability", "gt_radius_m", "gt_theme_words", *PROFILE_FIELDS),
    )
    if len(name) > SHAPEFILE_NAME_BYTES
} | {"gt_similarity": "gt_simil", "gt_length_km": "gt_len_km"}
# Any other long gt_ name is kept in a sidecar file with this suffix.
SHAPEFILE_NAMES_SUFFIX = ".fields.json"

# The plugin hands such files to the library, unless a layer shows them with a selection, a filter or edits.
READ_WITHOUT_QGIS = (
    *(".gpkg", ".shp", ".fgb", ".geojson", ".json", ".jsonl", ".ndjson", ".osm", ".pbf"),
    *(".parquet", ".geoparquet", ".parq", ".pq"),
    *(".csv", ".tsv", ".txt", ".gz", ".bz2", ".xz", ".zst", ".zip", ".xlsx", ".xlsm", ".xls", ".ods"),
)
