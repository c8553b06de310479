"""Find the most similar training photos in the chosen region, and average their locations (eq. 15)."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ...defaults import ghbdbn as defaults
from ...errors import GeoTopoError
from ...geodesy import sphere
from ..method import Estimate
from ..neighbours import weighted_place

_CENTRE_SAMPLE = 300


@dataclass(frozen=True, eq=False)
class RegionIndex:
    """The training photos, each with its region and its distribution's largest `shares`, at `columns`."""

    lonlat: np.ndarray
    regions: np.ndarray
    columns: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(
        cls, lonlat: np.ndarray, regions: np.ndarray, blocks: list[tuple[np.ndarray, np.ndarray]]
    ) -> "RegionIndex":
        """`blocks` come from `largest_shares`."""
        columns, shares = map(np.concatenate, zip(*blocks, strict=True))
        return cls(lonlat, regions, columns, shares)

    def __post_init__(self) -> None:
        lengths = {len(self.lonlat), len(self.regions), len(self.shares)}
        if self.columns.shape != self.shares.shape or len(lengths) > 1:
            raise ValueError("its photos' arrays differ in length")
        if self.columns.min() < 0:
            raise ValueError("its photos name topics below zero")


class NeighbourSearch:
    """Collects the answers for `n` queries, a block at a time."""

    def __init__(self, index: RegionIndex, n: int, n_neighbours: int) -> None:
        self.index = index
        self._members = np.argsort(index.regions, kind="stable")
        self._sorted = index.regions[self._members]
        self._width = int(index.columns.max()) + 1
        self._neighbours = np.full((n, n_neighbours), -1)
        self._similarities = np.full((n, n_neighbours), -1.0)
        self._log_probabilities = np.zeros(n)

    def add(self, rows: np.ndarray, log_odds: np.ndarray, regions: np.ndarray, shares: np.ndarray) -> None:
        """Search for consecutive `rows`, given all regions' log odds, the chosen ones and the shares."""
        if shares.shape[1] < self._width:
            raise GeoTopoError("The model is damaged: its photos name topics that it lacks. Train it again.")
        block = slice(rows[0], rows[-1] + 1)
        self._log_probabilities[block] = -np.log(
            np.exp(log_odds - log_odds.max(axis=1, keepdims=True)).sum(axis=1)
        )
        _most_similar(
            shares,
            np.searchsorted(self._sorted, regions),
            np.searchsorted(self._sorted, regions, side="right"),
            self._members,
            self.index.columns,
            self.index.shares,
            self._neighbours[block],
            self._similarities[block],
        )

    def estimate(self, informed: np.ndarray) -> Estimate:
        lonlat, spread = weighted_place(self.index.lonlat, self._neighbours, self._similarities)
        if not informed.all():
            lonlat[~informed] = self._central_place()
        uncertainty = np.column_stack([np.log1p(spread), self._log_probabilities, self._similarities[:, 0]])
        return Estimate(lonlat, informed, uncertainty, np.where(informed[:, None], self._neighbours, -1))

    def _central_place(self) -> np.ndarray:
        """Return the medoid of a sample of the photos, for queries without evidence."""
        places = self.index.lonlat[:: -(-len(self.index.lonlat) // _CENTRE_SAMPLE)]
        return places[sphere.great_circle_m(places, places[:, None]).sum(axis=1).argmin()]


def largest_shares(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and values of each row's few largest entries, which the index keeps."""
    kept = min(defaults.KEPT_SHARES, shares.shape[1])
    columns = np.argpartition(shares, -kept, axis=1)[:, -kept:]
    return columns.astype(np.uint16), np.take_along_axis(shares, columns, axis=1)


@njit(cache=True, nogil=True, fastmath=True)
def _most_similar(
    queries: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    members: np.ndarray,
    columns: np.ndarray,
    shares: np.ndarray,
    neighbours: np.ndarray,
    similarities: np.ndarray,
) -> None:
    """Fill in each query's neighbours by one minus the Jensen-Shannon divergence in bits.

    That never exceeds the sum of sqrt(p q), which rules out most photos without a logarithm.
    """
    for query in range(len(queries)):
        query_shares, found, best = queries[query], neighbours[query], similarities[query]
        for photo in members[starts[query] : stops[query]]:
            upper_bound = np.float32(0)
            for entry in range(columns.shape[1]):
                upper_bound += np.sqrt(query_shares[columns[photo, entry]] * shares[photo, entry])
            if upper_bound <= best[-1]:
                continue
            similarity = 0.0
            for entry in range(columns.shape[1]):
                p, q = np.float64(query_shares[columns[photo, entry]]), np.float64(shares[photo, entry])
                if p > 0 and q > 0:
                    similarity += (p * np.log(1 + q / p) + q * np.log(1 + p / q)) / np.log(4)
            rank = len(best)
            while rank > 0 and similarity > best[rank - 1]:
                rank -= 1
                if rank + 1 < len(best):
                    best[rank + 1], found[rank + 1] = best[rank], found[rank]
                best[rank], found[rank] = similarity, photo
