"""Defaults and limits of styles, pictures and the report."""

# A street is mixed when its dominant type has less than this share.
MIXED_BELOW = 0.5
# How far a mixed street's colour fades.
MIXED_PALENESS = 0.38

# Widths are in units of an ordinary street, which is this wide at 1:10,000 and grows as one zooms in.
UNIT_MM = 0.55
UNIT_GROWTH = 0.6
UNIT_RANGE_MM = (0.1, 1.5)
# Venues per 100 m at which a street becomes wider, and the widths from each on.
ACTIVITY_BREAKS = (2, 5, 15)
ACTIVITY_WIDTHS = (2.0, 2.9, 3.8)
# The width of a street with less activity than that.
PLAIN_WIDTH = 1.3
RECEDING_WIDTH = 0.9
UNTYPED_WIDTH = 0.55
# What a casing adds to a street's width.
CASING_WIDTHS = {"main": 1.1, "motorway": 1.6}
# The scales from which QGIS names any street, one with activity, and a main road, by the field that it needs.
NAMED_FROM_SCALE = {
    "": (12_000, "TRUE"),
    "gt_activity": (30_000, f"gt_activity >= {ACTIVITY_BREAKS[0]}"),
    "gt_movement": (80_000, "gt_movement = 'main'"),
}
# The room around a name, in heights of its letters: 1 for each 1:9,000 of scale, within these bounds.
# From afar a few names help, and close up all do.
NAME_CLEARANCE_SCALE = 9_000
NAME_CLEARANCE = (1.4, 6)

# The covers of land that are drawn as a park and as water, from the bottom up.
GROUNDS = {"park": ("park", "nature"), "water": ("water",)}

STREET_WIDTH_MM = 0.7
UNTYPED_WIDTH_MM = 0.3
SHARE_BREAKS = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)

PICTURE_DPI = 180
PRINT_DPI = 300
PAPERS_MM = {
    "A4": (210, 297),
    "A3": (297, 420),
    "A2": (420, 594),
    "A1": (594, 841),
    "A0": (841, 1189),
    "Letter": (215.9, 279.4),
    "Tabloid": (279.4, 431.8),
}
# A0 at 300 dots per inch, which takes 0.6 GB.
MAX_PRINT_PIXELS = 140_000_000

# The colours of text.
INK, FAINT_INK = "#1f2933", "#56626f"

TITLE = "Street types"
# A printed map's title names the subject of the first of these fields that its layer has.
PRINT_SUBJECTS = {
    "gt_diversity": "High streets",
    "gt_length_km": "Districts",
    "gt_step": "A walk",
    "gt_similarity": "Similar streets",
    "gt_score": "Streets found",
    "gt_start": "Corridors",
    "gt_changed": "Changes of street type",
    "gt_agrees": "Street types and the plan",
    "gt_resid": "More or less than predicted",
    "gt_minutes": "Walking times",
    "gt_footfall": "Footfall",
    "gt_counted_m": "Street profile",
    "gt_type": TITLE,
    "gt_lat": "Photos",
}
OSM_CREDIT = "Data © OpenStreetMap contributors, ODbL."
# Where the streets' names are looked for, in this order. The first is made from a list or an object.
PLAIN_NAME = "gt_street"
NAME_FIELDS = (
    PLAIN_NAME,
    *("name", "street_name", "streetname", "st_name", "road_name", "full_name", "fullname", "street"),
)
# Segments of one name are one street, unless they lie further apart than about this.
STREET_GAP_M = 1_000.0
EXAMPLE_STREETS = 5
# An example has at least this share of the most that any one street has of the type.
EXAMPLE_LENGTH = 0.2
# At least this share of a typical street is of its type.
TYPICAL_SHARE = 0.5
# A card lists a word that is this many times as common in its type as elsewhere, and is on this many of its
# streets. It has one line of words for each source.
TELLING_LIFT = 2.0
TELLING_STREETS = 4
TELLING_WORDS = 8
TELLING_CHARACTERS = 50
# The commonest words of a text must stand out further.
COMMONEST_WORDS = 10
COMMON_LIFT = 4.0
THUMBNAIL_PIXELS = 160
# A longer list among the settings is only counted.
LISTED_VALUES = 40
# A sampler has levelled off when the last quarter of its sweeps brings at most this part of its gain.
SETTLED_GAIN = 0.02
