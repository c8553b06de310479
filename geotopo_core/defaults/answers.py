"""Defaults and limits of the questions that are asked of typed streets."""

from .frontage import COVERS
from .uses import BACKGROUND_USES as BACKGROUND_USES
from .uses import BUSINESS
from .venues import GROUPS

# The fields of a street profile, with their labels.
VENUE_FIELDS = {f"gt_{group.replace(' ', '_')}": f"Venues: {group}" for group in GROUPS}
FRONTAGE_FIELDS = {
    "gt_built_pct": "Frontage that is built up, %",
    "gt_close_pct": "Frontage with a building within 15 m, %",
    "gt_width_m": "Width between buildings, m",
    "gt_footprint_m2": "Building footprint, m²",
    "gt_height_m": "Building height, m",
}
LAND_FIELDS = {f"gt_{cover}_pct": f"Land beside it: {cover}, %" for cover in COVERS}
PROFILE_FIELDS = VENUE_FIELDS | FRONTAGE_FIELDS | LAND_FIELDS

# Rows with more pieces than this on average were drawn whole, and their one type hides how they change.
MOST_PIECES_PER_ROW = 2.5

N_SIMILAR = 20
# A larger selection is thinned to this many examples.
MOST_EXAMPLES = 500

# Parts of one name whose ends are this close are one street: across a jog, a square or a median.
SAME_STREET_M = 35.0
CORRIDOR_GAP_M = 130.0
SHORTEST_CORRIDOR_M = 200.0

# A redrawn street is the same street if it runs the same way within this distance.
REDRAWN_M = 20.0
REDRAWN_RANGE_M = (5.0, 200.0)
# The part of a street's mix that must have moved for a new use to be a change.
LEAST_SHIFT = 0.5
# The types of one use lie so close that a single venue can tip a street over. There, 0.5 becomes 0.84.
WITHIN_USE_POWER = 0.25

MAX_DETOUR = 0.3
LARGEST_DETOUR = 3.0
# An end of a walk may lie this far from a street.
FURTHEST_END_M = 500.0
# If the nearest street leads nowhere, one that is at most this much further away is taken.
END_SLACK_M = 30.0

# A plan's class goes with a use from this correlation on.
GOES_WITH = 0.1
LISTED_STRETCHES = 25
# The words of a class's name that say which uses agree with it.
CLASS_WORDS = {
    "residential housing homes dwellings": ("residential",),
    "commercial business retail shopping shops": BUSINESS,
    "downtown centre center central cbd": (*BUSINESS, "institutional"),
    "mixed": (*BUSINESS, "residential"),
    "office offices": ("office",),
    "industrial industry manufacturing": ("industrial",),
    "institutional civic campus university hospital": ("institutional",),
    "park parks green recreation": ("green",),
    "freeway motorway expressway": ("through",),
}
