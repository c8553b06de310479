"""Items' words become streets' words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import row_sums, top_indices
from ..defaults import streets as defaults
from ..layer import Layer
from ..parallel import in_threads
from ..progress import Progress
from ..spatial.assignment import Pairs, assign
from ..spatial.matching import match_layers
from .categories import field_words
from .damping import item_weights
from .modality import ItemWords, Modality, codes_of, count_matrix, radii
from .table import StreetWords, Tally, streets_key

_FREEWAY_WORDS = ("freeway", "motorway", "expressway", "interstate", "autobahn", "autoroute", "autopista")
# An item's claim on a street halves with every so many metres by which another street is nearer.
_CLAIM_HALVES_M = 4.0
_LOST_LISTED = 10
_BLOCK_STREETS = 8192
_ASSIGNMENT = ("max_distance", "fallback_distance", "max_radius", "nearest", "min_streets")


@dataclass(frozen=True, eq=False)
class Gatherer:
    """Makes the words of one set of streets. `street_fields` tell which of them are freeways."""

    streets: Layer
    street_fields: Sequence[str] = ()

    @cached_property
    def key(self) -> str:
        return streets_key(self.streets)

    @cached_property
    def freeways(self) -> np.ndarray:
        found = np.zeros(len(self.streets), bool)
        for field in self.street_fields:
            codes, values = codes_of(self.streets.texts(field))
            named = [any(word in value.casefold() for word in _FREEWAY_WORDS) for value in values]
            found |= np.append(named, False).astype(bool)[codes]
        return found

    def field(self, field: str, recipe: dict[str, Any] | None = None) -> StreetWords:
        items = field_words(self.streets, field, recipe)
        blank = len(self.streets) - items.counts.nnz
        tally = Tally(len(self.streets), items.counts.nnz, {"no value": blank} if blank else {})
        evidence = items.counts.astype(np.float32)
        words = StreetWords(
            field,
            "field",
            items.vocabulary,
            items.counts,
            tally,
            evidence,
            tally,
            self.key,
            recipe=items.recipe,
        )
        return words.in_vocabulary(sorted(items.vocabulary))

    def modality(
        self,
        modality: Modality,
        progress: Progress,
        recipe: dict[str, Any] | None = None,
        vocabulary: list[str] | None = None,
    ) -> StreetWords:
        """The words of a layer of items. `recipe` and `vocabulary` are a saved model's."""
        assignment = recipe["assignment"] if recipe else {key: getattr(modality, key) for key in _ASSIGNMENT}
        modality = replace(modality, **assignment)
        items = modality.read(progress.part(0, 0.7), recipe)
        radius, unsure = radii(items.layer), modality.unsure(items.layer) & items.layer.placed()
        reason = f"location less sure than {modality.max_radius:g} m"
        items = replace(items, set_aside={**items.set_aside, reason: unsure})
        pairs = match_layers(
            self.streets,
            items.layer,
            modality.max_distance,
            nearest=modality.nearest,
            progress=progress.part(0.7, 0.78).muted(),
        ).pairs
        pairs = self._within_radius(pairs, items, radius, modality.max_distance)
        sharing = np.bincount(pairs.item, minlength=len(radius))[pairs.item]
        item_streets = self._matrix(pairs, np.where(radius[pairs.item] > 0, 1 / sharing, 1), items)
        progress(0.78)
        fronted, notes = self._fronted(pairs, items, modality)
        claims = self._matrix(fronted, _claims(fronted, radius), items)

        progress(0.82)
        lost = [
            _lost(items, streets) if modality.kind == "categories" else {}
            for streets in (item_streets, claims)
        ]
        items = items.in_vocabulary(
            _common(claims, items, modality.min_streets) if vocabulary is None else vocabulary
        )
        if radius.any():
            counts = _whole(_product(item_streets, items.counts, progress.part(0.86, 0.92)))
        else:
            counts = _product(item_streets.astype(np.int32), items.counts, progress.part(0.86, 0.92))

        lengths = row_sums(items.counts)
        weights, damping = item_weights(items, (claims.getnnz(axis=0) > 0) & (lengths > 0))
        per_word = sparse.diags((weights / np.maximum(lengths, 1)).astype(np.float32))
        evidence = _product(claims @ per_word, items.counts.astype(np.float32), progress.part(0.92, 0.99))

        reach = max(modality.max_distance, modality.fallback_distance)
        return StreetWords(
            modality.known_as,
            modality.kind,
            items.vocabulary,
            counts,
            _tally(items, item_streets, modality.max_distance, lost[0], []),
            evidence,
            _tally(items, claims, reach, lost[1], notes + damping),
            self.key,
            modality.weight,
            {**items.recipe, "assignment": assignment},
            items.exemplars(item_streets),
        )

    def _within_radius(self, pairs: Pairs, items: ItemWords, radius: np.ndarray, limit: float) -> Pairs:
        """An item whose place is uncertain gets all the streets that it may lie on."""
        uncertain = radius > limit
        for ruled_out in items.set_aside.values():
            uncertain &= ~ruled_out
        if not uncertain.any():
            return pairs
        near = self._assign(
            items, uncertain, np.ones(len(self.streets), bool), radius[uncertain].max(), False
        )
        return Pairs.join([pairs.take(~uncertain[pairs.item]), near.take(near.distance <= radius[near.item])])

    def _fronted(self, pairs: Pairs, items: ItemWords, modality: Modality) -> tuple[Pairs, list[str]]:
        """The default method's pairs: none with a freeway, and a second chance for the unmatched."""
        open_streets = ~(self.freeways & modality.fronts_street)
        pairs = pairs.take(open_streets[pairs.street])
        notes = [] if open_streets.all() else [f"{(~open_streets).sum():,} freeway segments receive none."]
        unmatched = np.bincount(pairs.item, minlength=len(items.layer)) == 0
        if not (modality.fallback_distance and unmatched.any() and open_streets.any()):
            return pairs, notes
        rescued = self._assign(items, unmatched, open_streets, modality.fallback_distance, True)
        if len(rescued):
            notes.append(
                f"{len(rescued):,} with no street within {modality.max_distance:g} m went to the nearest "
                f"within {modality.fallback_distance:g} m."
            )
        return Pairs.join([pairs, rescued]), notes

    def _assign(
        self, items: ItemWords, which: np.ndarray, streets: np.ndarray, limit: float, nearest: bool
    ) -> Pairs:
        assert items.layer.geometry is not None
        lines, crs = self.streets.shapes()[streets], self.streets.crs
        pairs = assign(
            items.layer.geometry[which], lines, crs, limit, nearest=nearest, item_crs=items.layer.crs
        )
        return Pairs(np.flatnonzero(which)[pairs.item], np.flatnonzero(streets)[pairs.street], pairs.distance)

    def _matrix(self, pairs: Pairs, values: np.ndarray, items: ItemWords) -> sparse.csr_matrix:
        kept = np.ones(len(values), bool)
        for ruled_out in items.set_aside.values():
            kept &= ~ruled_out[pairs.item]
        at = (pairs.street[kept], pairs.item[kept])
        return sparse.csr_matrix((values[kept].astype(np.float32), at), (len(self.streets), len(items.layer)))


