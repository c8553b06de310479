"""Search the training photos for a photo's place: shortlist by VLAD, then verify by patch matches."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...defaults import locator as defaults
from ...defaults.photos import PATCH_BYTES
from ...geodesy import sphere
from ...progress import QUIET, Progress
from ...utils.arrays import rank_in_group, unit_rows
from ..neighbours import largest
from .patches import has_patches, match_patches
from .vlad import Vlad

# Of the photos with the nearest descriptors, the best are candidates, and some serve as the background.
_N_NEAREST, _N_CANDIDATES, _N_BACKGROUND = 1_000, 100, 50
# The background is spread over cells of this size, so that a much photographed sight does not fill it.
_CELL_M = 150
# A patch counts by how much closer it matches than in this share of the background, so sky and trees do not.
_BACKGROUND_QUANTILE = 0.15
# Candidates within this distance of a better one are the same place. The best places are kept.
_SAME_PLACE_M, _N_PLACES = 50, 5


class Matches(NamedTuple):
    """The places that a photo may show, best first: their best training rows, points and features."""

    rows: np.ndarray
    points: np.ndarray
    features: np.ndarray

    @property
    def odds(self) -> np.ndarray:
        """The odds of each place against none of them."""
        return np.exp(self.features @ defaults.MATCH_WEIGHTS)


@dataclass(frozen=True, eq=False)
class References:
    """The training photos' locations, patch codes and VLAD descriptors."""

    lonlat: np.ndarray
    patches: np.ndarray
    descriptors: np.ndarray
    vlad: Vlad

    @classmethod
    def fit(
        cls, lonlat: np.ndarray, patches: np.ndarray, random_state: int, progress: Progress
    ) -> "References":
        rows, rng = np.flatnonzero(has_patches(patches)), np.random.default_rng(random_state)
        vlad = Vlad.fit(patches, rows, rng, progress.paused())
        return cls(lonlat, patches, vlad.transform(patches, progress), vlad)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"patches": self.patches, "descriptors": self.descriptors, **self.vlad._asdict()}

    @classmethod
    def from_arrays(cls, lonlat: np.ndarray, arrays: dict[str, np.ndarray]) -> "References":
        """Reverse `to_arrays`, and check the shapes, since compiled code does not check bounds."""
        patches, vlad = arrays["patches"], Vlad(*(arrays[name] for name in Vlad._fields))
        if patches.shape != (len(lonlat), PATCH_BYTES) or patches.dtype != np.uint8:
            raise ValueError("its patch codes do not fit its photos")
        if arrays["descriptors"].shape != (len(lonlat), vlad.transform(patches[:1], QUIET).shape[1]):
            raise ValueError("its descriptors do not fit its photos")
        return cls(lonlat, patches, arrays["descriptors"], vlad)

    def match(self, codes: bytes, among: np.ndarray | bool = True) -> Matches:
        """Find the places for one photo's patch codes, among the training photos of a mask."""
        query = np.frombuffer(codes, np.uint8).copy()
        rows, background = self._shortlist(query, among & has_patches(query[None])[0])
        if not len(rows):
            return Matches(rows, np.empty((0, 3)), np.empty((0, len(defaults.MATCH_WEIGHTS))))
        distances, support = match_patches(query.view(np.uint64), self.patches[rows].view(np.uint64))
        usual = np.quantile(distances[background], _BACKGROUND_QUANTILE, axis=0)
        closer = np.maximum(usual - distances, 0) / (distances[background].std(axis=0) + 1)
        scores = (support * closer).sum(axis=1)

        lonlat, best, points = self.lonlat[rows], list[int](), []
        remaining = np.argsort(-scores, kind="stable")
        while len(remaining) and len(best) < _N_PLACES:
            best.append(remaining[0])
            near = sphere.great_circle_m(lonlat[remaining], lonlat[best[-1]]) <= _SAME_PLACE_M
            members, remaining = remaining[near], remaining[~near]
            points.append((scores[members] ** 2 + 1e-9) @ sphere.to_vectors(lonlat[members]))
        # A photo that resembles many places scores high at all of them.
        rival = scores[best[2:]].mean() if best[2:] else np.quantile(scores, 0.8)
        features = np.column_stack(np.broadcast_arrays(1, np.sqrt(scores[best]), np.sqrt(rival)))
        return Matches(rows[best], unit_rows(np.array(points)), features)

    def _shortlist(self, query: np.ndarray, among: np.ndarray | bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows whose patches are matched, and which of those are the background."""
        similarity = self._float_descriptors @ self.vlad.transform(query[None], QUIET)[0].astype(np.float32)
        (rows,), _ = largest(np.where(self._usable & among, similarity, -np.inf)[None], _N_NEAREST)
        rows = rows[rows >= 0]
        by_cell = np.argsort(self._cells[rows], kind="stable")
        rank_in_cell = rank_in_group(self._cells[rows[by_cell]])[np.argsort(by_cell)]
        background = np.argsort(rank_in_cell, kind="stable")[:_N_BACKGROUND]
        chosen = np.union1d(np.arange(min(len(rows), _N_CANDIDATES)), background)
        return rows[chosen], np.isin(chosen, background)

    @cached_property
    def _float_descriptors(self) -> np.ndarray:
        return self.descriptors.astype(np.float32)

    @cached_property
    def _usable(self) -> np.ndarray:
        return has_patches(self.patches)

    @cached_property
    def _cells(self) -> np.ndarray:
        corners = sphere.to_vectors(self.lonlat) * sphere.EARTH_RADIUS_M // _CELL_M
        return np.unique(corners, axis=0, return_inverse=True)[1].ravel()
