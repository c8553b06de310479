"""Guided types: extend the user's example streets by logistic regression, and follow seed words.

A guide's "claim" on a road is its one-against-the-city probability. "Choice" is the multinomial regression
that decides between the guides that claim a road.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from ...defaults.uses import BUSINESS, USES
from ...features.street_data import StreetData
from ...progress import Progress
from ..guides import Guide, Validation, seeded_roads, use_called
from .classifier import softmax

_FOLDS = 5
# Examples are left out in squares of this size, or smaller in a small town, since neighbours are alike.
_FOLD_SQUARE_M = 1000.0
# The roads of the city that each guide's examples are set against.
_BACKGROUND_ROADS = 3000
# A claim's log odds are multiplied by this, so that a guided type has a clear edge.
_SHARPNESS = 3.0
# A typology covers the streets of a use if that use makes up this share of some class's examples.
_COVERED_SHARE = 0.05


def fit_guides(
    guides: Sequence[Guide],
    data: StreetData,
    inputs: np.ndarray,
    probabilities: np.ndarray,
    city: np.ndarray,
    exhaustive: bool,
    progress: Progress,
) -> tuple[dict[str, np.ndarray], list[Validation]]:
    """Return the parameters for `guided_shares`, and how well the examples are predicted when left out.

    `inputs` has the shape (n_features, n_roads), and its first row is 1. `city` is a sample of the roads.
    With `exhaustive` the guides are the only types.
    """
    graph = data.graph
    examples = [np.unique(graph.road_metres[guide.rows(len(graph.streets))].indices) for guide in guides]
    roads, label = np.concatenate(examples), np.repeat(np.arange(len(guides)), list(map(len, examples)))
    taught, fold = np.unique(label), _spatial_folds(graph.roads.middles[roads])
    # A guide that is called "shopping" takes the shopping streets: a few examples cannot redefine a use.
    uses = ["" if exhaustive or guide.words else use_called(guide.name) or "" for guide in guides]
    claims, choice = np.zeros((2, len(guides), len(inputs)))
    claims[:, 0] = -100
    claimed = np.zeros((len(guides), len(roads)))  # by models that did not see the road's fold
    for index in progress.each(taught):
        if exhaustive:
            claims[index, 0], claimed[index] = 100, 1
        elif uses[index]:
            claimed[index] = probabilities[USES.index(uses[index]), roads]
        else:
            claims[index], claimed[index] = _fit_claim(inputs, roads, label == index, fold, city, progress)
    left_out = np.zeros_like(claimed)
    if len(taught) > 1:
        choice[taught], left_out[taught] = _regress(
            inputs[:, roads], np.searchsorted(taught, label), fold, progress
        )
    kinds = _kinds_of_road(data, probabilities)
    covered = [
        kind
        for own in examples
        for kind, count in zip(*np.unique(kinds[own], return_counts=True), strict=True)
        if count >= _COVERED_SHARE * len(own)
    ]
    parameters = {
        "guide_claims": claims,
        "guide_choice": choice,
        "guide_uses": np.array(uses),
        "guide_words": np.array(["\n".join(guide.seed_words) for guide in guides]),
    } | ({"guide_covers": np.unique(covered)} if exhaustive and covered else {})
    if not len(roads):
        return parameters, []

    # Users give as many examples of a rare type as of a common one, so the city must tell their sizes.
    shares, sizes = guided_shares(parameters, data, inputs, probabilities)[:, city], np.ones(len(guides))
    for _ in range(50):  # expectation-maximisation
        weighted = shares * sizes[:, None] + 1e-30
        sizes = weighted / weighted.sum(axis=0) @ shares.sum(axis=0) + 1
    choice[:, 0] += np.log(sizes / sizes.sum())
    best = (left_out + np.log(claimed * sizes[:, None] + 1e-30)).argmax(axis=0)
    predicted = np.where(claimed.max(axis=0) > 0.5, best, -1)
    return parameters, _validations(guides, label, predicted, fold, sizes)


def guided_shares(
    parameters: Mapping[str, np.ndarray], data: StreetData, inputs: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Shape (n_guides, n_roads). The rest of each road is for the other types, or else is none of these."""
    claims = expit(_SHARPNESS * parameters["guide_claims"] @ inputs)
    scores = parameters["guide_choice"] @ inputs
    if "guide_covers" in parameters:
        claims *= np.isin(_kinds_of_road(data, probabilities), parameters["guide_covers"])
    for index, (use, words) in enumerate(
        zip(parameters["guide_uses"], parameters["guide_words"], strict=True)
    ):
        if use:
            claims[index] = softmax(_SHARPNESS * np.log(probabilities))[USES.index(use)]
        if words:
            # Evidence of the words counts for more than likeness to the examples of any guide.
            strength = seeded_roads(data, words.split("\n"))
            claims[index, strength > 0] = 0.99
            scores[index] += np.where(strength > 0, 20 + np.log1p(strength), 0)
    return np.asarray(claims.max(axis=0) * softmax(scores + np.log(claims + 1e-30)), np.float32)


