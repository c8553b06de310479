"""How likely each use is for a road, from its cues. This is the same in every city."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...defaults import profiles as defaults
from ...defaults.uses import BUSINESS, HIGH_STREETS, USES
from ...network.roads import Roads
from .cues import Cues
from .mixture import softmax
from .use_weights import USE_WEIGHTS

_ROADS_AT_ONCE = 4096
_SMALL_PLACES = ("nightlife", "visitor", "institutional")
CUES = sorted({cue for weights in USE_WEIGHTS.values() for cue in weights})


def weight_matrix(weights: Mapping[str, Mapping[str, float]] = USE_WEIGHTS) -> np.ndarray:
    """`CUES` x `USES`."""
    return np.array([[weights.get(use, {}).get(cue, 0.0) for use in USES] for cue in CUES])


def use_scores(cues: Cues, names: Sequence[str], weights: np.ndarray) -> np.ndarray:
    """Uses x roads, as log probabilities up to a constant for each road. `weights` is `names` x uses."""
    blocks = (
        weights.T @ np.array([cues[cue][start : start + _ROADS_AT_ONCE] for cue in names])
        for start in range(0, len(cues["always"]), _ROADS_AT_ONCE)
    )
    scores = dict(zip(USES, np.hstack(list(blocks)), strict=True))
    scores["unknown"] = np.full(len(cues["always"]), -np.inf)

    def hand_over(use: str, heir: str, kept: np.ndarray) -> None:
        kept = np.clip(kept, 1e-4, 1 - 1e-4)
        scores[heir] = np.logaddexp(scores[heir], scores[use] + np.log1p(-kept))
        scores[use] = scores[use] + np.log(kept)

    # Residential is what a street is when nothing else stands out, so it must have signs of its own. Without
    # them the use is unknown or, where buildings are well mapped, the road has no frontage.
    hand_over("residential", "unknown", cues["homes"])
    hand_over("unknown", "through", 4 * cues["buildings unmapped"])
    # A gallery and a hotel among fifty shops do not make a street one for visitors.
    hand_over("visitor", "shopping", cues["visitors"])
    # Nor does being in a lively district make one of offices.
    hand_over("office", "shopping", cues["workplaces"])
    return np.array([scores[use] for use in USES])


def among_neighbours(scores: np.ndarray, roads: Roads) -> tuple[np.ndarray, Cues]:
    """The scores once the neighbours are heard, and what tells a central high street from a local one.

    A use has the support of its quarter, as homes do, or of the same street further on, as shops do. A road
    is part of both, so its neighbours settle a doubt and a clear case stands.
    """
    shares, say = softmax(scores).T, defaults.NEIGHBOURS_SAY
    around = roads.average(shares, defaults.AROUND_M, turning=True).T
    support = (around + roads.average(shares, defaults.AHEAD_M, turning=False).T) / 2
    # One street of bars or one town hall has no quarter of its own, and is at home in any centre.
    business, small = np.isin(USES, BUSINESS), np.isin(USES, _SMALL_PLACES)
    support[small] = np.maximum(support[small], support[business].max(axis=0))
    # Nor do neighbours give a use to a road that shows none.
    support[USES.index("unknown")] = support.max(axis=0)
    heard = (1 - say) * scores + say * np.log(support + 1e-9)
    high_street = np.isin(USES, HIGH_STREETS) @ softmax(heard)
    return heard, {"high street": high_street, "business around": business @ around}
