"""Defaults and limits of styles, pictures and the report."""

# A street is mixed when its dominant type has less than this share.
MIXED_BELOW = 0.5
# How far a mixed street's colour moves towards white.
MIXED_PALENESS = 0.45

STREET_WIDTH_MM = 0.7
UNTYPED_WIDTH_MM = 0.3
SHARE_BREAKS = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)

PICTURE_DPI = 180

TITLE = "Street types"
OSM_CREDIT = "Data © OpenStreetMap contributors, ODbL."
# Where the report looks for the streets' names, in this order.
NAME_FIELDS = ("name", "street_name", "streetname", "st_name", "road_name", "full_name", "fullname", "street")
EXAMPLE_STREETS = 5
THUMBNAIL_PIXELS = 160
# A longer list among the settings is only counted.
LISTED_VALUES = 200
# A sampler has settled when the last quarter of its sweeps brings at most this part of its gain.
SETTLED_GAIN = 0.02