def _kinds_of_road(data: StreetData, probabilities: np.ndarray) -> np.ndarray:
    """Each road's likeliest use, with all of business as one, and motorways apart."""
    uses = np.where(np.isin(USES, BUSINESS), "business", USES)[probabilities.argmax(axis=0)]
    return np.where(data.graph.on_roads(1.0 * (data.graph.movement == "motorway")) > 0.5, "motorway", uses)


def _spatial_folds(points: np.ndarray) -> np.ndarray:
    """A fold for each point in ECEF metres. The points of one square share it."""
    if not len(points):
        return np.zeros(0, int)
    size = np.clip(np.ptp(points, axis=0).max() / _FOLDS, 1, _FOLD_SQUARE_M)
    square = np.unique(np.floor(points / size), axis=0, return_inverse=True)[1].ravel()
    return np.random.default_rng(0).permutation(square.max() + 1)[square] % _FOLDS


def _fit_claim(
    inputs: np.ndarray,
    roads: np.ndarray,
    own: np.ndarray,
    fold: np.ndarray,
    city: np.ndarray,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights that tell the `own` examples from the city, and the cross-validated claim on all `roads`."""
    background = city[:_BACKGROUND_ROADS]
    label = np.concatenate([np.where(own, 1, -1), 0 * background])
    weights, scores = _regress(
        inputs[:, np.append(roads, background)], label, np.append(fold, 0 * background - 1), progress
    )
    odds = (scores[1] - scores[0])[: len(roads)]
    # A road is like the examples if it scores nearly as well as the weakest tenth of them.
    threshold = min(np.quantile(odds[own], 0.1) - 0.5, np.median(odds[own]) / 2)
    claim = weights[1] - weights[0]
    claim[0] -= threshold
    return claim, expit(_SHARPNESS * (odds - threshold))


def _regress(
    inputs: np.ndarray, label: np.ndarray, fold: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Weights with all classes balanced, and each road's scores without its fold. Label -1 is only scored."""
    from sklearn.linear_model import LogisticRegression

    def fit(kept: np.ndarray) -> np.ndarray:
        counts = np.bincount(label[kept])
        weights = max(counts.min(), _FOLDS) / counts[label[kept]]
        model = LogisticRegression(C=10, max_iter=500).fit(
            inputs[1:, kept].T.astype(float), label[kept], weights
        )
        rows = np.column_stack([model.intercept_, model.coef_])
        return np.vstack([-rows, rows]) / 2 if len(counts) == 2 else rows

    weights = fit(label >= 0)
    scores = weights @ inputs
    for number in progress.paused().each(np.unique(fold[fold >= 0])):
        # A class that lies wholly in this fold keeps its examples, and `_validations` gives it no figures.
        kept = (label >= 0) & ((fold != number) | ~np.isin(label, label[fold != number]))
        scores[:, fold == number] = fit(kept) @ inputs[:, fold == number]
    return weights, scores


def _validations(
    guides: Sequence[Guide], label: np.ndarray, predicted: np.ndarray, fold: np.ndarray, sizes: np.ndarray
) -> list[Validation]:
    """For precision, each class's examples weigh as much as the class does in the city."""
    weights, found = (sizes / np.bincount(label, minlength=len(sizes)).clip(1))[label], []
    for index in np.unique(label):
        own, taken = label == index, predicted == index
        precision = (
            weights[own & taken].sum() / weights[taken].sum() if taken.any() and not own.all() else np.nan
        )
        figures = (precision, taken[own].mean()) if np.ptp(fold[own]) else (np.nan, np.nan)
        found.append(Validation(guides[index].name, int(own.sum()), *map(float, figures)))
    return found
