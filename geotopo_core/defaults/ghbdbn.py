"""Defaults and limits of GH-BDBN, the photo paper's locator."""

from typing import NamedTuple


class Sizes(NamedTuple):
    """Dictionary atoms, the hidden layers of each stack, joint units, top-layer words (K) and topics (T)."""

    atoms: int
    visual: tuple[int, ...]
    tags: tuple[int, ...]
    joint: int
    words: int
    topics: int


PRESETS = ("auto", "paper")
# The paper does not give the number of topics.
PAPER_SIZES = Sizes(atoms=2000, visual=(1000, 800), tags=(1000,), joint=1500, words=1000, topics=1000)


def sizes_for(n_photos: int) -> Sizes:
    """The "auto" preset. It stops growing at 30,000 photos, so from there time is linear in their number."""
    unit = 16 * min(max(round(1.5 * n_photos**0.25), 2), 20)
    return Sizes(2 * unit, (unit, unit // 2), (unit,), unit, 2 * unit, 2 * unit)


# Tags.
MAX_TAG_SHARE = 0.1
WORD_VECTOR_SIZE = 500
# A word counts as if this many more authors had used it, each somewhere else.
WORD_DOUBT = 6.0
# The power of a word's concentration that gives its vector's length.
LOCALITY = 1.5
CODE_PENALTY = 0.05

# The network. N_DRAWS is the paper's M.
N_DRAWS = 16
BATCH = 256
EPOCHS = 2
MIN_STEPS = 200
RATES = {"visual": 0.01, "tags": 0.02, "binary": 0.5, "softmax": 5.0}
ACTIVITY = 0.1
N_ROUNDS = 8
MIN_TUNING_STEPS = 60
TUNING_RATE = 0.008

# The hierarchy: the paper's alpha, rho_0, v_0, lambda, epsilon, beta and eta.
SHRINK = 0.001
MEAN_STRENGTH = 0.0005
FREEDOM = 3.0
BRANCHING = 1.0
INHERITANCE = 10.0
ROOT_TOPICS = 1.0
TOPIC_WORDS = 0.05
LEVELS = 3
LAST_SWEEPS = 6
MIN_REGION_SPREAD_M = 10.0

# Prediction.
SHARE_ITERATIONS = 3
KEPT_SHARES = 16
FLAT_EPOCHS = 4
FLAT_RATE = 0.06
# After the trial on held-out authors, a collection up to this size is learned anew.
REFIT_FULLY_UP_TO = 2000
# Its trial is also repeated until it has this many authors: a radius from a handful comes out too wide.
TRIAL_AUTHORS = 20

# The map of regions.
REGION_TAGS = 5
REGION_COVERAGE = 0.9

MIN_PHOTOS = 50
MAX_TAGS = 100_000
MAX_LEVELS = 6
MAX_ROUNDS = 1000
MAX_REGIONS = 5000
