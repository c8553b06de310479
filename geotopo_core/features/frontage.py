"""Measure the buildings and the land along each road."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..defaults import frontage as defaults
from ..io.layer import Layer
from ..network.frontage import Stations
from ..network.roads import Roads
from ..progress import Progress

# Up to this distance from the centreline, a building stands on the street and not behind a garden or a yard.
_CLOSE_M = 15.0


@dataclass(frozen=True, eq=False)
class Frontage:
    """The buildings along each road. Every array has one row for each road.

    Shares are of the road's two sides together. Means are over the buildings met, and NaN without any.
    """

    built: np.ndarray  # the share lined by buildings
    close: np.ndarray  # the share lined by buildings that stand on the street
    width: np.ndarray  # metres between the two sides' buildings; a side without any counts as the whole reach
    footprint: np.ndarray  # the geometric mean, in m²
    large: np.ndarray  # the share lined by large buildings
    height: np.ndarray  # the mean, in metres
    measured: np.ndarray  # the share lined by buildings of known height
    tall: np.ndarray  # the share lined by tall buildings
    uses: np.ndarray  # the share for each of `BUILDING_USES`

    @classmethod
    def unknown(cls, n_roads: int) -> "Frontage":
        """Return the frontage of roads without any buildings."""
        none, nan = np.zeros(n_roads), np.full(n_roads, np.nan)
        uses = np.zeros((n_roads, len(defaults.BUILDING_USES)))
        return cls(none, none, nan, nan, none, nan, none, none, uses)


def measure_frontage(
    roads: Roads, stations: list[Stations], buildings: Layer, progress: Progress
) -> Frontage:
    """Measure the buildings (from `Buildings.read`) that rays from each station meet, left and right."""
    # Of buildings that share a wall, such as a tower and its podium, a ray meets the first. That must not
    # depend on the order of the rows, so the tallest comes first, and the rest go by their position.
    position = shapely.bounds(buildings.shapes()) @ [1, 997, 0.7, 991]
    ranks = np.argsort(np.lexsort((buildings.columns["use"], position, -buildings.columns["height"])))
    found = [one.facades(buildings, ranks, defaults.REACH_M, step) for one, step in progress.steps(stations)]
    building, distance, footprint = (np.concatenate(column).ravel() for column in zip(*found, strict=True))
    hits, of_station = np.flatnonzero(building >= 0), np.concatenate([one.segment for one in stations])
    building, distance, footprint = building[hits], distance[hits], footprint[hits]
    segment, height = of_station[hits // 2], buildings.columns["height"][building]
    road, n_rays = roads.of_segment[segment], 2 * np.bincount(roads.of_segment[of_station])

    side, n_sides = 2 * segment + hits % 2, 2 * len(roads.of_segment)
    n_hits, total_m = np.bincount(side, minlength=n_sides), np.bincount(side, distance, n_sides)
    setback_m = np.where(n_hits, total_m / np.maximum(n_hits, 1), defaults.REACH_M)

    def share(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(road, values, len(roads)) / n_rays

    built, measured = share(None), share(np.isfinite(height))
    with np.errstate(invalid="ignore"):
        return Frontage(
            built,
            share(distance < _CLOSE_M),
            roads.mean(setback_m.reshape(-1, 2).sum(axis=1)),
            np.exp(share(np.log(np.maximum(footprint, 1))) / built),
            share(footprint >= defaults.LARGE_FOOTPRINT_M2),
            share(np.nan_to_num(height)) / measured,
            measured,
            share(height >= defaults.TALL_M),
            _count_by_road(road, buildings.columns["use"][building], len(roads), len(defaults.BUILDING_USES))
            / n_rays[:, None],
        )


def measure_land(roads: Roads, stations: list[Stations], land: Layer, progress: Progress) -> np.ndarray:
    """Return shape (n_roads, n_covers): each cover's share of the land (from `Land.read`) beside a road."""
    n_covers, offsets = len(defaults.COVERS), np.outer([1, -1], defaults.LAND_OFFSETS_M).ravel()
    rank_of = {cover: n_covers - 1 - index for index, cover in enumerate(defaults.COVERS)}
    ranks = np.array([rank_of[cover] for cover in land.columns["cover"]], np.int8)
    found = np.vstack([one.beside(land, ranks, offsets, step) for one, step in progress.steps(stations)])
    road = np.repeat(roads.of_segment[np.concatenate([one.segment for one in stations])], len(offsets))
    return _count_by_road(road, found.ravel(), len(roads), n_covers)[:, ::-1] / np.bincount(road)[:, None]


def _count_by_road(road: np.ndarray, kind: np.ndarray, n_roads: int, n_kinds: int) -> np.ndarray:
    """Return counts of shape (n_roads, n_kinds). The kind -1 is not counted."""
    counts = np.bincount(road * (n_kinds + 1) + kind + 1, minlength=n_roads * (n_kinds + 1))
    return counts.reshape(n_roads, -1)[:, 1:]
