"""Lines in space laid end to end, so that a place on any of them is one number of metres."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class LinearReference:
    """Straight edges in order: where each starts, the step to its end, and its length."""

    starts: np.ndarray
    steps: np.ndarray
    lengths: np.ndarray

    @cached_property
    def run(self) -> np.ndarray:
        """The metres before each edge."""
        return np.cumsum(self.lengths) - self.lengths

    def at(self, metres: np.ndarray, edges: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The points that lie so far along, and the direction there. `edges` settles a tie between two."""
        edges = self.edge_at(metres) if edges is None else edges
        points, directions = self.starts.take(edges, axis=0), self.steps.take(edges, axis=0)
        directions /= self.lengths[edges, None]
        points += directions * (metres - self.run[edges])[:, None]
        return points, directions

    def edge_at(self, metres: np.ndarray) -> np.ndarray:
        return np.maximum(np.searchsorted(self.run, metres, side="right") - 1, 0)
