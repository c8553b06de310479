"""Fit and apply the default model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ...defaults import use_model as defaults
from ...defaults.streets import N_TYPES
from ...defaults.uses import USES
from ...features.street_data import StreetData
from ...features.words.table import StreetWords
from ...network.roads import reusing_spreads
from ...progress import Progress
from ..corrections import corrected_roads
from ..guides import Guide, Validation, check_guides
from ..method import Fit, Options, require_data, unnamed_model
from ..model import StreetModel
from ..naming import name_types
from .classifier import UseWeights, learn_word_weights, softmax
from .cluster_features import fit_blocks, without_repeats
from .clustering import cluster_uses
from .guided import fit_guides, guided_shares
from .prediction import Predictor

# The roads that keep their uses while the classifier learns from corrections.
_ANCHOR_ROADS = 3000


def fit(data: StreetData, options: Options, progress: Progress) -> Fit:
    """Predict each road's use, follow the guides, divide the uses into types, and name them."""
    graph, guides = data.graph, options.guides
    measuring, guiding, clustering = progress.stages(
        "Finding the uses", "Following the guides", "Finding types"
    )
    graph.prepare(measuring.paused())
    metres = graph.roads.lengths * graph.on_roads(data.admitted(options.min_words) * 1.0) * data.covered
    require_data(data.has_data & (metres > 0), data, options)
    check_guides(guides, data, progress)
    with reusing_spreads():
        parameters = UseWeights.shipped().to_parameters()
        parameters |= fit_blocks(data, options.n_types or N_TYPES, measuring)
        predictor = Predictor(data, [words.name for words in data.words], parameters, measuring.paused())
        parameters |= _learn_words(data, predictor)
        scores, setting = predictor.scores, predictor.setting

    order, uses = _shuffled(data), []
    validation: list[Validation] = []
    choice: dict[int, float] = {}
    if guides:
        parameters["guide_features"] = np.array(list(predictor.features))
        city = order[metres[order] > 0][: defaults.SAMPLED_ROADS]
        known = (predictor.guide_inputs, softmax(scores))
        learned_guides, validation = fit_guides(
            guides, data, *known, city, len(guides) == options.n_types, guiding
        )
        parameters |= learned_guides
        guided = guided_shares(parameters, data, *known)
        uses = _uses_of_guides(guides, guided, known[1])
        metres = metres * (1 - guided.sum(axis=0)).clip(1e-3)
    if len(guides) != options.n_types:
        n_free = options.n_types and options.n_types - len(guides)
        clusters, choice = cluster_uses(scores, predictor.cluster_features, metres, order, n_free, clustering)
        parameters |= clusters
        uses += clusters["type_uses"].tolist()

    shares, road_uses = predictor.shares(scores), predictor.road_uses(scores)
    del predictor  # its features are a fifth of a large job's memory
    evidence = {words.name: each for words, each in zip(data.words, data.evidence, strict=True)}
    word_shares = {name: _word_shares(evidence[name], shares) for name in progress.paused().each(evidence)}
    model = replace(
        unnamed_model(data.words, evidence, word_shares, shares, options),
        uses=uses,
        parameters=parameters,
    )
    given = [guide.name for guide in guides]
    names = name_types(data, shares, uses, given, scores.argmax(axis=0), setting["business around"])
    choice = {n + len(guides): score for n, score in choice.items()}
    found = Fit.from_roads(replace(model, names=names), data, shares, road_uses)
    return replace(found, choice=choice, validation=validation)