def _claims(pairs: Pairs, radius: np.ndarray) -> np.ndarray:
    """Each item's unit of weight, shared among its streets in favour of the nearer ones."""
    distance = np.where(radius[pairs.item] > 0, 0, pairs.distance)
    claims = np.exp2(-np.minimum(distance / _CLAIM_HALVES_M, 500))
    return claims / np.bincount(pairs.item, claims)[pairs.item]


def _product(
    streets_items: sparse.csr_matrix, items_words: sparse.csr_matrix, progress: Progress
) -> sparse.csr_matrix:
    """Streets x words, in blocks of streets: they share out over the cores, and can be cancelled between."""

    def block(start: int, _: Progress) -> sparse.csr_matrix:
        words = streets_items[start : start + _BLOCK_STREETS] @ items_words
        words.sort_indices()
        return words

    starts = range(0, streets_items.shape[0], _BLOCK_STREETS)
    return sparse.vstack(in_threads(block, starts, progress), format="csr")


def _whole(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Whole counts with the same running total, since a sampler cannot draw for part of a word."""
    counts.data = np.diff(np.round(np.cumsum(counts.data, dtype=float)), prepend=0)
    counts = counts.astype(np.int32)
    counts.eliminate_zeros()
    return counts


def _common(claims: sparse.csr_matrix, items: ItemWords, min_streets: int) -> list[str]:
    """The words to keep, sorted so that the order of the items does not matter."""
    # One post at a junction touches four streets, so here an item counts for its first alone.
    by_item = claims.T.tocsr()
    matched = np.diff(by_item.indptr) > 0
    first = count_matrix(by_item.indices[by_item.indptr[:-1][matched]], matched, claims.shape[0])
    spread = (first.T.tocsr() @ items.counts).getnnz(axis=0)
    kept = np.flatnonzero(spread >= max(min_streets, 1))
    commonest = sorted(kept.tolist(), key=lambda word: (-spread[word], items.vocabulary[word]))
    return sorted(items.vocabulary[word] for word in commonest[: defaults.MAX_VOCABULARY])


def _too_far(items: ItemWords, item_streets: sparse.csr_matrix) -> np.ndarray:
    return items.layer.placed() & (item_streets.getnnz(axis=0) == 0)


def _lost(items: ItemWords, item_streets: sparse.csr_matrix) -> dict[str, int]:
    totals = items.counts.T @ _too_far(items, item_streets).astype(int)
    worst = top_indices(totals, _LOST_LISTED)
    return {items.vocabulary[word]: int(totals[word]) for word in worst if totals[word]}


def _tally(
    items: ItemWords, item_streets: sparse.csr_matrix, limit: float, lost: dict[str, int], notes: list[str]
) -> Tally:
    reasons = {
        **items.set_aside,
        "no location": ~items.layer.placed(),
        f"no street within {limit:g} m": _too_far(items, item_streets),
        "no usable word": items.counts.getnnz(axis=1) == 0,
    }
    dropped, left = {}, np.ones(len(items.layer), bool)
    for reason, applies in reasons.items():
        if (left & applies).any():
            dropped[reason] = int((left & applies).sum())
        left &= ~applies
    return Tally(len(left), int(left.sum()), dropped, lost, notes)
