"""Count each word once for each author, so that themes and searches rest on independent voices."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np
from scipy import sparse

from ...defaults.themes import ADVERT_WORDS
from ...geodesy.ground import to_ecef
from ...network.street_graph import StreetGraph
from ...photos.folders import PATH
from ...utils.arrays import row_sums, with_values
from .damping import spot_codes
from .modality import AUTHOR, TEMPLATE, ItemWords, codes_of, count_matrix
from .tokens import count_words, languages_in, stop_words_of

# The most that a word counts at one coordinate: posts without a precise location pile up on a few.
_MAX_PER_SPOT = 3.0
# A word of free text or of venue names is kept if this many authors or names have it.
_MIN_AUTHORS = 3
# Texts that open with the same words are a machine's or an advertiser's if there are this many.
_TEMPLATE_SIZE = 10
# A word is boilerplate if such texts have this share of its uses.
_BOILERPLATE_SHARE = 0.8
# A word is left out if adverts and machines have this share of its uses.
_TYPICAL_SHARE = 0.6
# A word of venue names is a subject ("sushi") and not a place ("Soho") if one category has this share of it.
_SUBJECT_PURITY = 0.6
# Venues of one name are one venue within a grid cell of this size, in metres.
_SITE_M = 500.0
_ROOM_CODE = re.compile(r"\d(br|bd|ba|bed|bdr|ldk)")


@dataclass(frozen=True, eq=False)
class Mentions:
    """The words of a layer at locations along the streets.

    `kind` is "categories", "details" (finer categories), "names" (of venues), "text" or "photos".
    Each location lies so many `metres` along its `street`, and `counts` is locations x words.
    The items behind the counts are known unless these come from a table: `placement` is locations x
    items, `item_words` is items x words, and each item has an author's code and perhaps a file.
    """

    kind: str
    vocabulary: list[str]
    street: np.ndarray
    metres: np.ndarray
    counts: sparse.csr_matrix
    placement: sparse.csr_matrix | None = None
    item_words: sparse.csr_matrix | None = None
    authors: np.ndarray | None = None
    files: Sequence[str] = ()

    def roads(self, graph: StreetGraph) -> sparse.csr_matrix:
        """Return roads x locations: 1 where a location lies on a road."""
        return graph.piece_roads[graph.pieces.at(self.street, self.metres)].T.tocsr()

    def count_authors(self, locations: np.ndarray, words: np.ndarray) -> int:
        """Count the authors or venues that have any of these words at these locations (a mask).

        From a table, it is the count of the commonest word, or for categories their sum.
        """
        if self.placement is None or self.item_words is None or self.authors is None:
            totals = self.counts[:, words].T @ locations
            return round(totals.sum() if self.kind == "categories" else totals.max())
        found = (self.placement.T @ locations >= 0.5) & (self.item_words[:, words].getnnz(axis=1) > 0)
        return len(np.unique(self.authors[found]))

    def typical_files(self, locations: np.ndarray, words: np.ndarray) -> list[str]:
        """Return the photos at these locations (a mask), those with most of these words first."""
        if self.placement is None or self.item_words is None or not len(self.files):
            return []
        here = np.flatnonzero(self.placement.T @ locations >= 0.5)
        order = np.argsort(-self.item_words[here][:, words].getnnz(axis=1), kind="stable")
        return list(dict.fromkeys(filter(None, (self.files[item] for item in here[order]))))

    def to_json(self) -> Iterator[str]:
        """Yield a record of the counts at each location."""
        words = np.array(self.vocabulary, object)[self.counts.indices].tolist()
        values, starts = self.counts.data.tolist(), self.counts.indptr.tolist()
        for index in np.flatnonzero(np.diff(starts)).tolist():
            own = slice(starts[index], starts[index + 1])
            location = [int(self.street[index]), float(self.metres[index])]
            yield json.dumps([self.kind, *location, words[own], values[own]], ensure_ascii=False)


def mentions_from_json(records: Iterable[str]) -> list[Mentions]:
    """Rebuild each kind of mentions from the records of `Mentions.to_json`."""
    by_kind = defaultdict(list)
    for kind, *record in map(json.loads, records):
        by_kind[kind].append(record)
    found = []
    for kind, rows in by_kind.items():
        street, metres, words, values = zip(*rows, strict=True)
        ones, vocabulary = _label_matrix(words)
        counts = with_values(ones, np.fromiter(chain.from_iterable(values), np.float32))
        found.append(Mentions(kind, vocabulary, np.array(street), np.array(metres), counts))
    return found


def count_mentions(
    kind: str, items: ItemWords, wanted: np.ndarray, claims: sparse.csr_matrix, graph: StreetGraph
) -> list[Mentions]:
    """Count the words of the `wanted` items, and a venue layer's finer categories and names.

    `claims` is pieces x items: the share of each item that each piece of street has.
    """
    pieces, used = graph.pieces, np.flatnonzero(claims.getnnz(axis=1))
    middles = np.round(pieces.starts[used] + pieces.lengths[used] / 2, 3)
    placement, spots = claims[used], spot_codes(items.layer)
    wanted = wanted & (claims.getnnz(axis=0) > 0)
    authors = _own_code_where_missing(items.groups.get(AUTHOR, np.full(len(wanted), -1)))
    files = items.layer.texts(PATH) if kind == "photos" and PATH in items.layer.columns else ()

    def count(kind: str, words: sparse.csr_matrix, vocabulary: list[str], *sources: np.ndarray) -> Mentions:
        words = _present(words, wanted)
        shares = [_MAX_PER_SPOT / _repeats(words, spots), *(1 / _repeats(words, each) for each in sources)]
        weighted = with_values(words, np.minimum(np.min(shares, axis=0), 1).astype(np.float32))
        totals = np.bincount(words.indices, weighted.data, len(vocabulary))
        kept = totals > (_MIN_AUTHORS - 0.01 if kind in ("text", "names") else 0)
        counts = placement @ weighted[:, kept]
        located = Mentions(kind, list(compress(vocabulary, kept)), pieces.row[used], middles, counts)
        return replace(located, placement=placement, item_words=words[:, kept], authors=authors, files=files)

    if items.phrases:
        templates = _own_code_where_missing(items.groups[TEMPLATE])
        words = sparse.hstack([items.counts, items.phrases[0]], "csr")
        vocabulary = items.vocabulary + items.phrases[1]
        unwanted, typical = _adverts_and_bots(words, vocabulary, templates, authors)
        wanted &= ~unwanted
        return [count(kind, words[:, ~typical], list(compress(vocabulary, ~typical)), authors, templates)]
    if any(items.names):
        authors = _sites(items)
    found = [count(kind, items.counts, items.vocabulary, authors)]
    if any(items.details):
        found.append(count("details", *_label_matrix(items.details), authors))
    if any(items.names):
        # The branches of a chain are one voice.
        chains = _own_code_where_missing(codes_of(items.names)[0])
        found.append(count("names", *_subject_words(items), chains))
    return [mentions for mentions in found if mentions.counts.nnz]


def _label_matrix(labels: Sequence[Sequence[str]]) -> tuple[sparse.csr_matrix, list[str]]:
    codes, vocabulary = codes_of(list(chain.from_iterable(labels)))
    return count_matrix(codes, list(map(len, labels)), len(vocabulary)), vocabulary


def _own_code_where_missing(codes: np.ndarray) -> np.ndarray:
    return np.where(codes >= 0, codes, len(codes) + np.arange(len(codes)))


def _present(words: sparse.csr_matrix, wanted: np.ndarray) -> sparse.csr_matrix:
    """Return items x words with 1 where a wanted item has a word."""
    return (sparse.diags(wanted.astype(np.float32), format="csr") @ words).sign()


def _repeats(words: sparse.csr_matrix, codes: np.ndarray) -> np.ndarray:
    """For each stored entry of items x words, count the items with the same code that have the word."""
    sizes, repeats = np.diff(words.indptr), np.ones(words.nnz)
    shared = np.repeat(np.bincount(codes)[codes] > 1, sizes)
    pairs = np.repeat(codes.astype(np.int64), sizes)[shared] * words.shape[1] + words.indices[shared]
    _, pair, totals = np.unique(pairs, return_inverse=True, return_counts=True)
    repeats[shared] = totals[pair]
    return repeats


def _adverts_and_bots(
    words: sparse.csr_matrix, vocabulary: list[str], templates: np.ndarray, authors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the texts that advertise jobs or lodging or that a machine wrote, and the words typical of them.

    Listed words and common templates give the plain cases away, and those show the words of the rest.
    """
    words, listed = words.sign(), set(ADVERT_WORDS.split())
    adverts = words @ np.array([w in listed or bool(_ROOM_CODE.match(w)) for w in vocabulary], float) > 0
    # One author's batch of photos with the same tags is no template, so it counts once.
    distinct = np.zeros(len(templates))
    distinct[np.unique(templates * (2 * len(authors)) + authors, return_index=True)[1]] = 1
    uses = words.T @ distinct

    def share_in(texts: np.ndarray) -> np.ndarray:
        return words.T @ (distinct * texts) / np.maximum(uses, 1)

    templated = np.bincount(templates, distinct)[templates] >= _TEMPLATE_SIZE
    boilerplate = (share_in(templated) > _BOILERPLATE_SHARE) & (uses >= _TEMPLATE_SIZE)
    found = adverts | (words @ boilerplate.astype(float) >= np.maximum(row_sums(words) / 4, 2))
    found |= (2 * np.bincount(authors, found) >= np.bincount(authors))[authors]
    return found, share_in(found) > _TYPICAL_SHARE


def _sites(items: ItemWords) -> np.ndarray:
    """Give one code to nearby venues of the same name, such as the gates of a park."""
    names = _own_code_where_missing(codes_of(items.names)[0])
    cells = np.nan_to_num(to_ecef(items.layer.centres(), items.layer.crs) // _SITE_M).astype(np.int64)
    return np.unique(np.column_stack([names, cells]) @ 1_000_003 ** np.arange(4), return_inverse=True)[1]


def _subject_words(items: ItemWords) -> tuple[sparse.csr_matrix, list[str]]:
    """Return items x words of the venues' names, with only the words that belong to one category."""
    words, vocabulary, _ = count_words(items.names)
    words.sum_duplicates()
    words = words.sign()
    totals = np.bincount(words.indices, minlength=len(vocabulary))
    stop_words = set().union(*map(stop_words_of, languages_in(vocabulary, totals)))
    in_main_category = (words.T @ items.counts).tocsr().max(axis=1).toarray().ravel()
    kept = (in_main_category >= _SUBJECT_PURITY * totals) & [word not in stop_words for word in vocabulary]
    return words[:, kept], list(compress(vocabulary, kept))
