"""Share the items of a layer among the pieces of street near them, in the paper's way and the default way."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from scipy import sparse

from ...defaults.spatial import TOLERANCE_M
from ...io.guesses import radii
from ...network.assignment import assign
from ...network.matching import match_layers
from ...network.search import Pairs
from ...network.street_graph import StreetGraph
from ...progress import Progress
from .modality import ItemWords, Modality

# A street's share of an item halves with every so many metres by which another street is nearer.
_HALVING_M = 4.0
# A pavement is nearer to every shop than its street is, so a path counts as this many metres further away.
_PATH_PENALTY_M = 30.0
# The point of a large institution lies deep in its block, so its fallback distance is this many times larger.
_LARGE_SITE_FACTOR = 2


@dataclass(frozen=True, eq=False)
class Placement:
    """The items of a layer, and the `pairs` of an item and a piece of street within its distance."""

    graph: StreetGraph
    modality: Modality
    items: ItemWords
    pairs: Pairs

    @classmethod
    def of(cls, graph: StreetGraph, modality: Modality, items: ItemWords, progress: Progress) -> "Placement":
        """Find the pairs. An item whose location is uncertain gets all the pieces within its radius."""
        limit, nearest = modality.max_distance, modality.nearest
        pairs = match_layers(
            graph.piece_lines, items.layer, limit, nearest=nearest, progress=progress.muted()
        )
        placed = cls(graph, modality, items, pairs)
        uncertain = (placed.radius > limit) & items.usable
        wider = placed._search(placed.radius * uncertain, np.ones(len(graph.pieces), bool), nearest=False)
        return replace(placed, pairs=Pairs.join([pairs.take(~uncertain[pairs.item]), wider]))

    @cached_property
    def radius(self) -> np.ndarray:
        """How uncertain each item's location is, in metres; 0 for most layers."""
        return radii(self.items.layer)

    def paper_shares(self) -> sparse.csr_matrix:
        """Return streets x items: 1 on every street in reach, but an uncertain item is shared among them."""
        shares = sum_by_row(self.graph, self._matrix(self.pairs, np.ones(len(self.pairs))))
        n_streets = np.where(self.radius > 0, shares.getnnz(axis=0), 1)
        shares.data = (1 / n_streets[shares.indices]).astype(np.float32)
        return shares

    def default_shares(self) -> tuple[sparse.csr_matrix, list[str]]:
        """Return pieces x items, in which an item's shares sum to 1, and notes for the log.

        Motorways get nothing, streets come before paths, and an item that has no street in reach goes to
        the nearest within the fallback distance.
        """
        graph, modality = self.graph, self.modality
        motorways = (graph.movement == "motorway") & modality.fronts_street
        closed = motorways[graph.pieces.row]
        paths = (graph.is_path & modality.fronts_street)[graph.pieces.row]
        pairs = self.pairs.take(~closed[self.pairs.street])
        n_within = len(pairs)
        limits = modality.fallback_distance * np.where(
            modality.large_sites(self.items), _LARGE_SITE_FACTOR, 1
        )
        for targets, enough in (~closed & ~paths, ~paths), (paths, ~closed):
            unmatched = np.bincount(pairs.item[enough[pairs.street]], minlength=len(limits)) == 0
            pairs = Pairs.join([pairs, self._search(limits * unmatched, targets, nearest=True)])

        notes = [f"{motorways.sum():,} freeway segments receive none."] if motorways.any() else []
        if len(pairs) > n_within:
            further = f", or {limits.max():g} m for a large institution" if np.ptp(limits) else ""
            notes.append(
                f"{len(pairs) - n_within:,} with no street within {modality.max_distance:g} m went to the "
                f"nearest within {modality.fallback_distance:g} m{further}."
            )
        distances = (pairs.distance + _PATH_PENALTY_M * paths[pairs.street]) * (self.radius[pairs.item] == 0)
        return self._matrix(pairs, _shares_by_distance(pairs, distances, graph.pieces.segment)), notes

    def _search(self, limits: np.ndarray, pieces: np.ndarray, nearest: bool) -> Pairs:
        """Pair items with these pieces (a mask), each within its own limit in metres. 0 skips an item."""
        items, layer, lines = np.flatnonzero(limits > 0), self.items.layer, self.graph.piece_lines
        if not (len(items) and pieces.any()):
            return Pairs.join([])
        points, shapes = cast(np.ndarray, layer.geometry)[items], lines.shapes()[pieces]
        found = assign(points, shapes, lines.crs, limits.max(), nearest=nearest, item_crs=layer.crs)
        found = Pairs(items[found.item], np.flatnonzero(pieces)[found.street], found.distance)
        return found.take(found.distance <= limits[found.item] + TOLERANCE_M)

    def _matrix(self, pairs: Pairs, values: np.ndarray) -> sparse.csr_matrix:
        kept, shape = self.items.usable[pairs.item], (len(self.graph.pieces), len(self.items.layer))
        return sparse.csr_matrix((values[kept], (pairs.street[kept], pairs.item[kept])), shape, np.float32)


def sum_by_row(graph: StreetGraph, by_piece: sparse.csr_matrix) -> sparse.csr_matrix:
    """Add up a matrix with a row for each piece into one with a row for each street."""
    row = graph.pieces.row
    return sparse.csr_matrix((np.ones(len(row), np.float32), (row, np.arange(len(row))))) @ by_piece


def _shares_by_distance(pairs: Pairs, distances: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Share each item among its pieces, in favour of the nearer ones. `segments` has each piece's."""
    weights = np.exp2(-np.minimum(distances / _HALVING_M, 500))
    # A segment that is drawn twice, or in many pieces, gets no more than its nearest piece would.
    split = np.flatnonzero((np.bincount(segments + 1) > 1)[segments[pairs.street] + 1])
    keys = pairs.item[split] * len(segments) + segments[pairs.street[split]]
    group = np.unique(keys, return_inverse=True)[1]
    largest = np.zeros(len(split))
    np.maximum.at(largest, group, weights[split])
    weights[split] *= largest[group] / np.bincount(group, weights[split])[group]
    return weights / np.bincount(pairs.item, weights)[pairs.item]
