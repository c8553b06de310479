"""Find the buildings and land beside streets, from sample points (stations) along them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geodesy.ground import to_ecef, vertices
from ..geodesy.plane import LocalPlane
from ..io.layer import Layer
from ..progress import QUIET, Progress
from ..utils.arrays import row_dots
from ..utils.parallel import in_threads
from . import rays
from .segments import Segments

# Within this distance a plane is true to 0.1%. Streets that lie further apart get planes of their own.
_PLANE_RADIUS_M = 300_000.0
# A polygon that reaches further from the centre of the plane is on the other side of the earth.
_HEMISPHERE_M = 12_000_000.0
_STATIONS_PER_TASK = 1 << 17
_POLYGONS_PER_TASK = 1 << 16


class Outlines(NamedTuple):
    """Polygons on a plane, in the form that the kernels in `rays` take."""

    xy: np.ndarray
    joined: np.ndarray
    bounds: np.ndarray
    boxes: np.ndarray

    @classmethod
    def of(cls, layer: Layer, plane: LocalPlane, progress: Progress) -> "Outlines":
        def project(first: int, _: Progress) -> tuple[np.ndarray, ...]:
            shapes = layer.shapes()[first : first + _POLYGONS_PER_TASK]
            xy, owner, joined = vertices(shapes)
            xy = plane.project(to_ecef(xy, layer.crs))
            sizes, boxes = np.bincount(owner, minlength=len(shapes)), np.zeros((len(shapes), 4))
            starts = (np.cumsum(sizes) - sizes)[sizes > 0]
            boxes[sizes > 0] = np.hstack([np.minimum.reduceat(xy, starts), np.maximum.reduceat(xy, starts)])
            # The kernels skip a polygon whose box has no width.
            boxes[~(np.abs(boxes) < _HEMISPHERE_M).all(axis=1)] = 0
            return xy, joined, sizes, boxes

        parts = in_threads(project, range(0, len(layer) or 1, _POLYGONS_PER_TASK), progress)
        xy, joined, sizes, boxes = map(np.concatenate, zip(*parts, strict=True))
        return cls(xy, joined, np.append(0, np.cumsum(sizes)), boxes)

    def areas(self) -> np.ndarray:
        """The area in m² inside each polygon's largest ring, courtyards included (the shoelace formula)."""
        (x, y), largest = self.xy.T, np.zeros(len(self.boxes))
        strips = np.append((x[1:] - x[:-1]) * (y[1:] + y[:-1]), 0) * self.joined
        starts = np.flatnonzero(~np.roll(self.joined, 1))
        polygon = np.searchsorted(self.bounds, starts, side="right") - 1
        np.fmax.at(largest, polygon, np.abs(np.add.reduceat(strips, starts)) / 2)
        return largest


@dataclass(frozen=True, eq=False)
class Facades:
    """The nearest building or -1, its distance, and its footprint in m². Each is (n_stations, 2 sides)."""

    building: np.ndarray
    distance: np.ndarray
    footprint: np.ndarray


@dataclass(frozen=True, eq=False)
class Stations:
    """ECEF points every few metres along the streets, each on a `segment`, with the street's direction."""

    segment: np.ndarray
    points: np.ndarray
    headings: np.ndarray

    @classmethod
    def along(cls, segments: Segments, spacing_m: float) -> "Stations":
        return cls(*segments.stations(spacing_m))

    def facades(self, buildings: Layer, reach_m: float, progress: Progress) -> Facades:
        """The first building at right angles to the street on each side of each station, within reach."""
        shape = (len(self.segment), 2)
        found = Facades(np.empty(shape, np.int32), np.empty(shape), np.empty(shape))
        for sheet, step in progress.steps(self._sheets):
            sheet.cast_rays(buildings, float(reach_m), found, step)
        return found

    def beside(self, land: Layer, ranks: np.ndarray, offsets_m: np.ndarray, progress: Progress) -> np.ndarray:
        """The highest rank among the polygons at each offset to the left, or -1: (n_stations, n_offsets)."""
        found = np.empty((len(self.segment), len(offsets_m)), np.int8)
        for sheet, step in progress.steps(self._sheets):
            sheet.probe_land(land, ranks.astype(np.int8), offsets_m, found, step)
        return found

    @cached_property
    def _sheets(self) -> list["_Sheet"]:
        sheets, left = [], np.arange(len(self.segment))
        while len(left):
            offsets = self.points[left] - self.points[left[0]]
            near = row_dots(offsets, offsets) < _PLANE_RADIUS_M**2
            plane, rows, left = LocalPlane.around(self.points[left[:1]]), left[near], left[~near]
            xy, headings = plane.project(self.points[rows]), plane.project_directions(self.headings[rows])
            order = np.argsort(rays.cell_keys(xy))
            sheets.append(_Sheet(plane, rows[order], xy[order], headings[order]))
        return sheets


class _Sheet(NamedTuple):
    """The stations on one plane, sorted by cell. The methods fill in these `rows` of `found`."""

    plane: LocalPlane
    rows: np.ndarray
    xy: np.ndarray
    headings: np.ndarray

    def cast_rays(self, buildings: Layer, reach_m: float, found: Facades, progress: Progress) -> None:
        projecting, casting = progress.stages("Projecting the buildings", "Casting rays")
        polygons = Outlines.of(buildings, self.plane, projecting)
        footprints = np.append(polygons.areas(), np.nan)

        def cast(band: slice, _: Progress) -> None:
            rows, xy = self.rows[band], self.xy[band]
            hit, distance = np.full((len(rows), 2), -1, np.int32), np.full((len(rows), 2), reach_m)
            rays.first_hits(rays.cell_keys(xy), xy, self.headings[band], *polygons, reach_m, hit, distance)
            found.building[rows], found.distance[rows], found.footprint[rows] = hit, distance, footprints[hit]

        in_threads(cast, list(QUIET.slices(len(self.rows), _STATIONS_PER_TASK)), casting)

    def probe_land(
        self, land: Layer, ranks: np.ndarray, offsets_m: np.ndarray, found: np.ndarray, progress: Progress
    ) -> None:
        polygons, left = Outlines.of(land, self.plane, progress.paused()), self.headings[:, ::-1] * [-1, 1]

        def probe(band: slice, _: Progress) -> None:
            points = (self.xy[band, None] + offsets_m[:, None] * left[band, None]).reshape(-1, 2)
            keys, best = rays.cell_keys(points), np.full(len(points), -1, np.int8)
            order = np.argsort(keys)
            rays.covering(keys[order], points[order], *polygons, ranks, np.zeros(len(points), bool), best)
            best[order] = best.copy()
            found[self.rows[band]] = best.reshape(-1, len(offsets_m))

        in_threads(probe, list(QUIET.slices(len(self.rows), _STATIONS_PER_TASK // len(offsets_m))), progress)
