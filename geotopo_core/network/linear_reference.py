"""Linear referencing: find the point at a distance along a set of lines, in ECEF metres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class LinearReference:
    """Straight edges laid end to end, so that one distance in metres identifies a point on any of them.

    `starts` and `vectors` have shape (n_edges, 3): each edge's first point, and the vector to its last.
    """

    starts: np.ndarray
    vectors: np.ndarray
    lengths: np.ndarray

    @cached_property
    def start_m(self) -> np.ndarray:
        """The distance at which each edge begins."""
        return np.cumsum(self.lengths) - self.lengths

    def at(self, metres: np.ndarray, edges: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the points at these distances, and the unit direction of the line at each.

        Pass `edges` to choose the edge where one ends and the next begins.
        """
        edges = self.edge_at(metres) if edges is None else edges
        points, directions = self.starts.take(edges, axis=0), self.vectors.take(edges, axis=0)
        directions /= self.lengths[edges, None]
        points += directions * (metres - self.start_m[edges])[:, None]
        return points, directions

    def edge_at(self, metres: np.ndarray) -> np.ndarray:
        """Return the index of the edge at each distance."""
        return np.maximum(np.searchsorted(self.start_m, metres, side="right") - 1, 0)
