"""Counts at locations along the streets, which keep their place however a street is cut into pieces."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...network.street_graph import StreetGraph


@dataclass(frozen=True, eq=False)
class Located:
    """Each row of `counts` lies so many `metres` along its `street`. NaN spreads it over the whole street."""

    street: np.ndarray
    metres: np.ndarray
    counts: sparse.csr_matrix

    @classmethod
    def on_pieces(
        cls, graph: StreetGraph, counts: sparse.csr_matrix, kept: np.ndarray | bool = True
    ) -> "Located":
        """Place a row for each piece at the middles of the `kept` pieces. Empty rows are left out."""
        pieces, used = graph.pieces, np.flatnonzero(kept & (counts.getnnz(axis=1) > 0))
        return cls(pieces.row[used], (pieces.starts[used] + pieces.lengths[used] / 2).round(3), counts[used])

    def times(self, matrix: sparse.csr_matrix) -> "Located":
        """Return the same locations with their counts multiplied by a matrix."""
        return replace(self, counts=self.counts @ matrix)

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
