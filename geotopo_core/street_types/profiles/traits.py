"""The traits by which the roads of one use are told apart: their venues, frontage, land, words and fields."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...defaults import profiles as defaults
from ...features.street_data import StreetData
from ...network.roads import Roads, reusing_spreads
from ...progress import Progress
from ...utils.arrays import row_sums, top_indices
from .cues import Cues
from .themes import learn_borrowing, learn_themes, variety

# Saved models rest on these, as on the cues.
_DENSITY_REACHES_M = (150.0, 400.0)
_DENSE_FROM = 3.0
_RUN_RANGE_M = (100.0, 1500.0)
_FORM_SCALES = np.array([[0.4], [1.5], [0.25], [1.0]])
# Whether these are drawn at all differs from one mapper to the next.
_UNEVENLY_MAPPED = ("housing land", "retail land", "commercial land", "verge land")
_FRONTAGE_CUES = ("houses", "houses around", "size", "size around", "height", "height around")


@dataclass(frozen=True, eq=False)
class Traits:
    """Traits x roads, times their trust, above one row of trust for each block. An unknown trait has none.

    `block_of` gives each trait's block.
    """

    rows: np.ndarray
    block_of: np.ndarray

    def take(self, roads: np.ndarray) -> "Traits":
        return Traits(self.rows[:, roads], self.block_of)

    def fits(self, centres: np.ndarray) -> np.ndarray:
        """Centres x roads: minus half the trusted squared distance, up to a constant for each road."""
        blocks = self.block_of[:, None] == np.arange(len(self.rows) - len(self.block_of))
        return np.hstack([centres, -0.5 * centres**2 @ blocks]).astype(np.float32) @ self.rows

    def centres(self, weights: np.ndarray) -> np.ndarray:
        """The mean traits under each row of `weights`, leaning to those of all where trust is thin."""
        sums = (weights.astype(np.float32) @ self.rows.T).astype(float)
        sums += sums.sum(axis=0) / (2 * self.rows.shape[1])
        return sums[:, : len(self.block_of)] / np.maximum(sums[:, len(self.block_of) + self.block_of], 1e-12)

    @cached_property
    def squares(self) -> np.ndarray:
        """Each road's trusted squared distance from zero: twice the constant that `fits` leaves out."""
        return np.asarray(np.sum(self.misfit(np.zeros(1)) ** 2, axis=0))

    def misfit(self, expected: np.ndarray) -> np.ndarray:
        """How far each trait of each road is from `expected`, scaled by the root of its trust."""
        trust = self.rows[len(self.block_of) + self.block_of]
        misfit = self.rows[: len(trust)] - trust * expected.astype(np.float32, copy=False)
        misfit /= np.sqrt(np.maximum(trust, 1e-12, out=trust), out=trust)
        return misfit


def learn_mixes(data: StreetData, n_types: int, progress: Progress) -> dict[str, np.ndarray]:
    """The themes of each layer of items, and how much its neighbours say about a road."""
    roads, scales = data.graph.roads, {}
    for index, (words, step) in enumerate(progress.steps(data.words)):
        if words.kind != "field":
            varied = variety(data.evidence[index])
            themes = learn_themes(varied, roads, int(np.clip(n_types, *defaults.THEMES)), step)
            scales[f"themes_{index}"] = themes.astype(np.float32)
            scales[f"borrow_{index}"] = np.array(learn_borrowing(varied, themes, roads))
    return scales


