"""The features by which the roads of one use are clustered: venues, buildings, land, words and fields.

They come in blocks. That of a layer is named by its kind and the layer's number, such as "words_0".
Saved models rest on these definitions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...defaults import use_model as defaults
from ...defaults.frontage import BUILDING_USES
from ...defaults.use_model import PSEUDO_ITEMS
from ...features.street_data import StreetData
from ...features.words.damping import damped
from ...network.roads import Roads, reusing_spreads
from ...progress import Progress
from ...utils.arrays import first_columns, row_sums, top_indices, with_values
from .features import Features

# The density of a layer is measured along the street and around it.
_ALONG_M, _AROUND_M = 150.0, 400.0
_BUILDINGS = [f"{name}{scale}" for name in ("houses", "size", "height") for scale in ("", " around")]
# Housing, retail and commercial land are left out, since only some mappers draw them.
_COVERS = ("campus", "school", "attraction", "water", "park", "industry", "railway", "nature", "farmland")
# The weight of a neighbour's words while the components are learned.
_NEIGHBOUR_WEIGHT = 0.25
# Neighbours lend a road at most this many items, so that they never outvote one that has many.
_MOST_BORROWED_ITEMS = 2.0


@dataclass(frozen=True, eq=False)
class ClusterFeatures:
    """`rows` has shape (n_features + n_blocks, n_roads): weighted features, then each block's weights.

    Weight 0 means missing. `block_of` gives each feature's block.
    """

    rows: np.ndarray
    block_of: np.ndarray

    def take(self, roads: np.ndarray) -> "ClusterFeatures":
        return ClusterFeatures(self.rows[:, roads], self.block_of)

    def similarity(self, centres: np.ndarray) -> np.ndarray:
        """Minus half the weighted squared distance, plus a constant per road; shape (n_centres, n_roads)."""
        blocks = self.block_of[:, None] == np.arange(len(self.rows) - len(self.block_of))
        return np.hstack([centres, -0.5 * centres**2 @ blocks]).astype(np.float32) @ self.rows

    def centres(self, weights: np.ndarray) -> np.ndarray:
        """The mean features under each row of `weights`, shrunk a little towards those of all roads."""
        sums = (weights.astype(np.float32) @ self.rows.T).astype(float)
        sums += sums.sum(axis=0) / (2 * self.rows.shape[1])
        return sums[:, : len(self.block_of)] / np.maximum(sums[:, len(self.block_of) + self.block_of], 1e-12)

    def residuals(self, expected: np.ndarray | float = 0) -> np.ndarray:
        """Each feature minus `expected`, times the root of its weight; shape (n_features, n_roads)."""
        weights = self.rows[len(self.block_of) + self.block_of]
        residuals = self.rows[: len(weights)] - weights * np.asarray(expected, np.float32)
        return np.asarray(residuals / np.sqrt(np.maximum(weights, 1e-12)))


def fit_blocks(data: StreetData, n_types: int, progress: Progress) -> dict[str, np.ndarray]:
    """The model's parameters for this data: its `blocks`, their `block_weights`, and each layer's scales."""
    roads, scales = data.graph.roads, {}
    usual_weight = np.mean([words.weight for words in data.words if words.weight] or [1])
    of_venues = [
        w.weight for w, meanings in zip(data.words, data.meanings, strict=True) if meanings.of_venues
    ]
    weights = {"form": float(data.frontage is None), "venues": max(of_venues, default=0) / usual_weight}
    weights |= {"frontage": float(data.frontage is not None), "land": float(data.land_shares is not None)}
    weights["centre"] = float(any(weights[block] for block in ("venues", "frontage", "land")))
    for index, (words, step) in enumerate(progress.steps(data.words)):
        evidence, weight = data.evidence[index], words.weight / usual_weight
        if words.values is not None:
            scales[f"measure_{index}"], weights[f"measure_{index}"] = _measure_scale(words.values), weight
        elif words.kind == "field":
            commonest = np.sort(top_indices(evidence.T @ roads.lengths, defaults.FIELD_VALUES))
            scales[f"words_{index}"] = (np.arange(evidence.shape[1])[:, None] == commonest).astype(np.float32)
            # The road class has an output field of its own, and makes types only if there is nothing else.
            weights[f"field_{index}"] = weight * (
                words.name != data.graph.road_class or not data.surveyed.any()
            )
        else:
            varied, count = without_repeats(evidence), int(np.clip(n_types, *defaults.WORD_COMPONENTS))
            components = scales[f"words_{index}"] = _word_components(varied, roads, count, step)
            scales[f"borrow_{index}"] = _neighbour_weight(varied, components, roads)
            scales[f"density_{index}"] = _usual_density(evidence, roads)
            if weights["centre"] and words.kind != "categories":
                weight *= defaults.LOOSE_WORDS_WEIGHT
            weights[f"words_{index}"] = weight
            weights[f"density_{index}"] = weight * (not data.meanings[index].of_venues)
    used = {name: w * defaults.BLOCK_WEIGHTS[name.partition("_")[0]] for name, w in weights.items() if w}
    return scales | {"blocks": np.array(list(used)), "block_weights": np.array(list(used.values()))}


@reusing_spreads()
def cluster_features(
    data: StreetData,
    features: Features,
    modalities: Sequence[str],
    parameters: Mapping[str, np.ndarray],
    progress: Progress,
) -> ClusterFeatures:
    """Compute the model's blocks. Those of its `modalities` that the data lacks are missing."""
    values, weights = [], []
    for name, weight in zip(
        progress.each(parameters["blocks"].tolist()), parameters["block_weights"], strict=True
    ):
        kind, _, number = name.partition("_")
        if number:
            block, known = _layer_block(data, kind, modalities[int(number)], number, parameters)
        else:
            block, known = _street_block(data, kind, features, parameters)
        weights.append((weight * known * np.ones(block.shape[1])).astype(np.float32))
        values.append(np.multiply(block, weights[-1], dtype=np.float32))
    block_of = np.repeat(np.arange(len(values)), [len(block) for block in values])
    return ClusterFeatures(np.vstack([*values, *weights]), block_of)


