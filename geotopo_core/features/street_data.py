"""A street network with its words, buildings and land: the input of every method and analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path

import numpy as np
from scipy import sparse

from ..defaults.frontage import SPACING_M
from ..defaults.use_model import FAR_FROM_DATA_M
from ..defaults.venues import GROUPS, PARKS
from ..io.layer import Layer
from ..network.frontage import place_stations
from ..network.street_graph import StreetGraph
from ..progress import Progress
from ..utils.arrays import kd_tree, row_sums
from .frontage import Frontage, measure_frontage, measure_land
from .venues import Meanings, category_table, unknown_categories
from .words.table import StreetWords

# Activity is computed over at least this length, so that a 10 m stub with two shops does not score 20.
_MIN_ACTIVITY_LENGTH_M = 40.0


@dataclass(frozen=True, eq=False)
class StreetData:
    """The streets with their words, and the buildings and land along each road.

    `land` holds polygons with their `cover`, and `land_shares` has shape (n_roads, n_covers).
    `files` are the input files, which no output may replace. `paths` are the footways of an extract, and
    `stops` the transit stops of an extract or of a layer of venues.
    """

    graph: StreetGraph
    words: Sequence[StreetWords]
    frontage: Frontage | None = None
    land: Layer | None = None
    land_shares: np.ndarray | None = None
    files: Sequence[Path] = ()
    theme_words: Sequence[StreetWords] = ()  # layers that only themes and searches read, such as artworks
    paths: Layer | None = None
    stops: Layer | None = None

    @classmethod
    def measured(
        cls,
        graph: StreetGraph,
        words: Sequence[StreetWords],
        buildings: Layer | None,
        land: Layer | None,
        progress: Progress,
    ) -> "StreetData":
        """Measure the layers that `Buildings.read` and `Land.read` returned along each road."""
        if buildings is None and land is None:
            return cls(graph, words)
        graph.prepare(progress.paused())
        stations = place_stations(graph.segments, SPACING_M)
        on_buildings, on_land = progress.stages("Measuring the buildings", "Measuring the land")
        frontage = (
            None if buildings is None else measure_frontage(graph.roads, stations, buildings, on_buildings)
        )
        shares = None if land is None else measure_land(graph.roads, stations, land, on_land)
        return cls(graph, words, frontage, land, shares)

    @property
    def is_empty(self) -> bool:
        """Whether nothing is known of the streets but their lines."""
        return not self.words and self.frontage is None and self.land is None

    def admitted(self, min_words: int) -> np.ndarray:
        """Which streets have `min_words` words in every layer of items."""
        if self.words and min_words:
            return admitted_streets(self.words, min_words)
        return np.ones(len(self.graph.streets), bool)

    @cached_property
    def evidence(self) -> list[sparse.csr_matrix]:
        """For each modality, its weighted word counts, shape (n_roads, n_words)."""
        return [self.evidence_of(index).sorted_indices() for index in range(len(self.words))]

    def evidence_of(self, index: int, members: sparse.csr_matrix | None = None) -> sparse.csr_matrix:
        """One modality's evidence on each road, or on each set of roads in `members` (n_sets, n_roads)."""
        shares = self._location_shares[index]
        return self.words[index].located.words(shares if members is None else members @ shares)

    @cached_property
    def item_counts(self) -> list[np.ndarray]:
        """For each modality, the sum of its evidence on each road, found without the large table of words."""
        layers = zip(self.words, self._location_shares, strict=True)
        return [shares @ words.located.totals() for words, shares in layers]

    @cached_property
    def _location_shares(self) -> list[sparse.csr_matrix]:
        return [words.located.road_shares(self.graph) for words in self.words]

    @cached_property
    def sources(self) -> dict[str, np.ndarray]:
        """For each layer that counts towards the types, a mask of the roads where it has data."""
        layers = zip(self.words, self.evidence, strict=True)
        sources = {
            w.name: evidence.getnnz(axis=1) > 0 for w, evidence in layers if w.weight and w.kind != "field"
        }
        if self.frontage:
            sources["buildings"] = self.frontage.built > 0
        if self.land_shares is not None:
            sources["land"] = self.land_shares.any(axis=1)
        return sources

    @cached_property
    def surveyed(self) -> np.ndarray:
        """Which roads have data from any layer, not counting street fields."""
        return np.any([np.zeros(len(self.graph.roads), bool), *self.sources.values()], axis=0)

    @cached_property
    def has_data(self) -> np.ndarray:
        """Which roads have data. Street fields cover every road, so they count only if no layer does."""
        fields = [e.getnnz(axis=1) > 0 for w, e in zip(self.words, self.evidence, strict=True) if w.weight]
        return self.surveyed if self.surveyed.any() else np.any([self.surveyed, *fields], axis=0)

    @cached_property
    def covered(self) -> np.ndarray:
        """Which roads have data, or lie near one that has."""
        covered, middles = self.has_data.copy(), self.graph.roads.middles
        tree = kd_tree(middles[covered])
        covered[~self.has_data] = np.isfinite(
            tree.query(middles[~covered], distance_upper_bound=FAR_FROM_DATA_M)[0]
        )
        return covered

    @cached_property
    def meanings(self) -> list[Meanings]:
        """For each modality, the venue group of each word."""
        return [Meanings.of(words) for words in self.words]

    @property
    def unknown_categories(self) -> list[tuple[str, int]]:
        """The commonest categories of venue that were not understood, with their counts."""
        return unknown_categories(category_table(self), 10)

    def venues(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Count venues, shape (n_roads, n_groups + 1), with institutions last. `weights` go by modality."""
        layers = [
            self.evidence_of(index)
            @ (meanings.columns().astype(float) * (1 if weights is None else weights[index]))
            for index, meanings in enumerate(self.meanings)
            if meanings.of_venues
        ]
        return reduce(np.add, layers) if layers else np.zeros((len(self.graph.roads), len(GROUPS) + 1))

    def densities(self, shares: np.ndarray) -> dict[str, np.ndarray]:
        """For each layer, its items per 100 m of each type. `shares` has shape (n_streets, n_types)."""
        hundreds = np.maximum(self.graph.counted_lengths @ shares / 100, 1e-9)
        return {w.name: row_sums(w.evidence) @ shares / hundreds for w in self.words if w.kind != "field"}

    @cached_property
    def venue_counts(self) -> np.ndarray:
        """The venues on each road. If no category is understood, every item with a category counts."""
        if any(meanings.of_venues for meanings in self.meanings):
            return np.einsum("rg,g->r", self.venues()[:, :-1], ~np.isin(GROUPS, [PARKS, "vacant"]))
        layers = [
            n for n, words in zip(self.item_counts, self.words, strict=True) if words.kind == "categories"
        ]
        return np.sum([np.zeros(len(self.graph.roads)), *layers], axis=0)

    @cached_property
    def activity(self) -> np.ndarray:
        """Venues per 100 m of each road."""
        return 100 * self.venue_counts / np.maximum(self.graph.roads.lengths, _MIN_ACTIVITY_LENGTH_M)


def admitted_streets(words: Sequence[StreetWords], min_words: int) -> np.ndarray:
    """Which streets have `min_words` words in every layer of items: the paper's filter."""
    admitted = np.ones(words[0].evidence.shape[0], bool)
    for modality in words:
        if min_words and modality.kind != "field":
            admitted &= row_sums(modality.counts) >= min_words
    return admitted
