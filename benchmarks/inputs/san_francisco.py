"""The San Francisco data, read once for every benchmark that scores street types."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import geotopo_core as gt
from geotopo_core.analysis.covariates import area_covariates
from geotopo_core.analysis.events import Events
from geotopo_core.defaults.streets import PAPER_MIN_WORDS
from geotopo_core.evaluation.outcome import CrossValidation
from geotopo_core.features.street_data import admitted_streets
from geotopo_core.network.matching import match_layers
from geotopo_core.network.overlay import joined_texts, lonlat_at
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.progress import QUIET


@dataclass(frozen=True)
class SanFrancisco:
    """`data` is the folder that holds san_francisco/ and word_vectors/. Arrays have a row per street."""

    data: Path

    def file(self, name: str) -> Path:
        return Path(self.data, "san_francisco", name)

    @property
    def word_vectors(self) -> Path:
        return Path(self.data, "word_vectors", "glove.twitter.25d.subset.txt.gz")

    @cached_property
    def streets(self) -> gt.Layer:
        return gt.read_layer(self.file("streets.gpkg"))

    @cached_property
    def graph(self) -> StreetGraph:
        return StreetGraph(self.streets)

    @property
    def modalities(self) -> list[gt.Text | gt.Categories]:
        """The city has no street photos, so its trees are the third modality."""
        return [
            gt.Text(self.file("texts.csv"), "text", author="author"),
            gt.Categories(self.file("venues.csv"), "category"),
            gt.Categories(self.file("trees.csv"), "species"),
        ]

    @cached_property
    def words(self) -> list[gt.StreetWords]:
        """The three modalities, made without any street field."""
        return [gt.street_words(self.streets, modality) for modality in self.modalities]

    @cached_property
    def plan(self) -> np.ndarray:
        """The Better Streets Plan's type, or ""."""
        table = gt.read_layer(self.file("plan_types.csv"))
        return np.array(joined_texts(self.streets, "segment_id", table, "segment_id", "street_type"))

    @cached_property
    def tracts(self) -> gt.Layer:
        return gt.read_layer(self.file("tracts.gpkg"))

    @property
    def demographic_fields(self) -> list[str]:
        return [field for field in self.tracts.columns if field != "geoid"]

    @cached_property
    def demographics(self) -> np.ndarray:
        return area_covariates(self.graph, self.tracts, self.demographic_fields, QUIET)

    @cached_property
    def subset(self) -> np.ndarray:
        """The streets that the paper would keep: those with three words in each modality."""
        return admitted_streets(self.words, PAPER_MIN_WORDS)

    def crimes(self, category: str) -> Events:
        return Events(self.file("crimes.csv"), "category", category)

    def paper_counts(self, category: str) -> np.ndarray:
        """Crimes as the paper counts them: once for every street within 20 m."""
        crimes = self.crimes(category)
        pairs = match_layers(self.streets, crimes.select(crimes.read()))
        return np.bincount(pairs.street, minlength=len(self.streets)).astype(float)

    def validation(self, category: str = "assault", random_state: int = 0) -> CrossValidation:
        """Crimes per street of `subset`, with their folds. Score features such as `shares[subset]` on it."""
        counts = self.paper_counts(category)
        places = lonlat_at(self.graph, 0.5)
        return CrossValidation(places[self.subset], counts[self.subset], random_state=random_state)
