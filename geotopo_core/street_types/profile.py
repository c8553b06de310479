"""What the default model knows of each road: how busy it is, with what, and its form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..progress import Progress
from ..spatial.roads import Roads
from ..words.damping import damped
from ..words.table import StreetWords

# Units are fixed rather than standardised, so a trait that hardly varies in a city hardly counts there.
_ALONG_M = 150.0
_AROUND_M = 300.0
_BUSY_FROM = 2.0
_THEMES = 12
_THEME_WEIGHT = 0.1
_HALF_TRUSTED_ITEMS = 3.0
_SEED_WORD_SCALE = 8.0
_FIELD_VALUES = 24
_FIELD_WEIGHT = 1.0
_RUN_RANGE_M = (100.0, 1500.0)
_FORM_SCALES = {"run": 0.4, "dual": 1.5, "dead end": 0.25, "winding": 1.0}


@dataclass(frozen=True, eq=False)
class Block:
    """Traits x roads, and how far each road's traits are trusted: 0 where they are unknown."""

    values: np.ndarray
    trust: np.ndarray | float


def learn_scales(
    words: Sequence[StreetWords], roads: Roads, seeds: Sequence[np.ndarray], n_types: int, progress: Progress
) -> dict[str, np.ndarray]:
    """Each modality's usual density and its themes, which a saved model keeps for other data.

    `seeds` has, for each modality, a column of seed words per guided type.
    """
    scales = {}
    for index, modality in enumerate(words):
        progress(index / len(words))
        evidence = roads.members @ modality.evidence
        if modality.kind == "field":
            commonest = np.argsort(-evidence.getnnz(axis=0), kind="stable")[:_FIELD_VALUES]
            themes = (np.arange(evidence.shape[1])[:, None] == commonest) + 0.0
            themes = np.hstack([themes, seeds[index]])
        else:
            themes = np.hstack(
                [_themes(_variety(evidence), max(_THEMES, n_types // 2)), _SEED_WORD_SCALE * seeds[index]]
            )
            scales[f"density_{index}"] = np.array(evidence.sum() / roads.lengths.sum(), float)
        scales[f"themes_{index}"] = themes.astype(np.float32)
    return scales


def profile(
    words: Sequence[StreetWords | None], roads: Roads, scales: Mapping[str, np.ndarray], progress: Progress
) -> list[Block]:
    """The blocks in a fixed order. A modality that is None, or empty, is unknown and not absent."""
    blocks = [Block(_form(roads), 1.0)]
    for index, modality in enumerate(words):
        progress(index / len(words))
        themes, usual = scales[f"themes_{index}"], scales.get(f"density_{index}")
        evidence, weight = sparse.csr_matrix((len(roads), len(themes)), dtype=np.float32), 0.0
        if modality is not None and modality.evidence.nnz:
            evidence, weight = roads.members @ modality.evidence, float(scales["weights"][index])
        if usual is None:
            blocks.append(_mean_themes(evidence, themes, _FIELD_WEIGHT * weight, 1e-6))
        else:
            blocks.append(Block(_busyness(evidence, roads, float(usual)), weight))
            blocks.append(
                _mean_themes(_variety(evidence), themes, _THEME_WEIGHT * weight, _HALF_TRUSTED_ITEMS)
            )
    return blocks


def _form(roads: Roads) -> np.ndarray:
    traits = {
        "run": np.log(np.clip(roads.run_lengths, *_RUN_RANGE_M) / _RUN_RANGE_M[1]),
        "dual": roads.average(roads.sides - 1.0, _ALONG_M, turning=False),
        "dead end": roads.dead_ends,
        "winding": roads.average(1 - roads.mean(roads.network.straightness), _ALONG_M, turning=False),
    }
    return np.array([scale * traits[name] for name, scale in _FORM_SCALES.items()])


def _busyness(evidence: sparse.csr_matrix, roads: Roads, usual: float) -> np.ndarray:
    """Linear up to the usual density and logarithmic above, so that quiet streets stay together."""
    items = evidence @ np.ones(evidence.shape[1])
    densities = [roads.density(items, _ALONG_M, turning=False), roads.density(items, _AROUND_M, turning=True)]
    return np.log1p(np.array(densities) / max(_BUSY_FROM * usual, 1e-12))


def _variety(evidence: sparse.csr_matrix) -> sparse.csr_matrix:
    """One word again and again on a road, such as a row of one tree, says little more than once."""
    variety = evidence.copy()
    variety.data = damped(variety.data).astype(np.float32)
    return variety


def _mean_themes(
    evidence: sparse.csr_matrix, themes: np.ndarray, weight: float, half_trusted: float
) -> Block:
    items = evidence @ np.ones(evidence.shape[1], np.float32)
    return Block((evidence @ themes).T / np.maximum(items, 1e-9), weight * items / (items + half_trusted))


def _themes(evidence: sparse.csr_matrix, count: int) -> np.ndarray:
    """Words x themes: the directions in which roads' words differ most, as in correspondence analysis."""
    if not evidence.nnz:
        return np.zeros((evidence.shape[1], 0))
    items = evidence @ np.ones(evidence.shape[1], np.float32)
    overall = evidence.T @ np.ones(len(items)) / items.sum()
    # The floor, a typical word's share, keeps a clique of rare words from becoming a theme.
    scale = 1 / np.sqrt(overall + overall @ overall)
    used = np.flatnonzero(items > 0)
    used = used[:: len(used) // 50_000 + 1]
    root_trust = np.sqrt(items[used] / (items[used] + _HALF_TRUSTED_ITEMS))
    rows = (sparse.diags(root_trust / items[used]) @ evidence[used] @ sparse.diags(scale)).tocsr()
    centre = overall * scale

    # Subspace iteration from a fixed start: the themes are the same for every seed.
    basis = np.random.default_rng(0).normal(size=(len(scale), min(count + 10, len(scale))))
    for _ in range(8):
        basis = np.linalg.qr(basis)[0]
        scores = rows @ basis - np.outer(root_trust, centre @ basis)
        previous, basis = basis, rows.T @ scores - np.outer(centre, root_trust @ scores)
    directions = previous @ np.linalg.eigh(scores.T @ scores)[1][:, ::-1][:, :count]
    return scale[:, None] * directions - centre @ directions
