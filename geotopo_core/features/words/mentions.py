"""Count each word once for each author, so that themes and searches rest on independent voices."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from pathlib import Path

import numpy as np
from scipy import sparse

from ...defaults.photos import TYPICAL_PHOTOS
from ...defaults.themes import ADVERT_WORDS, WEAK_ADVERT_WORDS
from ...geodesy.ground import to_ecef
from ...io.layer import fields_named
from ...photos.layers import PATH
from ...utils.arrays import product, row_sums, with_values
from ..vocabulary.cuisines import cuisines_of_names
from ..vocabulary.schemes import interpret_all
from .damping import spot_codes
from .lexicon import plain_words
from .locations import LocatedCounts
from .modality import AUTHOR, TEMPLATE, ItemWords, codes_of, count_matrix
from .tokens import count_words, languages_in, stop_words_of

# The most that a word counts at one coordinate: posts without a precise location pile up on a few.
_MAX_PER_SPOT = 3.0
# A word of text or of venue names is kept if this many authors or names have it.
_MIN_AUTHORS = 3
# Texts that open with the same words fill in a template if there are this many.
_TEMPLATE_SIZE = 10
# A word is boilerplate if templates have this share of its uses ...
_BOILERPLATE_SHARE = 0.8
# ... and is left out if adverts and machines have this share.
_ADVERT_SHARE = 0.6
# A layer is full of adverts if this share of its texts plainly are.
_FULL_OF_ADVERTS = 0.1
# A word of venue names is a subject ("sushi") and not a place ("Soho") if one category has this share of it.
_SUBJECT_PURITY = 0.6
# Venues of one name are one venue within a grid cell of this size, in metres.
_SITE_M = 500.0
_MIN_CHAIN_SITES = 3
_PLAIN_RESTAURANTS = {("restaurant",), ("fast", "food"), ("fast", "food", "restaurant")}
_ROOM_CODE = re.compile(r"\d(br|bd|ba|bed|ldk)")


@dataclass(frozen=True, eq=False)
class Mentions:
    """The words of a layer, each weighted by how independent its mention is.

    `kind` is "categories", "details" (finer categories), "names" (of venues), "text" or "photos".
    The other fields describe the items behind the counts, which a table does not keep.
    """

    kind: str
    vocabulary: list[str]
    located: LocatedCounts
    authors: np.ndarray | None = None  # a code for each item
    strengths: sparse.csr_matrix | None = None  # of photos: items x words, the size of each value
    files: Sequence[str] = ()
    is_chain: np.ndarray | None = None  # of venues: 1 or 0, and -1 for one without a name

    @cached_property
    def totals(self) -> np.ndarray:
        """Each word's mentions in the whole city."""
        return self._totals_at(np.ones(len(self.located.street), bool))

    def _totals_at(self, locations: np.ndarray) -> np.ndarray:
        return self.located.words(sparse.csr_matrix(locations, dtype=np.float32)).toarray().ravel()

    def count_authors(self, locations: np.ndarray, words: np.ndarray) -> int:
        """Count the authors or venues that have any of these words at these locations (two masks).

        From a table, it is the count of the commonest word, or for categories their sum.
        """
        if self.authors is None:
            totals = self._totals_at(locations)[words]
            return round(totals.sum() if self.kind == "categories" else totals.max(initial=0))
        found = (self.located.counts.T @ locations >= 0.5) & (self.located.item_words @ words > 0)
        return len(np.unique(self.authors[found]))

    def typical_photos(self, locations: np.ndarray, words: np.ndarray) -> list[Path]:
        """Return the photos at these locations whose values over these words (two masks) sum highest."""
        if not len(self.files):
            return []
        here, sums = np.flatnonzero(self.located.counts.T @ locations >= 0.5), self.strengths @ words
        files = dict.fromkeys(self.files[item] for item in here[np.argsort(-sums[here], kind="stable")])
        return [Path(file) for file in files if file][:TYPICAL_PHOTOS]

    def to_json(self) -> Iterator[str]:
        """Yield a record of the counts at each location."""
        located, counts = self.located, self.located.words()
        metres = np.where(np.isnan(located.metres), np.array(None), located.metres)
        words, values = np.array(self.vocabulary, object)[counts.indices].tolist(), counts.data.tolist()
        for row in np.flatnonzero(counts.getnnz(axis=1)).tolist():
            own = slice(*counts.indptr[row : row + 2])
            record = self.kind, int(located.street[row]), metres[row], words[own], values[own]
            yield json.dumps(record, ensure_ascii=False)


