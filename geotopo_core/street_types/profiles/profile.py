"""What the default model knows of each road: how busy it is, with what, and its form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...arrays import top_indices
from ...progress import Progress
from ...spatial.roads import Roads
from ...words.table import StreetWords
from .themes import HALF_TRUSTED_ITEMS, items_on, learn_borrowing, learn_themes, variety

# Units are fixed rather than standardised, so a trait that hardly varies in a city hardly counts there.
# Saved models rest on these reaches and scales: changing one calls for a new model format version.
_ALONG_M = 150.0
_AROUND_M = 400.0
_BUSY_FROM = 3.0
_THEMES = (12, 32)
_THEME_WEIGHT = 0.1
_MOST_BORROWED_ITEMS = 2.0
_SEED_WORD_SCALE = 8.0
_FIELD_VALUES = 24
_RUN_RANGE_M = (100.0, 1500.0)
_FORM_SCALES = {"run": 0.4, "dual": 1.5, "dead end": 0.25, "winding": 1.0}
# Form and street fields support the items and must not drown them. These cap their variance,
# as a share of the densities' and of all the items' traits.
_MOST_FORM = 0.4
_MOST_FIELD = 0.6


@dataclass(frozen=True, eq=False)
class Block:
    """Traits x roads, and how far each road's traits are trusted: 0 where they are unknown."""

    kind: str
    modality: int | None
    values: np.ndarray
    trust: np.ndarray

    def variance(self, roads: np.ndarray) -> float:
        values, trust = self.values[:, roads], self.trust[roads]
        mean = values @ trust / max(trust.sum(), 1e-12)
        return float(np.mean(trust * np.sum((values - mean[:, None]) ** 2, axis=0)))


def learn_scales(
    words: Sequence[StreetWords], roads: Roads, seeds: Sequence[np.ndarray], n_types: int, progress: Progress
) -> dict[str, np.ndarray]:
    """Each modality's usual density and its themes, which a saved model keeps for other data.

    `seeds` has, for each modality, a column of seed words per guided type.
    """
    scales = {}
    for index, modality in enumerate(progress.each(words)):
        evidence = modality.evidence
        if modality.kind == "field":
            commonest = top_indices(evidence.getnnz(axis=0), _FIELD_VALUES)
            themes = np.hstack([np.arange(evidence.shape[1])[:, None] == commonest, seeds[index]])
        else:
            varied = variety(evidence)
            count = int(np.clip(n_types, *_THEMES))
            themes = learn_themes(varied, roads, count, progress.step(index, len(words)))
            scales[f"borrow_{index}"] = np.array(learn_borrowing(varied, themes, roads))
            progress((index + 1) / len(words))
            scales[f"density_{index}"] = _usual_density(evidence, roads)
            themes = np.hstack([themes, _SEED_WORD_SCALE * seeds[index]])
        scales[f"themes_{index}"] = themes.astype(np.float32)
    return scales


def profile(
    words: Sequence[StreetWords | None], roads: Roads, scales: Mapping[str, np.ndarray], progress: Progress
) -> list[Block]:
    """The blocks in a fixed order. A modality that is None, or empty, is unknown and not absent."""
    everywhere = np.ones(len(roads), np.float32)
    blocks = [Block("form", None, _form(roads), everywhere)]
    for index, modality in enumerate(progress.each(words)):
        themes = scales[f"themes_{index}"]
        evidence = sparse.csr_matrix((len(roads.graph.road), len(themes)), dtype=np.float32)
        if modality is not None:
            evidence = modality.evidence
        if f"density_{index}" not in scales:
            values, items = _mix(evidence, themes, roads, 0)
            blocks.append(Block("field", index, values, everywhere * (items > 0)))
            continue
        usual, reliability = scales[f"density_{index}"].tolist()
        trust = everywhere * (reliability if evidence.nnz else 0)
        blocks.append(Block("density", index, _busyness(evidence, roads, usual), trust))
        progress((index + 0.5) / len(words))
        values, items = _mix(variety(evidence), themes, roads, float(scales[f"borrow_{index}"]))
        blocks.append(Block("themes", index, values, _THEME_WEIGHT * items / (items + HALF_TRUSTED_ITEMS)))
    return blocks