@reusing_spreads()
def learn_blocks(data: StreetData, progress: Progress) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The blocks that this data has, with their say, and the scales that a model keeps for other data.

    A modality's block is called by its kind and the modality's number, such as "themes_0".
    """
    roads, weights = data.graph.roads, [words.weight for words in data.words]
    usual_weight = np.mean([weight for weight in weights if weight] or [1])
    of_venues = max(
        (w for w, meanings in zip(weights, data.meanings, strict=True) if meanings.of_venues), default=0
    )
    say = {"form": float(data.frontage is None), "venues": of_venues / usual_weight}
    say |= {"frontage": float(data.frontage is not None), "land": float(data.land_shares is not None)}
    say["centre"] = float(any(say[block] for block in ("venues", "frontage", "land")))
    scales = {}
    for index, words in enumerate(progress.each(data.words)):
        evidence, weight = data.evidence[index], words.weight / usual_weight
        if words.values is not None:
            scales[f"measure_{index}"] = _measure_scale(words.values)
            say[f"measure_{index}"] = weight
        elif words.kind == "field":
            commonest = top_indices(evidence.T @ roads.lengths, defaults.FIELD_VALUES)
            scales[f"themes_{index}"] = (np.arange(evidence.shape[1])[:, None] == np.sort(commonest)).astype(
                np.float32
            )
            # The road class has a field of its own, and uses up no types unless there is nothing else.
            say[f"field_{index}"] = weight * (words.name != data.graph.road_class or not data.surveyed.any())
        else:
            scales[f"density_{index}"] = _usual_density(evidence, roads)
            say |= {
                f"themes_{index}": weight,
                f"density_{index}": weight * (not data.meanings[index].of_venues),
            }
    return {
        name: value * defaults.BALANCE[name.partition("_")[0]] for name, value in say.items() if value
    }, scales


@reusing_spreads()
def traits_of(
    data: StreetData,
    cues: Cues,
    modalities: Sequence[str],
    balance: Mapping[str, float],
    scales: Mapping[str, np.ndarray],
    progress: Progress,
) -> Traits:
    """The blocks of `balance`, in its order. Of the model's `modalities`, one that is missing is unknown."""
    values, trusts = [], []
    for name in progress.each(balance):
        kind, _, number = name.partition("_")
        if number:
            block, trust = _modality_block(data, kind, modalities[int(number)], number, scales)
        else:
            block, trust = _street_block(data, kind, cues, scales)
        trusts.append((balance[name] * trust * np.ones(block.shape[1])).astype(np.float32))
        values.append(np.multiply(block, trusts[-1], dtype=np.float32))
    block_of = np.repeat(np.arange(len(values)), [len(block) for block in values])
    rows, filled = np.empty((len(block_of) + len(trusts), len(trusts[0])), np.float32), 0
    rows[len(block_of) :] = trusts
    # Each block is let go once it is copied, where stacking would hold them all twice.
    while values:
        block = values.pop(0)
        rows[filled : filled + len(block)] = block
        filled += len(block)
    return Traits(rows, block_of)


def _street_block(
    data: StreetData, kind: str, cues: Cues, scales: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray | float]:
    def named(names: Iterable[str]) -> np.ndarray:
        return np.array([cues[name] for name in names])

    roads = data.graph.roads
    if kind == "form":
        shape = np.column_stack([roads.sides - 1.0, 1 - roads.mean(roads.segments.straightness)])
        divided, winding = roads.average(shape, _DENSITY_REACHES_M[0], turning=False).T
        run = np.log(np.clip(roads.run_lengths, *_RUN_RANGE_M) / _RUN_RANGE_M[1])
        return _FORM_SCALES * np.array([run, divided, roads.dead_ends, winding]), 1.0
    if kind == "venues":
        groups = roads.density(data.venues()[:, :-1], defaults.ALONG_M, turning=False).T.astype(np.float32)
        total, few = groups.sum(axis=0), defaults.FEW_VENUES * scales["venue_scales"][0] / 100
        return np.sqrt(groups / np.maximum(total, 1e-11)), total / (total + few)
    if kind == "centre":
        return named(["business around"]), np.maximum(2 * cues["high street"] - 1, 0)
    if kind == "frontage":
        uses = (name for name in cues if name.startswith("buildings of"))
        return named([*_FRONTAGE_CUES, *uses]), (1 - cues["buildings unmapped"]) ** 2
    return named(name for name in cues if name.endswith(" land") and name not in _UNEVENLY_MAPPED), float(
        data.land_shares is not None
    )