@reusing_spreads()
def apply(model: StreetModel, data: StreetData, match_density: bool, progress: Progress) -> Fit:
    """Predict the shares of the model's components, after learning from its corrections."""
    data.graph.prepare(progress.paused())
    for block, layer, given in (
        ("frontage", "buildings", data.frontage),
        ("land", "land", data.land_shares),
    ):
        if block in model.parameters["blocks"] and given is None:
            progress.warn(
                f"The model was fitted with {layer}, and none is given. The types rest on the rest."
            )
    data = replace(data, words=[_check_density(w, model, data, match_density, progress) for w in data.words])
    predictor = Predictor(data, [m.name for m in model.modalities], model.parameters, progress.paused())
    scores, (roads, uses) = predictor.scores, corrected_roads(model, data.graph, progress.paused())
    if len(roads):
        scores = predictor.corrected_scores(
            roads, uses, _shuffled(data)[:_ANCHOR_ROADS], len(model.corrections)
        )
        _log_changes(np.delete(predictor.scores, roads, 1), np.delete(scores, roads, 1), progress)
    return Fit.from_roads(model, data, predictor.shares(scores), predictor.road_uses(scores))


def _learn_words(data: StreetData, predictor: Predictor) -> dict[str, np.ndarray]:
    """The weights of the words of each layer of texts or photos, learned from the roads of sure use."""
    learned, probabilities = {}, softmax(predictor.scores_without_words)
    for index, words in enumerate(data.words):
        if words.kind not in ("categories", "field") and words.weight:
            weights = learn_word_weights(data.evidence[index], words.vocabulary, probabilities)
            learned[f"word_weights_{index}"] = weights * min(words.weight, 2)
    return learned


def _shuffled(data: StreetData) -> np.ndarray:
    """The roads in an order that looks random, yet depends only on roughly where each one is."""
    cells = np.floor(data.graph.roads.middles / 25).astype(np.int64).astype(np.uint64)
    mixed = cells @ np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
    return np.argsort((mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9), kind="stable")


def _uses_of_guides(guides: Sequence[Guide], shares: np.ndarray, probabilities: np.ndarray) -> list[str]:
    """The use that a guide's name says, or else the one that most sets its streets apart from the city."""
    own = (shares + 1e-12) @ probabilities.T / (shares + 1e-12).sum(axis=1, keepdims=True)
    divergence = own * np.log(own / probabilities.mean(axis=1))
    found = np.where(own.max(axis=1) > 0.75, own.argmax(axis=1), divergence.argmax(axis=1))
    return [guide.use or USES[use] for guide, use in zip(guides, found, strict=True)]


def _word_shares(evidence: sparse.csr_matrix, shares: np.ndarray) -> np.ndarray:
    """Shape (n_types, n_words), smoothed with five items of the city's own mix."""
    totals = (without_repeats(evidence).T @ shares).T.astype(float)
    overall = totals.sum(axis=0) + 1e-9
    totals += 5 * overall / overall.sum()
    return totals / totals.sum(axis=1, keepdims=True)


def _log_changes(before: np.ndarray, after: np.ndarray, progress: Progress) -> None:
    """Log how the uses of the uncorrected roads differ between two tables of scores."""
    pairs = zip(before.argmax(axis=0).tolist(), after.argmax(axis=0).tolist(), strict=True)
    changes = Counter(f"from {USES[old]} to {USES[new]}" for old, new in pairs if old != new)
    commonest = "".join(f"; {count:,} {change}" for change, count in changes.most_common(5))
    progress.log(
        f"Learning from the corrections changed the use of {changes.total():,} of the "
        f"{before.shape[1]:,} other blocks{commonest}."
    )


def _check_density(
    words: StreetWords, model: StreetModel, data: StreetData, match_density: bool, progress: Progress
) -> StreetWords:
    """Scale a layer to the model's density if that is asked for, or else warn if it is thin."""
    key = f"density_{[modality.name for modality in model.modalities].index(words.name)}"
    if key not in model.parameters or not words.evidence.nnz:
        return words
    ratio = words.evidence.sum() / data.graph.roads.lengths.sum() / max(model.parameters[key][0], 1e-12)
    if match_density:
        progress.log(f"'{words.name}' has {ratio:.0%} of the model's density, and is scaled to match it.")
        return words.scaled(1 / ratio)
    if ratio < defaults.THIN_LAYER_SHARE:
        progress.warn(
            f"'{words.name}' is much thinner than the model's: it has {ratio:.0%} of its items per "
            "kilometre. If it was only collected less fully, match the densities: 'Match the model's "
            "densities', or match_density=True."
        )
    return words
