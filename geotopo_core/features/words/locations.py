"""Counts at locations along the streets, which keep their place however a street is cut into pieces."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...network.street_graph import StreetGraph
from ...utils.arrays import membership, row_sums


@dataclass(frozen=True, eq=False)
class LocatedCounts:
    """Each row of `counts` lies so many `metres` along its `street`. NaN spreads it over the whole street.

    The columns of `counts` are words. Or they are items, and `item_words` has shape (n_items, n_words): the
    two factors are much smaller than their product.
    """

    n_streets: int
    street: np.ndarray
    metres: np.ndarray
    counts: sparse.csr_matrix
    item_words: sparse.csr_matrix | None = None

    @classmethod
    def on_streets(cls, counts: sparse.csr_matrix) -> "LocatedCounts":
        """Spread a row for each street over its length."""
        n_streets = counts.shape[0]
        return cls(n_streets, np.arange(n_streets), np.full(n_streets, np.nan), counts)

    @classmethod
    def on_pieces(cls, graph: StreetGraph, counts: sparse.csr_matrix) -> "LocatedCounts":
        """Place a row for each piece at its middle. Empty rows are left out."""
        pieces, used = graph.pieces, np.flatnonzero(counts.getnnz(axis=1))
        metres = np.where(pieces.of_cut_row, (pieces.starts + pieces.lengths / 2).round(3), np.nan)
        return cls(len(graph.streets), pieces.row[used], metres[used], counts[used])

    def times(self, matrix: sparse.csr_matrix) -> "LocatedCounts":
        """Return the same locations with their words multiplied by a matrix."""
        return replace(self, item_words=matrix if self.item_words is None else self.item_words @ matrix)

    def words(self, shares: sparse.csr_matrix | None = None) -> sparse.csr_matrix:
        """Return locations x words, or places x words for `shares` of shape (n_places, n_locations)."""
        placed = self.counts if shares is None else shares @ self.counts
        return placed if self.item_words is None else placed @ self.item_words

    def totals(self) -> np.ndarray:
        """Return the sum of the words at each location."""
        return row_sums(self.counts) if self.item_words is None else self.counts @ row_sums(self.item_words)

    def by_street(self) -> sparse.csr_matrix:
        """Return streets x words."""
        return self.words(membership(self.street, self.n_streets).astype(np.float32)).sorted_indices()

    def piece_shares(self, graph: StreetGraph) -> sparse.csr_matrix:
        """Return pieces x locations: the share of each location that lies on each piece."""
        pieces, is_point = graph.pieces, np.isfinite(self.metres)
        n_pieces, n_locations = len(pieces), len(self.street)
        at = pieces.at(self.street[is_point], self.metres[is_point]), np.flatnonzero(is_point)
        points = sparse.csr_matrix((np.ones(is_point.sum()), at), (n_pieces, n_locations))
        by_length = sparse.csc_matrix((pieces.row_shares, (np.arange(n_pieces), pieces.row)))
        spread = by_length[:, self.street].multiply(~is_point[None])
        return (points + spread).astype(np.float32)

    def road_shares(self, graph: StreetGraph) -> sparse.csr_matrix:
        """Return roads x locations: the share of each location that lies on each road."""
        return graph.piece_roads.T.tocsr() @ self.piece_shares(graph)
