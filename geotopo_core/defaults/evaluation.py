"""Defaults and limits of the three evaluations of street types."""

import re

from .streets import METHODS

RANDOM = "random"
COMPARED_METHODS = (*METHODS, RANDOM)
METHOD_LABELS = {
    "geotopo": "GeoTopo",
    "wmlda": "WM-LDA",
    "clda": "Combined LDA",
    "3dlda": "3D-LDA",
    RANDOM: "Random",
}
TYPE_COUNTS = (2, 5, 10, 20, 50, 100)
N_SEEDS = 10
HELD_OUT_SHARE = 0.1
MAX_HELD_OUT_SHARE = 0.5
# Cosine scores are reported only if this share of a modality's word occurrences has a vector.
MIN_VECTOR_COVERAGE = 0.2
# The most types that are recommended, since a map cannot show more.
LEGIBLE_TYPES = 20
# A number of types is stable if the maps of different seeds agree this much.
STEADY_AGREEMENT = 0.7
# Where few numbers reach that, those within this margin of the best agreement count as stable.
STEADY_SLACK = 0.15
# Of the stable numbers, the smallest that reaches this share of their greatest gain is recommended.
ENOUGH_GAIN = 0.75
MAX_FITS = 2_000

# Zones often stop at the kerb, so a street takes the nearest within this distance.
ZONE_DISTANCE_M = 30.0
MAX_PLAN_CLASSES = 1_000

# The names of the fields in which the events' period is looked for.
DATE_FIELDS = re.compile(r".*(date|datum|fecha|timestamp|year|jahr|month|occurred|reported).*|time|day", re.I)
# The best of several models lowers the error by about this share through luck alone.
MIN_GAIN = 0.02
N_FOLDS = 10
MIN_FOLDS = 3
MAX_FOLDS = 20
BLOCKS_PER_FOLD = 3
NEAREST_STREETS = 3
MAX_NEAREST_STREETS = 12
MAX_COVARIATE_CLASSES = 100

# The defaults of R's e1071, for a standardised outcome.
SVR_COST = 1.0
SVR_EPSILON = 0.1
# Exact SVR takes time quadratic in its rows. Past this many, the kernel is approximated.
EXACT_SVR_ROWS = 3_000
SVR_LANDMARKS = 600
MAX_SVR_ROWS = 30_000