def _street_block(
    data: StreetData, kind: str, features: Features, parameters: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray | float]:
    """A block's features, and how well they are known on each road, from 0 to 1."""
    roads = data.graph.roads
    if kind == "form":
        shape = np.column_stack([roads.sides - 1.0, 1 - roads.mean(roads.segments.straightness)])
        divided, winding = roads.average(shape, _ALONG_M, turning=False).T
        run = np.log(np.clip(roads.run_lengths, 100, 1500) / 1500)
        return np.array([0.4 * run, 1.5 * divided, 0.25 * roads.dead_ends, winding]), 1.0
    if kind == "venues":
        groups = roads.density(data.venues()[:, :-1], defaults.BLOCK_BANDWIDTH_M, turning=False).T
        total, few = groups.sum(axis=0), defaults.PSEUDO_VENUES * parameters.get("venue_scales", [1])[0] / 100
        return np.sqrt(groups / np.maximum(total, 1e-11)), total / (total + few)
    if kind == "centre":
        return features["business around"][None], np.maximum(2 * features["high street"] - 1, 0)
    if kind == "frontage":
        names = [*_BUILDINGS, *(f"buildings of {use}" for use in BUILDING_USES)]
        return np.array([features[name] for name in names]), (1 - features["buildings unmapped"]) ** 2
    return np.array([features[f"{cover} land"] for cover in _COVERS]), float(data.land_shares is not None)


def _layer_block(
    data: StreetData, kind: str, name: str, number: str, parameters: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray | float]:
    """The same for a layer of items or a street field."""
    graph, roads = data.graph, data.graph.roads
    index = next((index for index, words in enumerate(data.words) if words.name == name), None)
    if kind == "measure":
        values = None if index is None else data.words[index].values
        values = np.full(len(graph.streets), np.nan) if values is None else values
        unit, mean, deviation = parameters[f"measure_{number}"]
        known = graph.on_roads(np.isfinite(values).astype(float))
        scores = graph.on_roads(np.nan_to_num((np.arcsinh(values / unit) - mean) / deviation))
        return (scores / np.maximum(known, 1e-9))[None], known
    components = parameters[f"words_{number}"]
    nothing = sparse.csr_matrix((len(roads), len(components)), dtype=np.float32)
    evidence = nothing if index is None else first_columns(data.evidence[index], len(components))
    if kind == "field":
        mix, items = _word_mix(evidence, components, roads, 0)
        return mix, items > 0
    if kind == "words":
        mix, items = _word_mix(
            without_repeats(evidence), components, roads, float(parameters[f"borrow_{number}"])
        )
        return mix, items / (items + PSEUDO_ITEMS)
    (usual, reliability), items = parameters[f"density_{number}"].tolist(), row_sums(evidence)
    densities = [roads.density(items, _ALONG_M, turning=False), roads.density(items, _AROUND_M, turning=True)]
    # Linear up to three times the usual density and logarithmic above, so that sparse streets stay together.
    return np.log1p(np.array(densities) / max(3 * usual, 1e-12)), reliability * bool(evidence.nnz)


