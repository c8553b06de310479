"""How likely each use is for a road, from its cues. This is the same in every city."""

from collections.abc import Mapping

import numpy as np

from ...defaults.streets import USES
from .cues import Cues
from .use_weights import USE_WEIGHTS

CUES = sorted({cue for weights in USE_WEIGHTS.values() for cue in weights})
_RESIDENTIAL, _UNKNOWN = USES.index("residential"), USES.index("unknown")


def weight_matrix(weights: Mapping[str, Mapping[str, float]] = USE_WEIGHTS) -> np.ndarray:
    """`CUES` x `USES`."""
    return np.array([[weights.get(use, {}).get(cue, 0.0) for use in USES] for cue in CUES])


def use_scores(cues: Cues, weights: np.ndarray) -> np.ndarray:
    """Uses x roads, as log probabilities up to a constant for each road.

    Residential is what a street is when nothing else stands out, so it must have signs of its own. Without
    them the use is unknown.
    """
    scores = weights.T @ np.array([cues[cue] for cue in CUES])
    homes = np.clip(cues["homes"], 1e-4, 1 - 1e-4)
    scores[_UNKNOWN] = scores[_RESIDENTIAL] + np.log1p(-homes)
    scores[_RESIDENTIAL] += np.log(homes)
    return scores
