"""Items' words become streets' words."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, cast

import numpy as np
from scipy import sparse

from ...defaults import streets as defaults
from ...defaults.spatial import TOLERANCE_M
from ...io.guesses import radii
from ...io.layer import Layer
from ...network.assignment import Pairs, assign
from ...network.matching import match_layers
from ...network.street_graph import StreetGraph
from ...progress import Progress
from ...utils.arrays import product, row_sums, top_indices, with_values
from .damping import item_weights
from .fields import field_words
from .mentions import count_mentions
from .modality import ItemWords, Modality, count_matrix, extended
from .table import StreetWords, Stretches, Tally, streets_key

# An item's claim on a street halves with every so many metres by which another street is nearer.
_CLAIM_HALVES_M = 4.0
# A pavement is nearer to every shop than its street is, so a path counts as this much further away.
_PATHS_HANDICAP_M = 30.0
_LARGE_SITES_REACH = 2
_UNWANTED = "street furniture or a private garden"
_LOST_LISTED = 10
_ASSIGNMENT = ("max_distance", "fallback_distance", "max_radius", "nearest", "min_streets")


@dataclass(frozen=True, eq=False)
class Gatherer:
    """Makes the words of one set of streets. Items are matched to their pieces, and then add up by row."""

    graph: StreetGraph

    @property
    def streets(self) -> Layer:
        return self.graph.streets

    @cached_property
    def key(self) -> str:
        return streets_key(self.streets)

    def field(self, field: str, recipe: dict[str, Any] | None = None) -> StreetWords:
        items, values = field_words(self.streets, field, recipe)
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
            values=values,
        )
        return words.in_vocabulary(sorted(items.vocabulary))

    def modality(
        self,
        modality: Modality,
        progress: Progress,
        recipe: dict[str, Any] | None = None,
        vocabulary: list[str] | None = None,
        new_words: bool = False,
    ) -> StreetWords:
        """The words of a layer of items. `recipe` and `vocabulary` are a saved model's.

        With `new_words`, those that the model lacks are kept, after its own.
        """
        modality = replace(modality, **recipe["assignment"]) if recipe else modality
        items = modality.read_like(recipe, progress.part(0, 0.7))
        return self.of_items(modality, items, progress.part(0.7, 1), recipe, vocabulary, new_words)

    def of_items(
        self,
        modality: Modality,
        items: ItemWords,
        progress: Progress,
        recipe: dict[str, Any] | None = None,
        vocabulary: list[str] | None = None,
        new_words: bool = False,
    ) -> StreetWords:
        """`modality`, once its `items` are read."""
        self.graph.prepare(progress.part(0, 0))
        assignment = {key: getattr(modality, key) for key in _ASSIGNMENT}
        meanings = modality.meanings(items, recipe)
        radius, unsure = radii(items.layer), modality.unsure(items.layer) & items.layer.placed()
        reason = f"location less sure than {modality.max_radius:g} m"
        items = replace(items, set_aside={**items.set_aside, reason: unsure})
        pairs = match_layers(
            self.graph.piece_lines,
            items.layer,
            modality.max_distance,
            nearest=modality.nearest,
            progress=progress.part(0, 0.25).muted(),
        ).pairs
        pairs = self._within_radius(pairs, items, radius, modality.max_distance)
        item_streets = self._by_row(pairs, radius, items)
        progress(0.3)
        fronted, notes = self._fronted(pairs, items, modality)
        segments = self.graph.pieces.segment
        piece_claims = _matrix(fronted, _claims(fronted, radius, segments), items, len(segments))
        claims = self._summed(piece_claims)

        progress(0.5)
        unwanted = np.zeros(len(radius), bool)
        if (idle := modality.unwanted(items, meanings)).any():
            unwanted = (items.counts @ idle > 0) & (items.counts @ ~idle == 0)
        idle_words = set(compress(items.vocabulary, idle))
        lost: list[dict[str, int]] = [{}, {}]
        if modality.kind == "categories":
            lost = [
                _lost(items, _too_far(items, item_streets)),
                _lost(items, _too_far(items, claims) & ~unwanted),
            ]
        mentions = partial(count_mentions, modality.kind, items, ~unwanted, piece_claims, self.graph)
        if vocabulary is not None and new_words:
            vocabulary = extended(vocabulary, items.vocabulary)
        items = items.in_vocabulary(
            _common(claims, items, modality.min_streets) if vocabulary is None else vocabulary
        )
        progress(0.7)
        item_words = with_values(items.counts, items.counts.data.astype(np.float32))
        if idle_words:
            item_words.data *= np.array([w not in idle_words for w in items.vocabulary])[item_words.indices]
        lengths = row_sums(item_words)
        weights, damping = item_weights(items, (claims.getnnz(axis=0) > 0) & (lengths > 0) & ~unwanted)
        per_word = (weights / np.maximum(lengths, 1)).astype(np.float32)
        evidence = product(_weighed(claims, per_word), item_words)
        progress.check()

        reach = max(modality.max_distance, modality.fallback_distance)
        return StreetWords(
            modality.known_as,
            modality.kind,
            items.vocabulary,
            partial(_paper_counts, item_streets, items.counts),
            _tally(items, item_streets, modality.max_distance, lost[0], []),
            evidence,
            _tally(
                replace(items, set_aside={**items.set_aside, _UNWANTED: unwanted}),
                claims,
                reach,
                lost[1],
                notes + damping,
            ),
            self.key,
            modality.weight,
            {**items.recipe, **meanings, "assignment": assignment},
            items.exemplars(item_streets),
            self._stretches(_weighed(piece_claims, per_word), item_words),
            path=items.layer.path,
            count_mentions=mentions,
        )

    def _within_radius(self, pairs: Pairs, items: ItemWords, radius: np.ndarray, limit: float) -> Pairs:
        """An item whose place is uncertain gets all the streets that it may lie on."""
        uncertain = radius > limit
        for ruled_out in items.set_aside.values():
            uncertain &= ~ruled_out
        if not uncertain.any():
            return pairs
        near = self._assign(
            items, uncertain, np.ones(len(self.graph.pieces), bool), radius[uncertain].max(), False
        )
        return Pairs.join([pairs.take(~uncertain[pairs.item]), near.take(near.distance <= radius[near.item])])

    def _fronted(self, pairs: Pairs, items: ItemWords, modality: Modality) -> tuple[Pairs, list[str]]:
        """The default method's pairs: no freeways, streets before paths, and a second chance for the rest."""
        closed = (self.graph.movement == "motorway") & modality.fronts_street
        row = self.graph.pieces.row
        paths = (self.graph.is_path & modality.fronts_street)[row]
        pairs = pairs.take(~closed[row][pairs.street])
        limits = modality.fallback_distance * np.where(modality.large_sites(items), _LARGE_SITES_REACH, 1)
        rescued = self._rescued(items, pairs.item[~paths[pairs.street]], ~closed[row] & ~paths, limits)
        rescued = Pairs.join(
            [rescued, self._rescued(items, np.append(pairs.item, rescued.item), paths, limits)]
        )
        notes = [f"{closed.sum():,} freeway segments receive none."] if closed.any() else []
        if len(rescued):
            further = f", or {limits.max():g} m for a large institution" * bool(np.ptp(limits))
            notes.append(
                f"{len(rescued):,} with no street within {modality.max_distance:g} m went to the nearest "
                f"within {modality.fallback_distance:g} m{further}."
            )
        pairs = Pairs.join([pairs, rescued])
        return replace(pairs, distance=pairs.distance + _PATHS_HANDICAP_M * paths[pairs.street]), notes

    def _rescued(
        self, items: ItemWords, matched: np.ndarray, streets: np.ndarray, limits: np.ndarray
    ) -> Pairs:
        """Each of the other items with the nearest of `streets`, within its own limit."""
        unmatched = (np.bincount(matched, minlength=len(limits)) == 0) & (limits > 0)
        if not (unmatched.any() and streets.any()):
            return Pairs.join([])
        nearest = self._assign(items, unmatched, streets, limits[unmatched].max(), True)
        return nearest.take(nearest.distance <= limits[nearest.item] + TOLERANCE_M)

    def _assign(
        self, items: ItemWords, which: np.ndarray, streets: np.ndarray, limit: float, nearest: bool
    ) -> Pairs:
        places = cast(np.ndarray, items.layer.geometry)[which]
        lines, crs = self.graph.piece_lines.shapes()[streets], self.streets.crs
        pairs = assign(places, lines, crs, limit, nearest=nearest, item_crs=items.layer.crs)
        return Pairs(np.flatnonzero(which)[pairs.item], np.flatnonzero(streets)[pairs.street], pairs.distance)

    def _by_row(self, pairs: Pairs, radius: np.ndarray, items: ItemWords) -> sparse.csr_matrix:
        """Rows x items, as the paper counts: 1 on every row, but a guess is shared among its rows."""
        on_pieces = _matrix(pairs, np.ones(len(pairs)), items, len(self.graph.pieces))
        on_rows = self._summed(on_pieces)
        sharing = np.where(radius > 0, np.bincount(on_rows.indices, minlength=len(radius)), 1)
        on_rows.data = (1 / sharing[on_rows.indices]).astype(np.float32)
        return on_rows

    def _summed(self, on_pieces: sparse.csr_matrix) -> sparse.csr_matrix:
        row = self.graph.pieces.row
        if len(row) == len(self.streets):
            return on_pieces
        return sparse.csr_matrix((np.ones(len(row), np.float32), (row, np.arange(len(row))))) @ on_pieces

    def _stretches(self, claims: sparse.csr_matrix, item_words: sparse.csr_matrix) -> Stretches | None:
        pieces = self.graph.pieces
        cut = np.flatnonzero(pieces.of_cut_row & (claims.getnnz(axis=1) > 0))
        middles = np.round(pieces.starts[cut] + pieces.lengths[cut] / 2, 3)
        return Stretches(pieces.row[cut], middles, product(claims[cut], item_words)) if len(cut) else None