def _measure_scale(values: np.ndarray) -> np.ndarray:
    """The unit, mean and deviation of a numeric field. It is taken by ratio, since counts span magnitudes."""
    known = values[np.isfinite(values)]
    unit = np.median(np.abs(known[known != 0])) if known.any() else 1
    scores = np.arcsinh(known / unit)
    return np.array([unit, scores.mean(), max(scores.std(), 1e-9)])


def _usual_density(evidence: sparse.csr_matrix, roads: Roads) -> np.ndarray:
    """Items per metre, and the share of its variation that is more than chance would give."""
    items = row_sums(evidence).astype(float)
    if not items.any():
        return np.zeros(2)
    usual = items.sum() / roads.lengths.sum()
    per_metre, segments = roads.density(
        np.column_stack([items, np.ones(len(roads))]), _ALONG_M, turning=False
    ).T
    # A fixed number of items on each segment, as in a survey, varies per metre only with their lengths.
    observed = min(density.var() / density.mean() ** 2 for density in (per_metre, per_metre / segments))
    by_chance = 1 / (4 * _ALONG_M * usual)  # the relative variance of a smoothed Poisson process
    return np.array([usual, max(1 - by_chance / max(observed, 1e-12), 0)])


def without_repeats(evidence: sparse.csr_matrix) -> sparse.csr_matrix:
    """Damp a word that repeats on a road, such as a row of one tree."""
    return with_values(evidence, damped(evidence.data.astype(np.float32, copy=False)))


def _word_components(evidence: sparse.csr_matrix, roads: Roads, count: int, progress: Progress) -> np.ndarray:
    """Correspondence analysis by subspace iteration from a fixed start; shape (n_words, count)."""
    if not evidence.nnz:
        return np.zeros((evidence.shape[1], 0), np.float32)
    own = row_sums(evidence)
    overall = evidence.T @ np.ones(evidence.shape[0], np.float32) / own.sum()
    # The floor, a typical word's share, keeps a clique of rare words from becoming a component.
    scale = (1 / np.sqrt(overall + overall @ overall))[:, None]
    items = roads.with_neighbours(own, _NEIGHBOUR_WEIGHT)
    weights = (1 / np.maximum(items * (items + PSEUDO_ITEMS), 1e-6))[:, None]
    image = np.random.default_rng(0).standard_normal((len(scale), min(count + 8, len(scale))), np.float32)
    for _ in progress.each(range(5)):
        basis = np.linalg.qr(image)[0]
        components = scale * basis - overall @ (scale * basis)
        sums = roads.with_neighbours(evidence @ components, _NEIGHBOUR_WEIGHT) * weights
        image = evidence.T @ roads.with_neighbours(sums, _NEIGHBOUR_WEIGHT)
        image = scale * (image - np.outer(overall, image.sum(axis=0)))
    return (components @ np.linalg.eigh(basis.T @ image)[1][:, ::-1][:, :count]).astype(np.float32)


def _neighbour_weight(evidence: sparse.csr_matrix, components: np.ndarray, roads: Roads) -> np.ndarray:
    """The squared correlation between the words of roads and of their neighbours."""
    mixes = evidence @ components / (row_sums(evidence) + PSEUDO_ITEMS)[:, None]
    around = roads.with_neighbours(mixes, 1) - mixes
    correlation = np.vdot(mixes, around) / max(np.linalg.norm(mixes) * np.linalg.norm(around), 1e-12)
    return np.array(np.clip(correlation, 0, 1) ** 2, float)


def _word_mix(
    evidence: sparse.csr_matrix, components: np.ndarray, roads: Roads, neighbour_weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean components of each road's words, shape (n_components, n_roads), and its number of items."""
    sums = evidence @ np.hstack([components, np.ones((len(components), 1), np.float32)])
    if neighbour_weight:
        around = roads.with_neighbours(sums, neighbour_weight)
        around -= sums
        around /= 1 + np.maximum(around[:, -1:], 0) / _MOST_BORROWED_ITEMS
        sums += around
    items = np.maximum(sums[:, -1], 0)
    return sums[:, :-1].T / np.maximum(items, 1e-3), items
