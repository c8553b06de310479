"""Limits of the files that are read and written."""

from .answers import PROFILE_FIELDS

MAX_MODEL_BYTES = 4 * 1024**3
MAX_MODEL_JSON_BYTES = 256 * 1024**2

# A table's header is looked for in this many rows.
MAX_TITLE_ROWS = 20

SHAPEFILE_NAME_BYTES = 10
SHAPEFILE_TEXT_BYTES = 254
# GeoTopo's fields whose names a shapefile cuts. They get their whole names back when they are read.
LONG_FIELDS = (
    "gt_activity",
    "gt_confidence",
    "gt_confirmed",
    "gt_evidence",
    "gt_keywords",
    "gt_length_m",
    "gt_movement",
    "gt_probability",
    "gt_radius_m",
    *(name for name in PROFILE_FIELDS if len(name) > SHAPEFILE_NAME_BYTES),
)

# With these, the places of an extract say which group each category is of.
GROUP_FIELDS = ("osm_tag", "group")

# Fields that say that a venue has closed for good, and the values that mean it. None stands for any value.
CLOSED_VENUES: dict[str, tuple[str, ...] | None] = {
    "operating_status": ("permanently_closed", "closed"),  # Overture
    "date_closed": None,  # Foursquare
    "business_status": ("closed_permanently",),  # Google
    "is_open": ("0", "false"),  # Yelp
}

# The plugin hands such files to the library, unless a layer shows them with a selection, a filter or edits.
READ_WITHOUT_QGIS = (
    *(".gpkg", ".shp", ".fgb", ".geojson", ".json", ".osm", ".pbf"),
    *(".parquet", ".geoparquet", ".parq", ".pq"),
    *(".csv", ".tsv", ".txt", ".gz", ".bz2", ".xz", ".zst", ".zip", ".xlsx", ".xlsm", ".xls", ".ods"),
)
