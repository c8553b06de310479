"""Defaults and limits of the analyses of typed streets."""

from .frontage import COVERS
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

# If rows have more pieces than this on average, they are whole streets, and are analysed piece by piece.
MOST_PIECES_PER_ROW = 2.5

N_SIMILAR = 20
# A larger selection of streets to match is sampled down to this many.
MOST_EXAMPLES = 500

# Two lines of the same name are one street if their ends are this close, as across a square or a median.
SAME_STREET_M = 35.0
CORRIDOR_GAP_M = 130.0
# Parallel shopping streets three minutes' walk apart can be one centre.
CENTRE_GAP_M = 250.0
MIN_CENTRE_VENUES = 5
SHORTEST_CORRIDOR_M = 200.0

# Lines of two years are the same street if they are parallel and within this distance.
REDRAWN_M = 20.0
REDRAWN_RANGE_M = (5.0, 200.0)
# A street has changed if at least this part of its shares has moved to other uses.
LEAST_SHIFT = 0.5
# Types of one use are so alike that one venue can switch a street between them. For those, the least shift is
# raised to this power, which turns 0.5 into 0.84.
WITHIN_USE_POWER = 0.25

# A plan's class allows a use if their correlation over the streets is at least this.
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

# The names that QGIS shows for the fields of typed streets. An answer adds its own.
ALIASES = {
    "gt_street": "Street name",
    "gt_credit": "Credit for the data",
    "gt_type": "Type number",
    "gt_name": "Street type",
    "gt_use": "Use",
    "gt_theme": "Theme",
    "gt_theme_words": "Words of the theme",
    "gt_share": "Share of the main type",
    "gt_entropy": "How mixed (entropy)",
    "gt_activity": "Venues per 100 m",
    "gt_venues": "Venues",
    "gt_written": "Use and type before edits",
    "gt_movement": "Traffic role",
    "gt_why": "Why this type",
    "gt_basis": "What the type rests on",
    "gt_length_m": "Length, m",
    "gt_rank": "Rank",
    "gt_step": "Step",
    **PROFILE_FIELDS,
}

# About as many streets as one sitting can check.
N_TO_CHECK = 50
