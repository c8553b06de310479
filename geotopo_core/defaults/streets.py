"""Defaults and limits of street typing."""

from .uses import USES as USES

MAX_DISTANCE_M = 20.0
FALLBACK_DISTANCE_M = 50.0
# An item whose location is less sure than this says nothing about a street.
MAX_RADIUS_M = 100.0

METHODS = ("geotopo", "wmlda", "clda", "3dlda")
METHOD = "geotopo"
N_TYPES = 10
SEED = 0
# When the number of types is left open, each must shorten a street's description by this much.
MOST_CHOSEN_TYPES = 20
TYPE_MUST_SAVE_NATS = 0.12

ALPHA = 0.1
BETA = 0.01
N_ITER = 500

# A word of free text must occur on this many streets.
MIN_STREETS_PER_WORD = 3
# The paper keeps a street only if it has this many words in every modality.
PAPER_MIN_WORDS = 3
TOP_WORDS = 10
# A street field of decimals is cut into this many ranges.
FIELD_RANGES = 5

MAX_TYPES = 250
MAX_VOCABULARY = 100_000

# What a street carries.
MOVEMENTS = ("local", "collector", "main", "motorway")

# The gt_basis of a street whose use was corrected, of one whose type was, and of one that awaits an answer.
USE_CORRECTED, TYPE_CORRECTED, TO_CHECK = "corrected by hand: use", "corrected by hand: type", "to check"
