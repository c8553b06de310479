"""What stands and lies beside streets, seen from stations along them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..geodesy.ground import lonlat_of, to_ecef, vertices
from ..io.layer import Layer
from ..progress import Progress
from ..utils.parallel import in_threads
from . import rays
from .segments import Segments

# Within this distance a plane is true to 0.1%. Streets that lie further apart get planes of their own.
_PLANE_RADIUS_M = 300_000.0
_STATIONS_PER_TASK = 1 << 17
_POLYGONS_PER_TASK = 1 << 16


class Outlines(NamedTuple):
    """Polygons on a plane, in the form that the kernels take."""

    xy: np.ndarray
    joined: np.ndarray
    bounds: np.ndarray
    boxes: np.ndarray

    @classmethod
    def of(cls, layer: Layer, plane: "_Plane", progress: Progress) -> "Outlines":
        def flatten(first: int, _: Progress) -> tuple[np.ndarray, ...]:
            shapes = layer.shapes()[first : first + _POLYGONS_PER_TASK]
            xy, owner, joined = vertices(shapes)
            sizes, boxes = np.bincount(owner, minlength=len(shapes)), np.empty((len(shapes), 4))
            rays.flatten(to_ecef(xy, layer.crs), sizes, plane.centre, plane.axes, xy, boxes)
            return xy, joined, sizes, boxes

        parts = in_threads(flatten, range(0, len(layer) or 1, _POLYGONS_PER_TASK), progress)
        xy, joined, sizes, boxes = map(np.concatenate, zip(*parts, strict=True))
        return cls(xy, joined, np.append(0, np.cumsum(sizes)), boxes)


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

    def facades(self, buildings: Layer, reach_m: float, progress: Progress) -> Facades:
        shape = (len(self.segment), 2)
        found = Facades(np.empty(shape, np.int32), np.empty(shape), np.empty(shape))
        for (plane, rows, xy, headings), step in progress.steps(self._planes):
            polygons = Outlines.of(buildings, plane, step.part(0, 0.5))
            footprints = np.append(rays.areas(*polygons[:3]), np.nan)
            bands = list(_bands(xy, _STATIONS_PER_TASK))
            tasks = [(keys, xy[order], headings[order], *polygons, float(reach_m)) for order, keys in bands]
            hits = in_threads(lambda task, _: rays.first_hits(*task), tasks, step.part(0.5, 1))
            for (order, _), (building, distance) in zip(bands, hits, strict=True):
                at = rows[order]
                found.building[at] = building
                found.distance[at] = distance
                found.footprint[at] = footprints[building]
        return found

    def beside(self, land: Layer, ranks: np.ndarray, offsets_m: np.ndarray, progress: Progress) -> np.ndarray:
        """Stations x offsets to the left: the highest rank among the polygons there, or -1."""
        found = np.empty((len(self.segment), len(offsets_m)), np.int8)
        for (plane, rows, xy, headings), step in progress.steps(self._planes):
            polygons = Outlines.of(land, plane, step.part(0, 0.2))
            probe = partial(
                _covers, xy, headings[:, ::-1] * [-1, 1], offsets_m, polygons, ranks.astype(np.int8)
            )
            bands = [order for order, _ in _bands(xy, _STATIONS_PER_TASK // len(offsets_m))]
            found[rows[np.concatenate(bands)]] = np.concatenate(in_threads(probe, bands, step.part(0.2, 1)))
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


def _covers(
    xy: np.ndarray,
    left: np.ndarray,
    offsets_m: np.ndarray,
    land: Outlines,
    ranks: np.ndarray,
    rows: np.ndarray,
    _: Progress,
) -> np.ndarray:
    probes = (xy[rows, None] + offsets_m[:, None] * left[rows, None]).reshape(-1, 2)
    ((order, keys),) = _bands(probes, len(probes))
    covers = np.empty(len(probes), np.int8)
    covers[order] = rays.covering(keys, probes[order], *land, ranks)
    return covers.reshape(len(rows), -1)


def _bands(xy: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The points in the kernels' order, in runs that share out over the cores: their rows and their cells."""
    keys = rays.cell_keys(xy)
    order = np.argsort(keys)
    for start in range(0, len(order), size):
        rows = order[start : start + size]
        yield rows, keys[rows]
