"""Find the buildings and land beside streets, from sample points (stations) along them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geodesy.ground import to_ecef, vertices
from ..geodesy.plane import LocalPlane
from ..io.layer import Layer
from ..progress import QUIET, Progress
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
class Stations:
    """Points every few metres along the streets, each on a `segment`, with the street's direction.

    They lie on one `plane`, and are sorted by cell as the kernels in `rays` need.
    """

    plane: LocalPlane
    segment: np.ndarray
    xy: np.ndarray
    headings: np.ndarray

    def facades(
        self, buildings: Layer, ranks: np.ndarray, reach_m: float, progress: Progress
    ) -> tuple[np.ndarray, ...]:
        """Find the first building within reach at right angles to the street, left and right of each station.

        The lowest of the `ranks` wins a tie.
        Return the building or -1, its distance, and its footprint in m². Each has shape (n_stations, 2).
        """
        projecting, casting = progress.stages("Projecting the buildings", "Casting rays")
        polygons, reach_m = Outlines.of(buildings, self.plane, projecting), float(reach_m)
        hit, distance = np.full(self.xy.shape, -1, np.int32), np.full(self.xy.shape, reach_m)

        def cast(band: slice, _: Progress) -> None:
            stations = rays.cell_keys(self.xy[band]), self.xy[band], self.headings[band]
            rays.first_hits(*stations, *polygons, ranks, reach_m, hit[band], distance[band])

        in_threads(cast, list(QUIET.slices(len(self.xy), _STATIONS_PER_TASK)), casting)
        return hit, distance, np.append(polygons.areas(), np.nan)[hit]

    def beside(self, land: Layer, ranks: np.ndarray, offsets_m: np.ndarray, progress: Progress) -> np.ndarray:
        """The highest rank among the polygons at each offset to the left, or -1: (n_stations, n_offsets)."""
        polygons, left = Outlines.of(land, self.plane, progress.paused()), self.headings[:, ::-1] * [-1, 1]

        def probe(band: slice, _: Progress) -> np.ndarray:
            points = np.concatenate([self.xy[band] + offset * left[band] for offset in offsets_m])
            keys, best = rays.cell_keys(points), np.full(len(points), -1, np.int8)
            order, inside = np.argsort(keys), np.zeros(len(points), bool)
            rays.covering(keys[order], points.take(order, axis=0), *polygons, ranks, inside, best)
            best[order] = best.copy()
            return best.reshape(len(offsets_m), -1)

        bands = list(QUIET.slices(len(self.xy), _STATIONS_PER_TASK // len(offsets_m)))
        return np.hstack(in_threads(probe, bands, progress)).T


def place_stations(segments: Segments, spacing_m: float) -> list[Stations]:
    """Sample the segments evenly. Return the stations of each plane: a city needs only one."""
    segment, points, headings = segments.stations(spacing_m)
    found, left = [], np.ones(len(segments), bool)
    while left.any():
        centre = segments.middles[left][:1]
        near = left & (np.linalg.norm(segments.middles - centre, axis=1) < _PLANE_RADIUS_M)
        plane, rows = LocalPlane.around(centre), np.flatnonzero(near[segment])
        xy = plane.project(points.take(rows, axis=0))
        order = np.argsort(rays.cell_keys(xy))
        directions = plane.project_directions(headings.take(rows[order], axis=0))
        found.append(Stations(plane, segment[rows[order]], xy.take(order, axis=0), directions))
        left &= ~near
    return found