def learn_balance(blocks: Sequence[Block], weights: Sequence[float], typed: np.ndarray) -> np.ndarray:
    """A weight for each block: the user's for its modality, within the caps on form and fields."""
    usual_weight = np.mean([weight for weight in weights if weight])
    balance = np.array([1 if b.modality is None else weights[b.modality] / usual_weight for b in blocks])
    kinds = np.array([block.kind for block in blocks])
    variances = np.array([block.variance(typed) for block in blocks]) * (balance > 0)
    of_densities = variances[kinds == "density"].sum()
    of_items = of_densities + variances[kinds == "themes"].sum()
    if of_items > 0:
        # A street field, such as the road class, already says much of what form does.
        most_form = _MOST_FORM / 2 if variances[kinds == "field"].any() else _MOST_FORM
        caps = np.select(
            [kinds == "form", kinds == "field"], [most_form * of_densities, _MOST_FIELD * of_items], np.inf
        )
        balance *= np.minimum(caps / np.maximum(variances, 1e-12), 1)
    return balance


def _form(roads: Roads) -> np.ndarray:
    traits = {
        "run": np.log(np.clip(roads.run_lengths, *_RUN_RANGE_M) / _RUN_RANGE_M[1]),
        "dual": roads.average(roads.sides - 1.0, _ALONG_M, turning=False),
        "dead end": roads.dead_ends,
        "winding": roads.average(1 - roads.mean(roads.graph.straightness), _ALONG_M, turning=False),
    }
    return np.array([scale * traits[name] for name, scale in _FORM_SCALES.items()])


def _usual_density(evidence: sparse.csr_matrix, roads: Roads) -> np.ndarray:
    """Items per metre, and the share of its variation that is more than chance would give."""
    items = items_on(roads, evidence).astype(float)
    if not items.any():
        return np.zeros(2)
    usual = items.sum() / roads.lengths.sum()
    per_metre = roads.density(items, _ALONG_M, turning=False)
    # So many items to each segment, as in a survey, vary per metre only with the segments' lengths.
    per_segment = per_metre / roads.density(np.ones(len(roads)), _ALONG_M, turning=False)
    observed = min(density.var() / density.mean() ** 2 for density in (per_metre, per_segment))
    # Items thrown at random, and then spread with this reach, give this relative variance.
    by_chance = 1 / (4 * _ALONG_M * usual)
    return np.array([usual, max(1 - by_chance / max(observed, 1e-12), 0)])


def _busyness(evidence: sparse.csr_matrix, roads: Roads, usual: float) -> np.ndarray:
    """Linear up to a few times the usual density and logarithmic above, so quiet streets stay together."""
    items = items_on(roads, evidence).astype(float)
    densities = [roads.density(items, _ALONG_M, turning=False), roads.density(items, _AROUND_M, turning=True)]
    return np.log1p(np.array(densities) / max(_BUSY_FROM * usual, 1e-12))


def _mix(
    evidence: sparse.csr_matrix, themes: np.ndarray, roads: Roads, borrow: float
) -> tuple[np.ndarray, np.ndarray]:
    """Themes x roads, and the number of items that each road's mix rests on."""
    sums = roads.members @ (evidence @ np.hstack([themes, np.ones((len(themes), 1), np.float32)]))
    if borrow:
        # Neighbours fill in where a road has few items, but never outvote one that has many.
        around = roads.with_neighbours(sums, borrow) - sums
        sums += around / (1 + np.maximum(around[:, -1:], 0) / _MOST_BORROWED_ITEMS)
    items = np.maximum(sums[:, -1], 0)
    return sums[:, :-1].T / np.maximum(items, 1e-3), items
