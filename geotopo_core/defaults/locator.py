"""Defaults and limits of photo location."""

METHOD_LABELS = {
    "geotopo": "GeoTopo",
    "ghbdbn": "GH-BDBN",
    "flat": "Flat",
    "lmss": "LMSS",
    "im2gps": "IM2GPS",
    "gvr": "GVR",
    "mapping": "Mapping",
}
METHODS = tuple(METHOD_LABELS)
METHOD = "geotopo"
REGION_METHODS = ("geotopo", "ghbdbn")
BELIEF_NETWORK_METHODS = ("ghbdbn", "flat")
SEED = 0

# The radius holds the truth this often.
COVERAGE = 0.8
MIN_RADIUS_M = 10.0
# Far outside a collection, an answer is a town's centre, and no training photo can confirm a smaller radius.
MIN_OUTSIDE_RADIUS_M = 6_000.0
N_ALTERNATIVES = 3
MAX_ALTERNATIVES = 20
# An alternative's probability is that of lying within one of these, the nearest to a share of the extent.
REACHES_M = (50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000)
REACH_SHARE = 0.03
# Similar photos and tags shown beside an answer. The first is also the paper's m.
N_NEIGHBOURS = 4
MAX_NEIGHBOURS = 100
N_REASONS = 5

# The reach of a locator without training photos.
NAMES_REACH_M = 25_000
# Place names count as evidence if they hold more of the probability than this.
MIN_NAME_PROBABILITY = 0.25
# A named place up to this spread counts as local, however small the collection is.
WIDEST_LOCAL_M = 1_000
# Photos further apart in time are not interpolated between, and nobody travels faster.
MAX_GAP_S = 12 * 3600
FASTEST_M_PER_S = 250

# The log odds that a photo shows a place: an intercept, and weights for the square roots of the place's score
# and of its rivals' mean score. `benchmarks.tuning.match_weights` fits them.
MATCH_WEIGHTS = (-2.99, 1.67, -1.59)

# A match is verified from this probability on. Without one, pixels give no radius below the distance.
MIN_MATCH_PROBABILITY = 0.8
MIN_UNVERIFIED_RADIUS_M = 250

REGION_LEVELS = 3

FEATURES = ("auto", "dinov2", "inception", "paper", "none")
FEATURE = "auto"

OWN, CONFIRMED, NO_EVIDENCE, TIME, TRACK = "own location", "confirmed", "no evidence", "time", "track"
MATCH = "matched photo"
# The classes of radius in the style of located photos.
CONFIDENCE_M = (100, 1_000, 5_000, 25_000, 200_000)

# Evaluation, and the steps of its studies.
N_FOLDS = 5
MAX_FOLDS = 20
MAX_TEST_PHOTOS = 10_000
STUDY_NEIGHBOURS = (1, 2, 3, 4, 6, 8, 12)
STUDY_PERCENTS = (20, 40, 60, 80, 100)
DENSITY_CELLS_M = (100, 250, 500, 1_000, 5_000, 10_000, 50_000)
DENSITY_CLASSES = (0, 1, 10, 100, 1_000)
WITHIN_KM = (1, 25, 200, 750, 2_500)
COMPARED_METHODS = ("geotopo", "lmss", "im2gps", "gvr", "mapping")

MIN_PHOTOS = 30
# With fewer authors, days are held out in their place. With fewer days, single photos are.
MIN_AUTHORS = 5
MIN_DAYS = 10
MAX_PHOTOS = 5_000_000
# The patch codes of more would not fit in a model file.
MAX_RECOGNISED_PHOTOS = 400_000
