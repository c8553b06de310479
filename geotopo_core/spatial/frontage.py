"""What stands and lies beside streets, seen from stations along them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..layer import Layer
from ..parallel import in_threads
from ..progress import Progress
from . import rays
from .ground import lonlat_of, to_space, vertices
from .segments import Segments

# Within this distance a plane is true to 0.1%. Streets that lie further apart get planes of their own.
_PLANE_RADIUS_M = 300_000.0
_STATIONS_PER_TASK = 1 << 17


@dataclass(frozen=True, eq=False)
class Outlines:
    """Polygons in space, in the form that the kernels take."""

    points: np.ndarray
    joined: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, layer: Layer) -> "Outlines":
        xy, owner, joined = vertices(layer.shapes())
        return cls(to_space(xy, layer.crs), joined, np.searchsorted(owner, np.arange(len(layer) + 1)))

    def flattened(self, plane: "_Plane") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A polygon with a vertex that is not on the earth, or on its far side, becomes a dot."""
        xy = plane.flat(self.points)
        lost = np.flatnonzero(~(np.einsum("ij,j->i", self.points, plane.centre) > 0))
        for polygon in np.unique(np.searchsorted(self.bounds, lost, side="right") - 1):
            xy[self.bounds[polygon] : self.bounds[polygon + 1]] = 0
        return xy, self.joined, self.bounds


@dataclass(frozen=True, eq=False)
class Facades:
    """Stations x (left, right): the first building, or -1, with its distance and its footprint in m²."""

    building: np.ndarray
    distance: np.ndarray
    footprint: np.ndarray


@dataclass(frozen=True, eq=False)
class Stations:
    """Points every few metres along the streets, each on a `segment`, with the street's direction."""

    segment: np.ndarray
    points: np.ndarray
    headings: np.ndarray

    @classmethod
    def along(cls, segments: Segments, spacing_m: float) -> "Stations":
        return cls(*segments.stations(spacing_m))

    def facades(self, buildings: Outlines, reach_m: float, progress: Progress) -> Facades:
        shape = (len(self.segment), 2)
        found = Facades(np.empty(shape, np.int32), np.empty(shape), np.empty(shape))
        for (plane, rows, xy, headings), step in progress.steps(self._planes):
            polygons = buildings.flattened(plane)
            footprints = np.append(rays.areas(*polygons), np.nan)
            bands = list(_bands(xy))
            tasks = [(keys, xy[order], headings[order], *polygons, float(reach_m)) for order, keys in bands]
            hits = in_threads(lambda task, _: rays.first_hits(*task), tasks, step)
            for (order, _), (building, distance) in zip(bands, hits, strict=True):
                at = rows[order]
                found.building[at], found.distance[at], found.footprint[at] = (
                    building,
                    distance,
                    footprints[building],
                )
        return found

    def beside(
        self, land: Outlines, ranks: np.ndarray, offsets_m: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """Stations x offsets to the left: the highest rank among the polygons there, or -1."""
        found = np.empty((len(self.segment), len(offsets_m)), np.int8)
        for (plane, rows, xy, headings), step in progress.steps(self._planes):
            polygons = land.flattened(plane)
            left = headings[:, ::-1] * [-1, 1]
            probes = (xy[:, None] + offsets_m[:, None] * left[:, None]).reshape(-1, 2)
            bands, covers = list(_bands(probes)), np.empty(len(probes), np.int8)
            tasks = [(keys, probes[order], *polygons, ranks.astype(np.int8)) for order, keys in bands]
            covers[np.concatenate([order for order, _ in bands])] = np.concatenate(
                in_threads(lambda task, _: rays.covering(*task), tasks, step)
            )
            found[rows] = covers.reshape(len(rows), -1)
        return found

    @cached_property
    def _planes(self) -> list[tuple["_Plane", np.ndarray, np.ndarray, np.ndarray]]:
        """Each plane with its stations: their rows, places and headings."""
        planes, left = [], np.arange(len(self.segment))
        while len(left):
            centre = self.points[left[0]]
            offsets = self.points[left] - centre
            near = np.einsum("ij,ij->i", offsets, offsets) < _PLANE_RADIUS_M**2
            plane, rows, left = _Plane.at(centre), left[near], left[~near]
            headings = np.einsum("ij,jk->ik", self.headings[rows], plane.axes)
            planes.append((plane, rows, plane.flat(self.points[rows]), headings))
        return planes


@dataclass(frozen=True, eq=False)
class _Plane:
    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def at(cls, centre: np.ndarray) -> "_Plane":
        lon, lat = np.radians(lonlat_of(centre[None])[0])
        east = [-np.sin(lon), np.cos(lon), 0]
        north = [-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)]
        return cls(centre, np.column_stack([east, north]))

    def flat(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self.axes


def _bands(xy: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The points in the kernels' order, in runs that share out over the cores: their rows and their cells."""
    keys = rays.cell_keys(xy)
    order = np.argsort(keys)
    for start in range(0, len(order), _STATIONS_PER_TASK):
        rows = order[start : start + _STATIONS_PER_TASK]
        yield rows, keys[rows]
