"""All that is known of a set of streets, as every method receives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import row_sums
from ..layer import Layer
from ..spatial.movement import movement_of
from ..spatial.street_graph import StreetGraph
from ..words.table import StreetWords


@dataclass(frozen=True, eq=False)
class Streetscape:
    """`land` holds the polygons of parks, water and other land uses, with their `cover`."""

    graph: StreetGraph
    words: Sequence[StreetWords]
    land: Layer | None = None

    def admitted(self, min_words: int) -> np.ndarray:
        return (
            admitted_streets(self.words, min_words) if self.words else np.ones(len(self.graph.streets), bool)
        )

    @cached_property
    def movement(self) -> np.ndarray:
        return movement_of(self.graph.streets)

    @cached_property
    def activity(self) -> np.ndarray:
        venues = sum(
            (row_sums(w.evidence) for w in self.words if w.kind == "categories"), 0 * self.graph.lengths
        )
        return 100 * venues / np.maximum(self.graph.lengths, 20)


def admitted_streets(words: Sequence[StreetWords], min_words: int) -> np.ndarray:
    """The paper's filter. A street field has one word a street, so it takes no part."""
    admitted = np.ones(words[0].counts.shape[0], bool)
    for modality in words:
        if min_words and modality.kind != "field":
            admitted &= row_sums(modality.counts) >= min_words
    return admitted