def mentions_from_json(records: Iterable[str], n_streets: int) -> list[Mentions]:
    """Rebuild each kind of mentions from the records of `Mentions.to_json`."""
    by_kind, found = defaultdict(list), []
    for kind, *record in map(json.loads, records):
        by_kind[kind].append(record)
    for kind, rows in by_kind.items():
        street, metres, words, values = zip(*rows, strict=True)
        ones, vocabulary = _label_matrix(words)
        counts = with_values(ones, np.fromiter(chain.from_iterable(values), np.float32))
        located = LocatedCounts(n_streets, np.array(street), np.array(metres, float), counts)
        found.append(Mentions(kind, vocabulary, located))
    return found


def count_mentions(kind: str, items: ItemWords, shares: LocatedCounts) -> list[Mentions]:
    """Count the words of the usable items, and those of a venue's finer categories and name.

    `shares` has the share of each item at each location.
    """
    wanted, spots = items.usable & (shares.counts.getnnz(axis=0) > 0), spot_codes(items.layer)
    authors = _sites(items) if any(items.names) else _coded(items.groups.get(AUTHOR, spots * 0 - 1))

    def count(kind: str, words: sparse.csr_matrix, vocabulary: list[str], *voices: np.ndarray) -> Mentions:
        words = sparse.diags(wanted, dtype=np.float32, format="csr") @ words.astype(np.float32)
        repeats = _repeats(words, spots) / _MAX_PER_SPOT
        for codes in voices:
            np.maximum(repeats, _repeats(words, codes), out=repeats)
        weights = with_values(words, 1 / repeats)
        kept = weights.T @ np.ones(len(wanted)) > (_MIN_AUTHORS - 0.01 if kind in ("text", "names") else 0)
        weights = weights[:, kept]
        strengths = with_values(weights, words[:, kept].data) if kind == "photos" else None
        return Mentions(kind, list(compress(vocabulary, kept)), shares.times(weights), authors, strengths)

    if items.phrases:
        # Where the author is not known, the texts that open with the same words count as one author's.
        templates = _coded(np.where(items.groups.get(AUTHOR, -1) >= 0, -1, items.groups[TEMPLATE]))
        vocabulary = items.vocabulary + items.phrases[1]
        words = sparse.hstack([items.counts, items.phrases[0]], "csr").sign()
        adverts, kept = _find_adverts(words, vocabulary, templates, authors)
        wanted &= ~adverts
        return [count(kind, words[:, kept], list(compress(vocabulary, kept)), authors, templates)]
    found = [
        count(kind, items.counts if items.strengths is None else items.strengths, items.vocabulary, authors)
    ]
    if kind == "photos" and PATH in items.layer.columns:
        found = [replace(found[0], files=items.layer.texts(PATH))]
    if any(details := _with_cuisines(items)):
        found.append(count("details", *_label_matrix(details), authors))
    if any(items.names):
        found[0] = replace(found[0], is_chain=np.where(wanted, _find_chains(items, authors), -1))
        # The branches of a chain are one voice.
        found.append(count("names", *_subject_words(items), _coded(codes_of(items.names)[0])))
    return [mentions for mentions in found if mentions.vocabulary]


def _with_cuisines(items: ItemWords) -> Sequence[Sequence[str]]:
    """Return each venue's finer categories. A restaurant that has none takes the cuisine of its name.

    One of no known cuisine is an "other restaurant", so that a cuisine is compared with all restaurants.
    """
    if not (items.details or items.names):
        return []
    meanings = interpret_all(items.vocabulary, items.recipe)
    is_plain = np.array([plain_words(meaning.english) in _PLAIN_RESTAURANTS for meaning in meanings], bool)
    details = list(items.details) or [()] * len(items.layer)
    rows = [row for row in np.flatnonzero(items.counts @ is_plain).tolist() if not details[row]]
    names = [items.names[row] if items.names else "" for row in rows]
    for row, cuisine in zip(rows, cuisines_of_names(names), strict=True):
        details[row] = [f"{cuisine or 'other'} restaurant"]
    return details


