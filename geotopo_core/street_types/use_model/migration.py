"""Convert the parameters of stored models of formats 1 and 2 to those of today's."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...defaults.use_model import (
    BLOCK_BANDWIDTH_M,
    CORRIDOR_BANDWIDTH_M,
    NEIGHBOURHOOD_BANDWIDTH_M,
    PSEUDO_ITEMS,
)
from ...defaults.uses import BUSINESS, PRIOR_WEIGHTS, USES
from ...features.street_data import StreetData
from ...network.roads import Roads
from ...utils.arrays import row_sums
from .classifier import UseWeights, softmax

# Format 2 knew its uses by their position in this list.
_USES = "shopping nightlife visitor office institutional industrial residential green through unknown".split()  # noqa: SIM905


def migrated(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the parameters in the current format. Those already in it are unchanged."""
    if "block_weights" in stored:
        return dict(stored)
    old = dict(stored) if "blocks" in stored else _as_format_2(stored)
    names = [name.replace("always", "intercept") for name in old.pop("cues").tolist()]
    table = {}
    for use, weights in zip(_USES, old.pop("use_weights").T, strict=True):
        own = {name: weight for name, weight in zip(names, weights, strict=True) if weight}
        # The rules that followed the weights in format 2 are features now, and take their priors.
        table[use] = PRIOR_WEIGHTS[use] | own | {"workplaces amid trade": 0}  # it had no such rule
    new = {name.replace("themes_", "words_"): values for name, values in old.items()}
    new |= UseWeights.from_table(table if "blocks" in stored else {"unknown": {}}).to_parameters()
    # Guides have a weight for each use that there was then, so the uses added since stay out.
    new["use_names"], new["use_weights"] = np.array(_USES), new["use_weights"][list(map(USES.index, _USES))]
    new["blocks"] = np.char.replace(old["blocks"], "themes_", "words_")
    new["block_weights"] = new.pop("balance")
    if "uses" in new:
        new["type_uses"] = np.array(_USES)[new.pop("uses")]
    if "guide_claims" in new:
        blank = np.full(len(new["guide_claims"]), "")
        new |= {"guide_features": np.array(["intercept", *names]), "guide_uses": blank, "guide_words": blank}
    return new


def _as_format_2(old: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The types of format 1 have no use, and differ in the streets' form and in each layer's words."""
    blocks = ["form"]
    for index in range(sum(name.startswith("themes_") for name in old)):
        blocks += [f"density_{index}", f"themes_{index}"] if f"density_{index}" in old else [f"field_{index}"]
    n_types, root = len(old["sizes"]), float(old["softness"])
    return {
        name: values for name, values in old.items() if name not in ("temperature", "pull", "softness")
    } | {
        "blocks": np.array(blocks),
        "balance": old["balance"] * [0.1 if block.startswith("themes") else 1 for block in blocks],
        "uses": np.full(n_types, _USES.index("unknown")),
        "sizes": old["sizes"] ** (1 / root),
        "temperatures": np.full(n_types, float(old["temperature"]) * root),
        "cues": np.array(["always"]),
        "use_weights": np.zeros((1, len(_USES))),
    }


def smoothed_scores(scores: np.ndarray, roads: Roads) -> np.ndarray:
    """Average the scores with the log probabilities on the roads nearby, as weights of format 2 expect."""
    own = softmax(scores).T
    nearby = roads.average(own, NEIGHBOURHOOD_BANDWIDTH_M, turning=True).T
    nearby += roads.average(own, CORRIDOR_BANDWIDTH_M, turning=False).T
    # One street of bars or one town hall has no quarter of its own, and fits into any centre.
    small = np.isin(USES, ["nightlife", "visitor", "institutional"])
    nearby[small] = np.maximum(nearby[small], nearby[np.isin(USES, BUSINESS)].max(axis=0))
    nearby[USES.index("unknown")] = nearby.max(axis=0)
    return np.asarray((scores + np.log(nearby + 1e-9)) / 2, np.float32)


def seed_shares(
    data: StreetData, modalities: Sequence[str], parameters: Mapping[str, np.ndarray]
) -> np.ndarray:
    """The share of each guide's seed words near each road, which was a feature of guides in format 2."""
    roads = data.graph.roads
    shares = np.zeros((len(roads), len(parameters["guide_claims"])))
    for words, evidence in zip(data.words, data.evidence, strict=True):
        seeds = parameters[f"seeds_{modalities.index(words.name)}"]
        near = np.column_stack([evidence[:, : len(seeds)] @ seeds, row_sums(evidence)])
        near += 100 * parameters["seed_reach"] * roads.density(near, BLOCK_BANDWIDTH_M, turning=False)
        shares = np.maximum(shares, near[:, :-1] / (near[:, -1:] + PSEUDO_ITEMS))
    return shares.T
