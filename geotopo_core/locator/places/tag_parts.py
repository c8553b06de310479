"""Split tags into terms, so that "bigbend2019" matches "bigbend", and "dresde" matches "dresden"."""

import re
from collections.abc import Container, Sequence
from itertools import compress

import numpy as np
from scipy import sparse

from ...features.words.modality import count_matrix
from ...features.words.tokens import without_addresses
from ...progress import Progress
from ...utils.arrays import with_values
from ..gazetteer.table import without_accents

_MIN_LETTERS, _MAX_LETTERS = 4, 30
_STEM_LETTERS = 5
# A space cannot occur in a tag, so a stem is never taken for one.
_STEM_MARK = " "
_LETTERS = re.compile(r"[^\W\d_]+")
_FIRST_IDEOGRAPH = "\u2e80"
# The weight of a part in `Lexicon.read`: so small that no sum of parts is taken for a whole tag.
_PART = 1e-6
_TAGS_PER_REPORT = 4096


class Lexicon:
    """The known terms: whole tags, parts and stems. `term_features` are their length and being a stem."""

    def __init__(self, terms: list[str]) -> None:
        self.terms, self._column_of = terms, {term: column for column, term in enumerate(terms)}
        term_features = [(min(len(term), 16) / 4 - 2, term.endswith(_STEM_MARK)) for term in terms]
        self.term_features = np.array(term_features, np.float32).reshape(-1, 2)
        # Cross-validation reads the same tags many times.
        self._terms_of_tag: dict[str, list[int]] = {}

    @classmethod
    def fit(cls, vocabulary: Sequence[str], progress: Progress) -> "Lexicon":
        # Inner parts are whole tags or runs of letters themselves, so they add no term.
        parts = {part for tag in progress.each(vocabulary, _TAGS_PER_REPORT) for part in parts_of(tag, ())}
        return cls(sorted({*vocabulary, *parts}))

    def read(self, vocabulary: Sequence[str], progress: Progress) -> sparse.csr_matrix:
        """Return a matrix of tags by the known terms that they hold."""
        known, held = self._column_of, self._terms_of_tag
        for tag in progress.each([tag for tag in vocabulary if tag not in held], _TAGS_PER_REPORT):
            held[tag] = [known[term] for term in dict.fromkeys([tag, *parts_of(tag, known)]) if term in known]
        columns = np.array([column for tag in vocabulary for column in held[tag]], np.int32)
        terms = count_matrix(columns, [len(held[tag]) for tag in vocabulary], len(self.terms))
        whole = np.repeat([known.get(tag, -1) for tag in vocabulary], np.diff(terms.indptr))
        return with_values(terms, np.where(columns == whole, np.float32(1), np.float32(_PART)))

    def shareable_terms(self, terms: sparse.csr_matrix) -> list[str]:
        """Blank the parts of the addresses that earlier releases learned, unless other photos have them."""
        is_address = np.array([without_addresses(term) != term for term in self.terms], float)
        private = {part for term in compress(self.terms, is_address) for part in parts_of(term, ())}
        private -= set(compress(self.terms, (terms @ is_address == 0) @ terms))
        return ["" if term in private else term for term in self.terms]


def parts_of(tag: str, known: Container[str]) -> list[str]:
    """Return a tag's runs of letters without accents, their stems, and the longest known words in them."""
    parts = []
    for run in _LETTERS.findall(tag if tag.isascii() else without_accents(tag)):
        # One character of Chinese or Japanese says as much as several letters.
        shortest, size, covered = _MIN_LETTERS if run < _FIRST_IDEOGRAPH else 2, len(run), 0
        if size >= shortest:
            parts.append(run)
        if size >= _STEM_LETTERS:
            parts.append(run[:_STEM_LETTERS] + _STEM_MARK)
        for begin in range(size - shortest + 1 if known else 0):
            last = min(size - (begin == 0), begin + _MAX_LETTERS)
            for end in range(last, max(begin + shortest - 1, covered), -1):
                if run[begin:end] in known:
                    parts.append(run[begin:end])
                    covered = end
                    break
    return parts


def photo_terms(tags: sparse.csr_matrix, terms: sparse.csr_matrix) -> sparse.csr_matrix:
    """Return a matrix of photos by terms: 1 for a whole tag, and 0.5 for only a part or a stem."""
    found = tags @ terms
    found.data = np.where(found.data >= 1, np.float32(1), np.float32(0.5))
    return found
