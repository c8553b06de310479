"""The input of every method: photos' locations, cleaned tags, visual vectors, authors and times."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from ..defaults.locator import MIN_AUTHORS, MIN_DAYS
from ..errors import GeoTopoError
from ..features.words.modality import renumbering
from ..features.words.tokens import fold, without_addresses
from ..io.layer import Layer
from ..photos.geotags.times import Times, parse_times
from ..progress import QUIET, Progress
from ..utils.arrays import count_up
from .recognition.patches import N_BITS, has_patches, patch_bits

Tags = Sequence[Iterable[str] | str | None]

# Special owners: unknown, and the one person who took the dated photos of a collection without authors.
NOBODY, ANONYMOUS = 0, 1
DAY_S = 86_400
_ROWS_PER_COPY = 1024
_ROW_ARRAYS = ("lonlat", "has_visual", "owners", "times", "exact", "patches")

# Separators between tags become a word of their own, which is then dropped.
_BREAK = ";"
_SEPARATORS = re.compile(r"""[,;|#"'\[\]{}()!?“”«»、。]""")
_FINAL_PUNCTUATION = re.compile(r"[.:](?!\w)")


@dataclass(frozen=True, eq=False)
class Collection:
    """Photos as arrays, in input order.

    `lonlat` has shape (n, 2), and is NaN where unknown. `tags` is a 0/1 matrix of photos by `vocabulary`.
    `word_order[i, j]` is 1 plus the column of photo i's j-th word, and a separator skips a j. `visual` has
    shape (n, d) and is zero where `has_visual` is False; d is 0 without vectors. `authors` are codes from 0,
    for cross-validation. `owners` identify a person or a camera across collections. `times` are seconds since
    1970: NaN where unknown, and noon where they are not `exact`. `patches` are the codes of `photos.dinov2`,
    if it was used.
    """

    lonlat: np.ndarray
    tags: sparse.csr_matrix
    vocabulary: list[str]
    visual: np.ndarray
    has_visual: np.ndarray
    authors: np.ndarray
    word_order: sparse.csr_matrix
    owners: np.ndarray
    times: np.ndarray
    exact: np.ndarray
    patches: np.ndarray

    @classmethod
    def of(
        cls,
        lonlat: Any = None,
        tags: Tags | None = None,
        visual: Any = None,
        authors: Any = None,
        times: Any = None,
    ) -> "Collection":
        """Check and clean what a user gave. A vector that is None or holds NaN is missing."""
        given = {"lonlat": lonlat, "tags": tags, "visual": visual, "authors": authors, "times": times}
        sizes = {name: len(values) for name, values in given.items() if values is not None}
        if tags is None and visual is None:
            raise GeoTopoError("Photos are located by their tags, their visual vectors or both. Give one.")
        if isinstance(tags, str):
            raise GeoTopoError("tags must hold one list of words per photo, not a single text.")
        if len(set(sizes.values())) > 1:
            found = ", ".join(f"{name} has {size}" for name, size in sizes.items())
            raise GeoTopoError(f"Every input needs one row per photo, but {found}.")
        n, names = next(iter(sizes.values())), [] if authors is None else _normalised(authors)
        matrix, vocabulary, word_order = _tag_matrix([None] * n if tags is None else tags, names)
        lonlat = np.full((n, 2), np.nan) if lonlat is None else _locations(lonlat)
        photos = cls.tagged(lonlat, matrix, vocabulary)
        vectors, has_visual = _vectors(visual, n)
        photos = replace(photos, word_order=word_order, visual=vectors, has_visual=has_visual)
        if authors is not None:
            photos = replace(photos, authors=_author_codes(names), owners=owners_of(names))
        return photos if times is None else photos.timed(parse_times(times), authors is not None)

    @classmethod
    def tagged(cls, lonlat: np.ndarray, tags: sparse.csr_matrix, vocabulary: list[str]) -> "Collection":
        """Make a collection that has only locations and tags."""
        n = len(lonlat)
        unknown = np.full(n, NOBODY, np.int64), np.full(n, np.nan), np.zeros(n, bool), np.zeros((n, 0), "u1")
        return cls(lonlat, tags, vocabulary, *_vectors(None, n), np.arange(n), _no_words(n), *unknown)

    @classmethod
    def by_owner_and_time(cls, parts: Sequence["Collection"]) -> "Collection":
        """Join collections without their vectors, sorted by owner and time. A photo in two counts once."""
        vocabulary = list(dict.fromkeys(word for part in parts for word in part.vocabulary))
        tags = sparse.vstack([part.tags_in(vocabulary) for part in parts], format="csr", dtype=np.float32)
        lonlat, owners, times, exact = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("lonlat", "owners", "times", "exact")
        )
        photos = replace(cls.tagged(lonlat, tags, vocabulary), owners=owners, times=times, exact=exact)
        order = np.lexsort([photos.content_keys(), *lonlat.round(6).T, times, owners])
        # The shift makes a hash fit a float.
        keys = np.column_stack([owners >> 12, np.nan_to_num(times), lonlat.round(6), photos.content_keys()])
        duplicate_groups = np.cumsum(np.diff(keys[order], axis=0, prepend=np.nan).any(axis=1))
        source = np.repeat(np.arange(len(parts)), list(map(len, parts)))[order]
        return photos.take(order[source == source[np.searchsorted(duplicate_groups, duplicate_groups)]])

    def timed(self, times: Times, named: bool) -> "Collection":
        """Add times. Unless authors are `named`, dated photos without an owner count as one person's."""
        anonymous = (self.owners == NOBODY) & np.isfinite(times.clock) & (not named)
        owners = np.where(anonymous, ANONYMOUS, self.owners)
        return replace(self, owners=owners, times=times.to_utc(owners), exact=times.exact)

    def __len__(self) -> int:
        return len(self.lonlat)

    @property
    def content(self) -> np.ndarray:
        """A code for each photo: 0 for no content, 1 for tags, 2 for a vector, 3 for both."""
        return (np.diff(self.tags.indptr) > 0) + 2 * self.has_visual

    def take(self, rows: np.ndarray, progress: Progress = QUIET) -> "Collection":
        """Select photos by indices or a mask. Unused words and author codes are dropped."""
        tags = self.tags[rows]
        used, word_order = np.unique(tags.indices), self.word_order[rows]
        renumbered = np.zeros(len(self.vocabulary) + 1, np.int32)
        renumbered[used + 1] = np.arange(1, len(used) + 1)
        word_order.data = renumbered[word_order.data]
        return Collection(
            tags=tags[:, used],
            vocabulary=[self.vocabulary[word] for word in used],
            authors=np.unique(self.authors[rows], return_inverse=True)[1],
            word_order=word_order,
            visual=_take_rows(self.visual, rows, progress.paused()),
            **{name: getattr(self, name)[rows] for name in _ROW_ARRAYS},
        )

    def placed_rows(self, progress: Progress) -> np.ndarray:
        """Return the rows that have a location, and log how many have none."""
        rows = np.flatnonzero(np.isfinite(self.lonlat).all(axis=1))
        if left_out := len(self) - len(rows):
            progress.log(f"{left_out:,} of {len(self):,} photos have no location, and are left out.")
        return rows

    def unplaced(self) -> "Collection":
        return replace(self, lonlat=np.full_like(self.lonlat, np.nan))

    def without_tags(self) -> "Collection":
        return replace(self, tags=self.tags[:, :0], vocabulary=[], word_order=_no_words(len(self)))

    def without_visual(self) -> "Collection":
        none = np.zeros(len(self), bool)
        return replace(self, visual=self.visual[:, :0], has_visual=none, patches=self.patches[:, :0])

    def with_patches(self, patches: np.ndarray, progress: Progress) -> "Collection":
        """Add patch codes. A photo's visual vector becomes the mean of its patches' bits."""
        has_visual, visual = has_patches(patches), np.zeros((len(self), N_BITS), np.float32)
        for row in progress.each(np.flatnonzero(has_visual), 1024):
            visual[row] = patch_bits(patches[row]).mean(axis=0)
        return replace(self, visual=visual, has_visual=has_visual, patches=patches)

    def views(self) -> list["Collection"]:
        """Return the photos and, if they have both tags and vectors, a copy without each."""
        both = self.tags.nnz and self.has_visual.any()
        return [self, self.without_tags(), self.without_visual()] if both else [self]

    def sample(self, among: np.ndarray, count: int, random_state: int) -> np.ndarray:
        """Return at most `count` sorted rows of the mask `among`, spread evenly over the authors."""
        rows = np.flatnonzero(among)
        authors_photos = np.bincount(self.authors)[self.authors[rows]]
        ranks = np.random.default_rng(random_state).random(len(rows)) * authors_photos
        return np.sort(rows[np.argsort(ranks)[:count]])

    def content_keys(self) -> np.ndarray:
        """Return numbers that are equal for photos with the same tags and no vector."""
        sums = self.tags @ np.random.default_rng(0).random(self.tags.shape[1])
        return np.where(self.has_visual, -1.0 - np.arange(len(self)), sums)

    def with_enough_authors(self, progress: Progress) -> "Collection":
        """If there are too few authors to cross-validate, treat each day, or else each photo, as one."""
        count = self.authors.max() + 1
        if MIN_AUTHORS <= count < len(self):
            return self
        cause = "No authors are given" if count == len(self) else f"There are under {MIN_AUTHORS} authors"
        days = np.where(np.isnan(self.times), np.arange(len(self)) + 0.5, self.times // DAY_S)
        days = np.unique(days, return_inverse=True)[1]
        by_day = MIN_DAYS <= days.max() + 1 < len(self)
        progress.log(
            f"{cause}, so photos are held out {'day by day' if by_day else 'one by one'}. "
            "Radii and errors hold for more photos of this collection, "
            "and may be too small for other people's."
        )
        return replace(self, authors=days if by_day else np.arange(len(self)))

    def tags_in(self, vocabulary: Sequence[str]) -> sparse.csr_matrix:
        """Return the tag matrix over another vocabulary, without the words that it lacks."""
        return (self.tags @ renumbering(self.vocabulary, vocabulary)).sorted_indices()

    def folds(self, count: int, random_state: int) -> np.ndarray:
        """Return each photo's fold, as in group k-fold by author with folds of about equal size."""
        sizes = np.bincount(self.authors)
        shuffled = np.random.default_rng(random_state).permutation(len(sizes))
        # Prolific authors are assigned first, so that the others can even out the folds.
        order = shuffled[np.argsort(sizes[shuffled] < len(self) / (10 * count), kind="stable")]
        fold_of, loads = np.zeros(len(sizes), np.int64), [0] * count
        for author, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
            fold_of[author] = lightest = loads.index(min(loads))
            loads[lightest] += size
        return fold_of[self.authors]


def _take_rows(values: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
    """Return `values[rows]`, copied in blocks, since a million photos' vectors take several seconds."""
    rows = np.arange(len(values))[rows]
    taken = np.empty((len(rows), values.shape[1]), values.dtype)
    for block in progress.slices(len(rows), _ROWS_PER_COPY):
        taken[block] = values[rows[block]]
    return taken


def _split_tags(text: str) -> list[str]:
    """Split into case-folded, normalised words and `_BREAK`s, without links, addresses and handles."""
    text = without_addresses(fold(text).replace("%40", "@"))
    return _FINAL_PUNCTUATION.sub("", _SEPARATORS.sub(f" {_BREAK} ", text)).split()


def _normalised(names: Any) -> list[str]:
    """Spell each name in one way, whatever its case, accents' encoding and spacing. 7 is the same as "7"."""
    texts = Layer("", columns={"": np.array(list(names), object)}).texts("")
    spellings = {text: " ".join(fold(text).split()) for text in set(texts)}
    return [spellings[text] for text in texts]


def owners_of(names: Any) -> np.ndarray:
    """Hash each name to an integer, which is the same in every collection."""
    texts = _normalised(names)
    hashes = {text: hashlib.sha256(text.encode(errors="replace")).digest()[:7] for text in set(texts)}
    return np.array([int.from_bytes(hashes[text]) if text else NOBODY for text in texts], np.int64)


def _tag_matrix(tags: Tags, authors: Sequence[str]) -> tuple[sparse.csr_matrix, list[str], sparse.csr_matrix]:
    """Return the `tags`, `vocabulary` and `word_order` of a collection."""
    split = cache(_split_tags)  # photos are often tagged in bulk
    photos = [split(_joined(words)) for words in tags]
    for row, author in enumerate(authors):
        # People tag photos with their own user name, which would tell where they were.
        if (user := author.replace(" ", "")) in photos[row] and not user.isdigit():
            photos[row] = [word for word in photos[row] if word != user]
    vocabulary = sorted(set().union(*photos) - {_BREAK})
    column_of = {word: column for column, word in enumerate(vocabulary)} | {_BREAK: -1}
    columns = np.array([column_of[word] for words in photos for word in words], dtype=np.int32)
    rows, positions = (part[columns >= 0] for part in count_up(np.array(list(map(len, photos)), int)))
    columns, starts = columns[columns >= 0], np.searchsorted(rows, np.arange(len(photos) + 1))
    n, ones = len(photos), np.ones(len(columns), np.float32)
    word_order = sparse.csr_matrix((columns + 1, positions, starts), (n, positions.max(initial=0) + 1))
    matrix = sparse.csr_matrix((ones, columns, starts), (n, len(vocabulary)), copy=True)
    matrix.sum_duplicates()
    return matrix.sign(), vocabulary, word_order


def _no_words(n: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((n, 1), dtype=np.int32)


def _joined(words: Any) -> str:
    if isinstance(words, str):
        return words
    return _BREAK.join(map(str, words)) if isinstance(words, Iterable) else ""


def _locations(lonlat: Any) -> np.ndarray:
    try:
        lonlat = np.array(lonlat, dtype=float)
    except (TypeError, ValueError):
        raise GeoTopoError(
            "lonlat must hold two numbers for every photo, with NaN for no location."
        ) from None
    if lonlat.ndim != 2 or lonlat.shape[1] != 2:
        raise GeoTopoError(f"lonlat must have two columns, longitude and latitude, not shape {lonlat.shape}.")
    if (np.abs(lonlat) > (360, 90)).any():
        raise GeoTopoError(
            "lonlat must hold longitude, then latitude, in degrees, but some values are off the globe. "
            "Are the columns swapped, or in metres?"
        )
    return lonlat


def _vectors(visual: Any, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the vectors as float32, with zeros for the missing ones, and a mask of those present."""
    if visual is None:
        return np.zeros((n, 0), np.float32), np.zeros(n, bool)
    if isinstance(visual, list | tuple):
        blank = np.full(next((np.size(row) for row in visual if row is not None), 0), np.nan)
        visual = [blank if row is None else row for row in visual]
    try:
        vectors = np.asarray(visual, dtype=np.float32)
    except (TypeError, ValueError):
        raise GeoTopoError("visual must hold the same count of numbers for every photo.") from None
    if vectors.ndim != 2:
        raise GeoTopoError(f"visual must have one row of numbers per photo, not shape {vectors.shape}.")
    present = np.asarray(np.isfinite(vectors).all(axis=1) & vectors.any(axis=1))
    if not present.any():
        return _vectors(None, n)
    return vectors if present.all() else np.where(present[:, None], vectors, np.float32(0)), present


def _author_codes(names: Sequence[str]) -> np.ndarray:
    """Number the authors from 0. Each photo without one gets a code of its own."""
    code_of: dict[Any, int] = {}
    codes = [code_of.setdefault(name or row, len(code_of)) for row, name in enumerate(names)]
    return np.array(codes, np.int64)
