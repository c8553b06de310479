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


# Tags on a larger share of the photos are dropped, as in the paper.
MAX_TAG_SHARE = 0.1
# The most dimensions of a learned word vector, as in the paper.
WORD_VECTOR_SIZE = 500
# Smoothing: pseudo-authors added to each tag, so that rare tags do not look local.
TAG_PSEUDO_AUTHORS = 6.0
# A word vector's length is the word's concentration in few places, to this power.
CONCENTRATION_POWER = 1.5
# The lasso's penalty, relative to the length of the word vector.
CODE_PENALTY = 0.05

# The top layer's softmax units: the paper's M.
N_DRAWS = 16
# Pretraining: photos in a batch, passes over the photos, the fewest steps, and each kind of layer's rate.
BATCH, EPOCHS, MIN_STEPS = 256, 2, 200
RATES = {"visual": 0.01, "tags": 0.02, "binary": 0.5, "softmax": 5.0}
# The share of a layer's hidden units that start out active.
ACTIVITY = 0.1
# Fine-tuning: its rounds, the fewest steps in one, and Adam's rate.
N_ROUNDS, MIN_TUNING_STEPS, TUNING_RATE = 8, 60, 0.008


class Priors(NamedTuple):
    """The priors of the hierarchy. The paper names them, and gives no values."""

    shrink: float = 0.001  # alpha: a child's prior scale, relative to its parent's covariance
    mean_strength: float = 0.0005  # rho_0: the weight of the parent's mean, in photos
    freedom: float = 3.0  # v_0: the inverse Wishart's degrees of freedom
    branching: float = 1.0  # lambda: the concentration of the nested Chinese restaurant process
    inheritance: float = 10.0  # epsilon: the weight of the parent's topic shares
    root_topics: float = 1.0  # beta: the Dirichlet prior of the root's topic shares
    topic_words: float = 0.05  # eta: the Dirichlet prior of each topic's words


# The levels of the tree with its root, and the sweeps after fine-tuning.
LEVELS, LAST_SWEEPS = 3, 6
MIN_REGION_SPREAD_M = 10.0

# The EM iterations that infer a photo's topic shares, and how many of those shares the index keeps.
SHARE_ITERATIONS, KEPT_SHARES = 3, 16
# The passes and the rate of the flat variant's classifier.
FLAT_EPOCHS, FLAT_RATE = 4, 0.06
# A collection up to this size is learned anew after cross-validation ...
REFIT_FULLY_UP_TO = 2000
# ... which goes on until it has this many authors, since a radius from fewer comes out too wide.
MIN_HELD_OUT_AUTHORS = 20

# The tags that name a region on the map, and the share of its Gaussian that its ellipse holds.
REGION_TAGS, REGION_COVERAGE = 5, 0.9

MIN_PHOTOS = 50
MAX_TAGS = 100_000
MAX_LEVELS = 6
MAX_ROUNDS = 1000
MAX_REGIONS = 5000
