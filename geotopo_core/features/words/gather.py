"""Add up the words of a layer's items, or of a street field, into the words of each street."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from ...defaults import streets as defaults
from ...io.layer import Layer
from ...network.street_graph import StreetGraph
from ...progress import Progress
from ...utils.arrays import product, top_indices, with_values
from ..stops import find_stops
from ..venue_rows import find_in_earlier_layers
from .damping import item_weights
from .fields import field_words
from .locations import LocatedCounts
from .mentions import count_mentions
from .modality import ItemWords, Modality, count_matrix, extended
from .placement import Placement, sum_by_row
from .table import StreetWords, Tally, streets_key

# How many of the categories that reached no street the log lists.
_LOST_LISTED = 10
# The options of a modality that a saved model repeats.
_ASSIGNMENT = ("max_distance", "fallback_distance", "max_radius", "nearest", "min_streets")


@dataclass(frozen=True, eq=False)
class Gatherer:
    """Makes the `StreetWords` of one set of streets."""

    graph: StreetGraph

    @property
    def streets(self) -> Layer:
        return self.graph.streets

    @cached_property
    def key(self) -> str:
        return streets_key(self.streets)

    @cached_property
    def stops(self) -> list[Layer]:
        """The transit stops of each layer of categories so far."""
        return []

    @cached_property
    def _named(self) -> list[ItemWords]:
        """The layers of named venues so far."""
        return []

    def field(self, field: str, recipe: dict[str, Any] | None = None) -> StreetWords:
        """Return the words of a street field. `recipe` is a saved model's."""
        items, values = field_words(self.streets, field, recipe)
        counts, blank = items.counts, len(self.streets) - items.counts.nnz
        tally = Tally(len(self.streets), counts.nnz, {"no value": blank} if blank else {})
        words = StreetWords(
            field, "field", items.vocabulary, counts, tally, counts.astype("f4"), tally, self.key
        )
        return replace(words, recipe=items.recipe, values=values).in_vocabulary(sorted(items.vocabulary))

    def modality(
        self,
        modality: Modality,
        progress: Progress,
        recipe: dict[str, Any] | None = None,
        vocabulary: list[str] | None = None,
        new_words: bool = False,
    ) -> StreetWords:
        """Return the words of a layer of items. `recipe` and `vocabulary` are a saved model's.

        With `new_words`, those that the model lacks are kept, after its own.
        """
        reading, assigning = progress.stages("Reading the items", "Assigning the items")
        modality = replace(modality, **recipe["assignment"]) if recipe else modality
        items = modality.read_like(recipe, reading)
        if modality.kind == "categories":
            self.stops.append(find_stops(items))
        unsure = modality.unsure(items.layer) & items.layer.placed()
        items = items.without(f"location less sure than {modality.max_radius:g} m", unsure)
        if items.names and modality.weight:
            items = items.without("listed in an earlier layer", find_in_earlier_layers(items, self._named))
            self._named.append(items)
        self.graph.prepare(assigning.paused())
        placement = Placement.of(self.graph, modality, items, assigning)
        paper_shares, (piece_shares, notes) = placement.paper_shares(), placement.default_shares()
        shares = sum_by_row(self.graph, piece_shares)
        progress.check()

        if vocabulary is None:
            vocabulary = _common_words(shares, items, modality.min_streets)
        elif new_words:
            vocabulary = extended(vocabulary, items.vocabulary)
        counts = items.in_vocabulary(vocabulary).counts
        furniture = modality.unwanted(items)
        venues = items.without(
            "street furniture or a private garden",
            (items.counts @ furniture > 0) & (items.counts @ ~furniture == 0),
        )
        unwanted = set(compress(items.vocabulary, furniture))
        is_wanted = np.array([word not in unwanted for word in vocabulary], np.float32)
        lengths = (counts @ is_wanted).astype(np.float32)
        weights, damping = item_weights(items, (shares.getnnz(axis=0) > 0) & (lengths > 0))
        weighted = counts.data * np.repeat(weights / np.maximum(lengths, 1), np.diff(counts.indptr))
        evidence = with_values(counts, weighted.astype(np.float32) * is_wanted[counts.indices])
        located = LocatedCounts.on_pieces(self.graph, piece_shares)
        progress.check()

        reach = max(modality.max_distance, modality.fallback_distance)
        return StreetWords(
            modality.known_as,
            modality.kind,
            vocabulary,
            partial(_paper_counts, paper_shares, items, vocabulary),
            _tally(modality.kind, items, counts, paper_shares, modality.max_distance),
            located.times(evidence),
            replace(_tally(modality.kind, venues, counts, shares, reach), notes=notes + damping),
            self.key,
            modality.weight,
            {**items.recipe, "assignment": {key: getattr(modality, key) for key in _ASSIGNMENT}},
            path=items.layer.path,
            count_mentions=partial(count_mentions, modality.kind, venues, located),
        )


def _paper_counts(shares: sparse.csr_matrix, items: ItemWords, vocabulary: list[str]) -> sparse.csr_matrix:
    """Return streets x words. A sampler needs whole counts, so they are rounded to keep the running total."""
    counts = product(shares, items.in_vocabulary(vocabulary).counts)
    whole = np.floor(counts.data)
    counts.data = whole + np.diff(np.floor(np.cumsum(counts.data - whole, dtype=float) + 0.5), prepend=0)
    counts = counts.astype(np.int32)
    counts.eliminate_zeros()
    return counts


def _common_words(shares: sparse.csr_matrix, items: ItemWords, min_streets: int) -> list[str]:
    """Return the words that occur on enough streets, sorted so that the items' order does not matter."""
    # One post at a junction touches four streets, so here an item counts for its first alone.
    by_item = shares.T.tocsr()
    matched = np.diff(by_item.indptr) > 0
    first = count_matrix(by_item.indices[by_item.indptr[:-1][matched]], matched, shares.shape[0])
    n_streets = (first.T.tocsr() @ items.counts).getnnz(axis=0)
    kept = np.flatnonzero(n_streets >= max(min_streets, 1)).tolist()
    commonest = sorted(kept, key=lambda word: (-n_streets[word], items.vocabulary[word]))
    return sorted(items.vocabulary[word] for word in commonest[: defaults.MAX_VOCABULARY])


def _tally(
    kind: str, items: ItemWords, kept_words: sparse.csr_matrix, shares: sparse.csr_matrix, limit: float
) -> Tally:
    """Count the items that were left out, each under the first reason that applies."""
    too_far = items.layer.placed() & (shares.getnnz(axis=0) == 0)
    reasons = {
        **items.set_aside,
        "no location": ~items.layer.placed(),
        f"no street within {limit:g} m": too_far,
        "no usable word": kept_words.getnnz(axis=1) == 0,
    }
    dropped, left = {}, np.ones(len(items.layer), bool)
    for reason, applies in reasons.items():
        if (left & applies).any():
            dropped[reason] = int((left & applies).sum())
        left &= ~applies
    totals = items.counts.T @ (too_far & items.usable & (kind == "categories")).astype(int)
    lost = {items.vocabulary[i]: int(totals[i]) for i in top_indices(totals, _LOST_LISTED) if totals[i]}
    return Tally(len(left), int(left.sum()), dropped, lost)
