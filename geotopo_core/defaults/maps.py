"""Defaults and limits of styles, pictures and the report."""

# A street is mixed when its dominant type has less than this share.
MIXED_BELOW = 0.5
# How far a mixed street's colour moves towards white.
MIXED_PALENESS = 0.45

# Widths are in units of an ordinary street, which is this wide at 1:10,000 and grows as one zooms in.
UNIT_MM = 0.55
UNIT_GROWTH = 0.6
UNIT_RANGE_MM = (0.1, 1.5)
# Venues per 100 m at which a street becomes wider, and the widths from each on.
ACTIVITY_BREAKS = (2, 5, 15)
ACTIVITY_WIDTHS = (1.7, 2.6, 3.6)
# The width of a street with less activity than that.
PLAIN_WIDTH = 1.4
RECEDING_WIDTH = 0.9
UNTYPED_WIDTH = 0.55
# What a casing adds to a street's width.
CASING_WIDTHS = {"main": 1.1, "motorway": 1.6}
# Every street that has room is named at this scale and closer.
NAMED_FROM_SCALE = 12_000
# The room around a name, in heights of its letters: from afar a few names help, and close up all do.
NAME_CLEARANCE = (6, 1.4)

STREET_WIDTH_MM = 0.7
UNTYPED_WIDTH_MM = 0.3
SHARE_BREAKS = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)

PICTURE_DPI = 180
PRINT_DPI = 300

TITLE = "Street types"
# The words of a layer's or file's name that do not name a place.
NOT_A_PLACE = frozenset(
    "street streets road roads roadway roadways highway highways line lines centreline centrelines "  # noqa: SIM905
    "centerline centerlines centre center network edges links segments type types typed layer output input "
    "copy clip clipped selected selection new old final latest v data export extract map osm gis free from "
    "of by in openstreetmap town city photo photos located".split()
)
OSM_CREDIT = "Data © OpenStreetMap contributors, ODbL."
# Where the report looks for the streets' names, in this order.
NAME_FIELDS = ("name", "street_name", "streetname", "st_name", "road_name", "full_name", "fullname", "street")
# Segments of one name are one street, unless they lie further apart than about this.
STREET_GAP_M = 1_000.0
EXAMPLE_STREETS = 5
# A typical street has at least this much of the type, against the street that has most.
TYPICAL_SHARE = 0.3
# A word tells of a type if it is this many times as common there as elsewhere. A card has a line of them.
TELLING_LIFT = 1.5
TELLING_WORDS = 8
TELLING_CHARACTERS = 45
# The commonest words of a text must stand out further.
COMMONEST_WORDS = 10
COMMON_LIFT = 4.0
THUMBNAIL_PIXELS = 160
# A longer list among the settings is only counted.
LISTED_VALUES = 200
# A sampler has settled when the last quarter of its sweeps brings at most this part of its gain.
SETTLED_GAIN = 0.02