def _modality_block(
    data: StreetData, kind: str, name: str, number: str, scales: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray | float]:
    graph, roads = data.graph, data.graph.roads
    index = next((index for index, words in enumerate(data.words) if words.name == name), None)
    if kind == "measure":
        values = None if index is None else data.words[index].values
        values = np.full(len(graph.streets), np.nan) if values is None else values
        unit, mean, deviation = scales[f"measure_{number}"]
        known = graph.on_roads(np.isfinite(values).astype(float))
        scores = graph.on_roads(np.nan_to_num((np.arcsinh(values / unit) - mean) / deviation))
        return (scores / np.maximum(known, 1e-9))[None], known
    themes = scales[f"themes_{number}"]
    evidence = sparse.csr_matrix((len(roads), len(themes)), dtype=np.float32)
    if index is not None:
        evidence = data.evidence[index]
        evidence = evidence[:, : len(themes)] if evidence.shape[1] > len(themes) else evidence
    if kind == "field":
        mix, items = _mix(evidence, themes, roads, 0)
        return mix, items > 0
    if kind == "themes":
        mix, items = _mix(variety(evidence), themes, roads, float(scales[f"borrow_{number}"]))
        return mix, items / (items + defaults.HALF_TRUSTED_ITEMS)
    usual, reliability = scales[f"density_{number}"].tolist()
    items, (along_m, around_m) = row_sums(evidence), _DENSITY_REACHES_M
    densities = np.array(
        [roads.density(items, along_m, turning=False), roads.density(items, around_m, turning=True)]
    )
    # Linear up to a few times the usual density and logarithmic above, so that sparse streets stay together.
    return np.log1p(densities / max(_DENSE_FROM * usual, 1e-12)), reliability * bool(evidence.nnz)


def _measure_scale(values: np.ndarray) -> np.ndarray:
    """Counts such as traffic span powers of ten, so a measure is taken by ratio beyond its usual size."""
    known = values[np.isfinite(values)]
    unit = np.median(np.abs(known[known != 0])) if known.any() else 1
    scores = np.arcsinh(known / unit)
    return np.array([unit, scores.mean(), max(scores.std(), 1e-9)])


def _usual_density(evidence: sparse.csr_matrix, roads: Roads) -> np.ndarray:
    """Items per metre, and the share of its variation that is more than chance would give."""
    items, reach_m = row_sums(evidence).astype(float), _DENSITY_REACHES_M[0]
    if not items.any():
        return np.zeros(2)
    usual = items.sum() / roads.lengths.sum()
    per_metre = roads.density(items, reach_m, turning=False)
    # So many items to each segment, as in a survey, vary per metre only with the segments' lengths.
    per_segment = per_metre / roads.density(np.ones(len(roads)), reach_m, turning=False)
    observed = min(density.var() / density.mean() ** 2 for density in (per_metre, per_segment))
    # Items thrown at random, and then spread with this reach, give this relative variance.
    by_chance = 1 / (4 * reach_m * usual)
    return np.array([usual, max(1 - by_chance / max(observed, 1e-12), 0)])


def _mix(
    evidence: sparse.csr_matrix, themes: np.ndarray, roads: Roads, borrow: float
) -> tuple[np.ndarray, np.ndarray]:
    """Themes x roads, and the number of items that each road's mix rests on."""
    sums = evidence @ np.hstack([themes, np.ones((len(themes), 1), np.float32)])
    if borrow:
        # Neighbours fill in where a road has few items, but never outvote one that has many.
        around = roads.with_neighbours(sums, borrow)
        around -= sums
        around /= 1 + np.maximum(around[:, -1:], 0) / defaults.MOST_BORROWED_ITEMS
        sums += around
    items = np.maximum(sums[:, -1], 0)
    sums /= np.maximum(items, 1e-3)[:, None]
    return sums[:, :-1].T, items
