"""The themes of a set of streets: the fields that hold them, and a profile of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from ..network.street_graph import StreetGraph
from .excess import Term, TermCounts
from .theme import Theme, list_words, theme_fields, words_by_name

# A street that runs through several blocks has a theme if this share of its length has.
_MIN_ROW_SHARE = 0.4
_MAIN_STREETS = 4
_KIND_LABELS = {"details": "{}, finer categories", "names": "{}, names"}


@dataclass(frozen=True)
class ThemeProfile:
    """One theme in words and numbers.

    `words` lists the telling words of each layer. `venues` and `authors` count those that have one of
    the words on the theme's streets, and `photos` are the files that show it best.
    """

    name: str
    words: dict[str, list[str]]
    length_m: float
    streets: list[str]
    venues: int
    authors: int
    photos: list[Path]


@dataclass(frozen=True, eq=False)
class StreetThemes:
    """`labels` holds each road's index into `themes`, or -1."""

    themes: Sequence[Theme]
    labels: np.ndarray
    counts: TermCounts

    def columns(self, graph: StreetGraph) -> dict[str, np.ndarray]:
        """Return gt_theme and gt_theme_words for the rows of this graph, or of the graph of its pieces."""
        words = words_by_name(self.themes)
        numbers = self._numbers(list(words))
        in_theme = sparse.csr_matrix((np.ones(len(numbers)), (np.arange(len(numbers)), numbers + 1)))
        metres = (graph.road_metres @ in_theme).tocoo()
        kept = np.flatnonzero((metres.col > 0) & (metres.data >= _MIN_ROW_SHARE * graph.lengths[metres.row]))
        kept, best = kept[np.argsort(metres.data[kept], kind="stable")], np.zeros(len(graph.streets), int)
        best[metres.row[kept]] = metres.col[kept]
        return theme_fields(self.themes, np.array([None, *words], object)[best].tolist())

    def summary(self) -> str:
        """Return a sentence for the log."""
        names = list(words_by_name(self.themes))
        numbers, lengths = self._numbers(names), self.counts.data.graph.roads.lengths
        if not (present := [names[number] for number in np.unique(numbers[numbers >= 0])]):
            return "No street has a theme: no subject stands out anywhere."
        share = np.average(numbers >= 0, weights=lengths)
        return f"Themes, on {share:.1%} of the length: {'; '.join(present)}."

    def profiles(self) -> list[ThemeProfile]:
        """Describe each theme that has streets, the most striking first."""
        words = words_by_name(self.themes)
        numbers = self._numbers(list(words))
        present = [(name, numbers == number) for number, name in enumerate(words) if number in numbers]
        return [self._profile(name, words[name], roads) for name, roads in present]

    def _numbers(self, names: list[str]) -> np.ndarray:
        """Return each road's index into `names`, or -1."""
        return np.array([*(-1 if t.hidden else names.index(t.name) for t in self.themes), -1])[self.labels]

    def _profile(self, name: str, words: list[Term], roads: np.ndarray) -> ThemeProfile:
        counts, graph = self.counts, self.counts.data.graph
        by_layer: dict[str, list[Term]] = {}
        for term in words:
            by_layer.setdefault(_KIND_LABELS.get(term.kind, "{}").format(term.layer), []).append(term)
        core = [term for theme in self.themes if theme.name == name for term in theme.core]
        is_own = np.isin(np.arange(len(counts.terms)), counts.find([*core, *words]))
        venues, authors, photos = Counter[str](), 0, []
        for index, (layer, mentions, road_shares, of_venues) in enumerate(counts.sources):
            locations, own = road_shares.T @ roads, is_own[counts.source_of == index]
            photos += mentions.typical_photos(locations, own)
            if mentions.kind in ("text", "photos"):
                authors += mentions.count_authors(locations, own)
            elif of_venues:
                # A venue's category, finer category and name are three sources of one layer.
                venues[layer.name] = max(venues[layer.name], mentions.count_authors(locations, own))
        return ThemeProfile(
            name,
            {layer: list_words(own).split(", ") for layer, own in by_layer.items()},
            float(graph.roads.lengths[roads].sum()),
            main_streets(graph, roads * (counts.counts.T @ is_own + 0.01)),
            venues.total(),
            authors,
            photos,
        )


def main_streets(graph: StreetGraph, road_weights: np.ndarray) -> list[str]:
    """Return the names of the streets that have most of these weights."""
    weights, totals = graph.road_shares @ road_weights.astype(float), Counter[str]()
    rows = np.flatnonzero((weights > 1e-6 * weights.max(initial=0)) & (graph.names != ""))
    for name, weight in zip(graph.names[rows].tolist(), weights[rows].tolist(), strict=True):
        totals[name] += weight
    return [name for name, _ in totals.most_common(_MAIN_STREETS)]
