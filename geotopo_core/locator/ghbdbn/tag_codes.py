"""Turn tags into the network's text input: word vectors, a dictionary, sparse codes and max pooling."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.linalg import norm

from ...defaults import ghbdbn as defaults
from ...errors import GeoTopoError
from ...geodesy import sphere
from ...io.word_vectors import read_word_vectors
from ...progress import Progress
from ...utils.arrays import unit_rows
from ..collection import Collection
from ..regions.tags import authors_per_place, usable_words
from .sphere_mixture import mixture_components

_WORDS_PER_STEP = 2000


@dataclass(frozen=True, eq=False)
class TagCodes:
    """Each word's sparse code over the atoms of the geographical dictionary."""

    vocabulary: list[str]
    codes: sparse.csr_matrix

    def pooled(self, tags: sparse.csr_matrix) -> np.ndarray:
        """Return each photo's largest code on each atom, at unit length. `tags` is over `vocabulary`."""
        pooled = np.zeros((tags.shape[0], self.codes.shape[1]), np.float32)
        _max_pool(tags.indptr, tags.indices, self.codes.indptr, self.codes.indices, self.codes.data, pooled)
        return pooled


def learn_tag_codes(
    photos: Collection,
    n_atoms: int,
    word_vectors: str | None,
    rng: np.random.Generator,
    progress: Progress,
) -> TagCodes:
    """Fit the codes of the usable words, of which there may be none."""
    words = usable_words(photos, defaults.MAX_TAG_SHARE)
    if not len(words):
        return TagCodes([], sparse.csr_matrix((0, 0), dtype=np.float32))
    places = mixture_components(sphere.to_vectors(photos.lonlat), n_atoms, rng, progress.paused())
    uses = authors_per_place(photos.tags[:, words], photos.authors, places)
    progress.check()
    vocabulary = [photos.vocabulary[word] for word in words]
    if word_vectors is None:
        vectors = _learned_vectors(uses, progress)
    else:
        vectors = _vectors_from_file(word_vectors, vocabulary, progress.paused())
    progress.check()
    atoms = unit_rows(_unit_sparse_rows(uses).T @ vectors)
    codes = sparse_codes(vectors, atoms[atoms.any(axis=1)], defaults.CODE_PENALTY, progress)
    coded = np.flatnonzero(np.diff(codes.indptr))
    progress.log(f"{len(coded):,} of {len(photos.vocabulary):,} different tags have a code.")
    return TagCodes([vocabulary[word] for word in coded], codes[coded])


def sparse_codes(
    vectors: np.ndarray, atoms: np.ndarray, penalty: float, progress: Progress
) -> sparse.csr_matrix:
    """Return the non-negative lasso code of each vector, over atoms of unit length."""
    gram, parts = atoms @ atoms.T, []
    for rows in progress.slices(len(vectors), _WORDS_PER_STEP):
        block = vectors[rows]
        slopes = block @ atoms.T - np.float32(penalty) * np.linalg.norm(block, axis=1, keepdims=True)
        parts.append(sparse.csr_matrix(_lasso(slopes, gram)))
    return sparse.vstack(parts, format="csr")


def _learned_vectors(uses: sparse.csr_matrix, progress: Progress) -> np.ndarray:
    """Return word vectors from each word's use over places. Local, much used words get long ones."""
    totals = np.asarray(uses.sum(axis=1), np.float32)
    profiles = sparse.csr_matrix(uses.multiply(1 / (totals + np.float32(defaults.TAG_PSEUDO_AUTHORS))))
    lengths = np.sqrt(np.asarray(profiles.power(2).sum(axis=1))) ** defaults.CONCENTRATION_POWER
    profiles = _unit_sparse_rows(profiles)
    if uses.shape[1] <= defaults.WORD_VECTOR_SIZE:
        return profiles.toarray() * lengths
    directions = np.linalg.eigh((profiles.T @ profiles).toarray())[1][:, -defaults.WORD_VECTOR_SIZE :]
    blocks = progress.paused().slices(len(lengths), _WORDS_PER_STEP)
    return np.vstack([unit_rows(profiles[rows] @ directions) * lengths[rows] for rows in blocks])


def _vectors_from_file(path: str, vocabulary: list[str], progress: Progress) -> np.ndarray:
    found = read_word_vectors(path, vocabulary, progress=progress)
    if len(found) < 2:
        raise GeoTopoError(
            f"The word vectors in '{path}' cover {len(found)} of the {len(vocabulary):,} tags. "
            "Choose vectors in the tags' language, or leave them out to learn them from the photos."
        )
    # All word vectors share a direction that would make every atom alike.
    mean = np.mean(list(found.values()), axis=0)
    return unit_rows(np.array([found.get(word, mean) - mean for word in vocabulary], dtype=np.float32))


def _unit_sparse_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    return sparse.diags(1 / np.maximum(norm(matrix, axis=1), np.float32(1e-12))) @ matrix


@njit(cache=True, nogil=True, fastmath=True)
def _lasso(slopes: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """Greedy coordinate descent. `slopes` is minus the gradient at zero, and is overwritten."""
    codes = np.zeros(slopes.shape, np.float32)
    for word in range(len(slopes)):
        slope, code, first = slopes[word], codes[word], np.float32(0)
        for _ in range(200):
            best, step = 0, np.float32(0)
            for atom in range(len(code)):
                change = max(slope[atom], -code[atom])
                if abs(change) > abs(step):
                    best, step = atom, change
            first = max(first, step)
            if abs(step) <= 0.003 * first:
                break
            code[best] += step
            for atom in range(len(code)):
                slope[atom] -= step * gram[best, atom]
    return codes


@njit(cache=True, nogil=True, fastmath=True)
def _max_pool(
    tag_starts: np.ndarray,
    tags: np.ndarray,
    code_starts: np.ndarray,
    atoms: np.ndarray,
    values: np.ndarray,
    pooled: np.ndarray,
) -> None:
    for photo in range(len(pooled)):
        row, square = pooled[photo], np.float32(1e-20)
        for tag in tags[tag_starts[photo] : tag_starts[photo + 1]]:
            for entry in range(code_starts[tag], code_starts[tag + 1]):
                row[atoms[entry]] = max(row[atoms[entry]], values[entry])
        for atom in range(len(row)):
            square += row[atom] * row[atom]
        scale = np.float32(1) / np.sqrt(square)
        for atom in range(len(row)):
            row[atom] *= scale