def _claims(pairs: Pairs, radius: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Each item's unit of weight, shared among its pieces in favour of the nearer ones."""
    distance = np.where(radius[pairs.item] > 0, 0, pairs.distance)
    claims = np.exp2(-np.minimum(distance / _CLAIM_HALVES_M, 500))
    # A segment that is drawn twice, or in many pieces, claims no more than its nearest piece would.
    several = np.flatnonzero((np.bincount(segments + 1) > 1)[segments[pairs.street] + 1])
    group = np.unique(
        pairs.item[several] * len(segments) + segments[pairs.street[several]], return_inverse=True
    )[1]
    largest = np.zeros(len(several))
    np.maximum.at(largest, group, claims[several])
    claims[several] *= largest[group] / np.bincount(group, claims[several])[group]
    return claims / np.bincount(pairs.item, claims)[pairs.item]


def _matrix(pairs: Pairs, values: np.ndarray, items: ItemWords, n_streets: int) -> sparse.csr_matrix:
    kept = np.ones(len(values), bool)
    for ruled_out in items.set_aside.values():
        kept &= ~ruled_out[pairs.item]
    at = (pairs.street[kept], pairs.item[kept])
    return sparse.csr_matrix((values[kept].astype(np.float32), at), (n_streets, len(items.layer)))


def _weighed(claims: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    """Each item's claims times its weight. An item that weighs nothing has none."""
    weighed = claims.copy()
    weighed.data *= weights[claims.indices]
    weighed.eliminate_zeros()
    return weighed


def _paper_counts(item_streets: sparse.csr_matrix, item_words: sparse.csr_matrix) -> sparse.csr_matrix:
    """Whole counts with the same running total, since a sampler cannot draw for part of a word."""
    if not (item_streets.data % 1).any():
        return product(item_streets.astype(np.int32), item_words)
    counts = product(item_streets, item_words)
    whole = np.floor(counts.data)
    counts.data = whole + np.diff(np.floor(np.cumsum(counts.data - whole, dtype=float) + 0.5), prepend=0)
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


def _lost(items: ItemWords, too_far: np.ndarray) -> dict[str, int]:
    totals = items.counts.T @ too_far.astype(int)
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
