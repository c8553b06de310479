"""Each road's frontage and the land beside it, in plain units."""

from dataclasses import dataclass

import numpy as np

from ..defaults import frontage as defaults
from ..io.layer import Layer
from ..network.frontage import Stations
from ..network.roads import Roads
from ..progress import Progress

# Up to this distance from the centreline, a building stands on the street and not behind a garden or a yard.
_CLOSE_M = 15.0


@dataclass(frozen=True, eq=False)
class Frontage:
    """Shares are of a road's two sides together. Means are over the buildings met, and NaN if there are none.

    `width` runs from building to building. A gap between two does not widen a street, but a side without any
    counts as the whole reach. `footprint` is a geometric mean, in m². `measured` is the share that is lined
    by buildings of known height, and `uses` is roads x `BUILDING_USES`.
    """

    built: np.ndarray
    close: np.ndarray
    width: np.ndarray
    footprint: np.ndarray
    large: np.ndarray
    height: np.ndarray
    measured: np.ndarray
    tall: np.ndarray
    uses: np.ndarray

    @classmethod
    def unknown(cls, n_roads: int) -> "Frontage":
        """As if no building had been mapped."""
        none, nan = np.zeros(n_roads), np.full(n_roads, np.nan)
        return cls(
            none, none, nan, nan, none, nan, none, none, np.zeros((n_roads, len(defaults.BUILDING_USES)))
        )


def measure_frontage(
    roads: Roads, stations: Stations, buildings: Layer, progress: Progress, reach_m: float = defaults.REACH_M
) -> Frontage:
    """`buildings` is what `Buildings.read` gives."""
    facades = stations.facades(buildings, reach_m, progress.part(0, 0.9))
    progress(0.9)
    road = np.repeat(roads.of_segment[stations.segment], 2)
    sides = np.bincount(road, minlength=len(roads))
    met = np.flatnonzero(facades.building.ravel() >= 0)
    side, n_sides = 2 * stations.segment[met // 2] + met % 2, 2 * len(roads.of_segment)
    hits, metres = (np.bincount(side, each, n_sides) for each in (None, facades.distance.ravel()[met]))
    width = roads.mean(np.where(hits, metres / np.maximum(hits, 1), reach_m).reshape(-1, 2).sum(axis=1))
    road, building, footprint = road[met], facades.building.ravel()[met], facades.footprint.ravel()[met]
    height = buildings.columns["height"][building]

    def share(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(road, values, len(roads)) / sides

    built, measured = share(None), share(np.isfinite(height))
    with np.errstate(invalid="ignore"):
        return Frontage(
            built,
            share(facades.distance.ravel()[met] < _CLOSE_M),
            width,
            np.exp(share(np.log(np.maximum(footprint, 1))) / built),
            share(footprint >= defaults.LARGE_FOOTPRINT_M2),
            share(np.nan_to_num(height)) / measured,
            measured,
            share(height >= defaults.TALL_M),
            _tallied(road, buildings.columns["use"][building], len(roads), len(defaults.BUILDING_USES))
            / sides[:, None],
        )


def measure_land(roads: Roads, stations: Stations, land: Layer, progress: Progress) -> np.ndarray:
    """Roads x `COVERS`: the share of the land on its two sides. `land` is what `Land.read` gives."""
    n_covers, offsets = len(defaults.COVERS), np.array(defaults.LAND_OFFSETS_M)
    rank_of = {cover: n_covers - 1 - index for index, cover in enumerate(defaults.COVERS)}
    ranks = np.array([rank_of[cover] for cover in land.columns["cover"]])
    found = stations.beside(land, ranks, np.append(offsets, -offsets), progress)
    road = np.repeat(roads.of_segment[stations.segment], found.shape[1])
    return _tallied(road, found.ravel(), len(roads), n_covers)[:, ::-1] / np.bincount(road)[:, None]


def _tallied(road: np.ndarray, kind: np.ndarray, n_roads: int, n_kinds: int) -> np.ndarray:
    """Roads x kinds, without the kind -1."""
    return np.bincount(road * (n_kinds + 1) + kind + 1, minlength=n_roads * (n_kinds + 1)).reshape(
        n_roads, -1
    )[:, 1:]