def _label_matrix(labels: Sequence[Sequence[str]]) -> tuple[sparse.csr_matrix, list[str]]:
    codes, vocabulary = codes_of(list(chain.from_iterable(labels)))
    return count_matrix(codes, list(map(len, labels)), len(vocabulary)), vocabulary


def _coded(codes: np.ndarray) -> np.ndarray:
    """Give each item with the code -1 a code of its own."""
    return np.where(codes >= 0, codes, len(codes) + np.arange(len(codes)))


def _repeats(words: sparse.csr_matrix, codes: np.ndarray) -> np.ndarray:
    """For each stored entry of items x words, count the items with the same code that have the word."""
    if not words.nnz:
        return np.ones(0, np.float32)
    members = count_matrix(codes, np.ones(len(codes), int), codes.max() + 1).T.astype(np.float32)
    by_code = product(members.tocsr(), with_values(words, np.ones(words.nnz, np.float32)))
    return np.asarray(
        by_code[np.repeat(codes.astype(np.int32), np.diff(words.indptr)), words.indices]
    ).ravel()


def _find_adverts(
    words: sparse.csr_matrix, vocabulary: list[str], templates: np.ndarray, authors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mark adverts for jobs or lodging and machines' texts, and the words that are not typical of them.

    Listed words and common templates give the plain cases away, and those show the words of the rest.
    """
    points = dict.fromkeys(WEAK_ADVERT_WORDS.split(), 1) | dict.fromkeys(ADVERT_WORDS.split(), 2)
    hits = words @ np.array([points.get(word, 2 * bool(_ROOM_CODE.match(word))) for word in vocabulary])
    found = hits >= (1 if np.count_nonzero(hits >= 2) > _FULL_OF_ADVERTS * len(hits) else 2)
    uses, templated = words.getnnz(axis=0), np.bincount(templates)[templates] >= _TEMPLATE_SIZE
    boilerplate = (words.T @ templated.astype(int) > _BOILERPLATE_SHARE * uses) & (uses >= _TEMPLATE_SIZE)
    found |= words @ boilerplate.astype(int) >= np.maximum(row_sums(words) / 4, 2)
    found |= (2 * np.bincount(authors, found) >= np.bincount(authors))[authors]
    return found, words.T @ found.astype(int) <= _ADVERT_SHARE * uses


def _sites(items: ItemWords) -> np.ndarray:
    """Give one code to nearby venues of the same name, such as the gates of a park."""
    cells = np.nan_to_num(to_ecef(items.layer.centres(), items.layer.crs) // _SITE_M).astype(np.int64)
    keys = np.column_stack([_coded(codes_of(items.names)[0]), cells])
    return np.unique(keys @ 1_000_003 ** np.arange(4, dtype=np.int64), return_inverse=True)[1]


def _find_chains(items: ItemWords, sites: np.ndarray) -> np.ndarray:
    """Mark with 1 the venues that have a brand, or a name that is at several sites; with -1 the unnamed."""
    names, spellings = codes_of([name.casefold() for name in items.names])
    n_sites = np.bincount(np.unique([names + 1, sites], axis=1)[0], minlength=len(spellings) + 1)
    # Many venues are simply called "Pharmacy".
    is_generic = np.isin(["", *spellings], [word.casefold() for word in items.vocabulary])
    is_chain = ((n_sites >= _MIN_CHAIN_SITES) & ~is_generic)[names + 1]
    for field in fields_named(items.layer.columns, ["brand"]):
        is_chain |= np.array([any(labels) for labels in items.layer.labels(field)])
    return np.where(names >= 0, is_chain, -1)


def _subject_words(items: ItemWords) -> tuple[sparse.csr_matrix, list[str]]:
    """Return items x words of the venues' names, with only the words that belong to one category."""
    words, vocabulary, _ = count_words(items.names)
    totals = np.bincount(words.indices, minlength=len(vocabulary))
    stop_words = set().union(*map(stop_words_of, languages_in(vocabulary, totals)))
    by_category, largest = (words.T @ items.counts).tocoo(), np.zeros(len(vocabulary))
    np.maximum.at(largest, by_category.row, by_category.data)
    # Two Latin letters are a legal form, such as "SA".
    is_word = [word not in stop_words and not (len(word) < 3 and word.isascii()) for word in vocabulary]
    kept = (largest >= _SUBJECT_PURITY * totals) & np.array(is_word, bool)
    return words[:, kept], list(compress(vocabulary, kept))
