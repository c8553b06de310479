"""Weighted multi-modal LDA (Zhang, Siriaraya, Kawai and Jatowt, 2020)."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ...defaults import streets as defaults
from ...errors import GeoTopoError
from ...progress import QUIET, Progress
from ...utils.arrays import top_indices
from ...utils.options import check_number, check_whole
from ...utils.parallel import thread_count
from .inference import infer_shares
from .sampler import Chain, Threads, street_lengths

Counts = Mapping[str, "ArrayLike | sparse.sparray | sparse.spmatrix"]  # scipy 1.10 has no sparray
Matrices = dict[str, sparse.csr_array]
Corpus = tuple[list[sparse.csr_array], np.ndarray]

# The sampler counts tokens in int32, and holds a street's counts plus alpha in float32.
MAX_TOKENS = 2**31 - 1
MAX_STREET_TOKENS = 15_000_000
MIN_PRIOR, MAX_PRIOR = 1e-6, 1e6
TRACE_POINTS = 50
AVERAGED_SWEEPS = 10


class WMLDA:
    """Latent street types from several modalities of word counts, by collapsed Gibbs sampling.

    Parameters
    ----------
    n_types : the number of types, K.
    alpha, beta : the Dirichlet priors of a street's types and of a type's words.
    weights : modality name to weight, lambda; 1 for a modality that is not named. They are normalised
        over the modalities that each street has.
    n_iter : the number of sweeps.
    n_jobs : threads; None or -1 for every core. The result does not depend on it.
    random_state : the seed, or None for a fresh one.

    Attributes
    ----------
    shares_ : theta, streets x types. A street without words has equal shares.
    word_shares_ : phi, types x words, for each modality.
    trace_ : rows of (sweep, mean log probability of a token given all others).

    Examples
    --------
    >>> text = [[5, 4, 0, 0], [6, 3, 0, 0], [0, 0, 4, 5], [0, 0, 7, 3]]  # streets x words
    >>> venues = [[2, 0], [1, 0], [0, 3], [0, 1]]
    >>> lda = gt.WMLDA(n_types=2, weights={"venues": 2}).fit({"text": text, "venues": venues})
    >>> types = lda.shares_.argmax(axis=1).tolist()
    >>> types[0] == types[1] != types[2] == types[3]
    True
    >>> int(lda.transform({"text": [[3, 1, 0, 0]]}).argmax()) == types[0]
    True
    """

    shares_: np.ndarray
    word_shares_: dict[str, np.ndarray]
    trace_: np.ndarray

    def __init__(
        self,
        n_types: int = defaults.N_TYPES,
        alpha: float = defaults.ALPHA,
        beta: float = defaults.BETA,
        weights: Mapping[str, float] | None = None,
        n_iter: int = defaults.N_ITER,
        n_jobs: int | None = None,
        random_state: int | None = defaults.SEED,
    ) -> None:
        self.n_types = n_types
        self.alpha = alpha
        self.beta = beta
        self.weights = weights
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, counts: Counts, progress: Progress = QUIET) -> Self:
        """Learn the types from `counts`: modality name to a matrix of streets x words."""
        self._check_settings()
        matrices = _check_counts(counts)
        if not any(matrix.nnz for matrix in matrices.values()):
            raise GeoTopoError(
                "No street has a word in any modality, so there is nothing to learn types from."
            )
        if street_lengths(list(matrices.values())).sum(axis=1).max() > MAX_STREET_TOKENS:
            raise GeoTopoError(f"A street has over {MAX_STREET_TOKENS:,} words. Use a sample of the items.")
        shares, word_shares = self._run(self._make_chain(matrices, progress.paused()), progress)
        bounds = np.cumsum([matrix.shape[1] for matrix in matrices.values()])
        parts = map(np.ascontiguousarray, np.hsplit(word_shares, bounds[:-1]))
        self.shares_, self.word_shares_ = shares, dict(zip(matrices, parts, strict=True))
        progress(1)
        return self

    def transform(self, counts: Counts, progress: Progress = QUIET) -> np.ndarray:
        """Return the type shares of other streets, counted in the fitted vocabularies or some of them."""
        self._check_settings()
        given = _check_counts(counts)
        sizes = {name: shares.shape[1] for name, shares in self._fitted().items()}
        for name, matrix in given.items():
            if name not in sizes:
                raise GeoTopoError(f"The model has no modality {name!r}; it has {_quoted(sizes)}.")
            if matrix.shape[1] != sizes[name]:
                raise GeoTopoError(
                    f"Modality {name!r} has {matrix.shape[1]:,} words, but the model was fitted on "
                    f"{sizes[name]:,}. Count the words in the model's vocabulary."
                )
        n_streets = next(iter(given.values())).shape[0]
        matrices = {
            name: given.get(name, sparse.csr_array((n_streets, size), dtype=np.int32))
            for name, size in sizes.items()
        }
        word_shares = np.hstack(list(self.word_shares_.values()))
        shares = infer_shares(*self._corpus(matrices), word_shares, self.alpha, self.n_jobs, progress)
        progress(1)
        return _normalised(shares.astype(np.float64))

    @property
    def entropy_(self) -> np.ndarray:
        """The entropy of each street's shares, in nats."""
        return -(self.shares_ * np.log(self.shares_)).sum(axis=1)

    def top_words(self, modality: str, n: int = defaults.TOP_WORDS) -> np.ndarray:
        """Return the columns of each type's `n` most probable words in a modality, best first."""
        return top_indices(self._fitted()[modality], n)

    def _corpus(self, matrices: Matrices) -> Corpus:
        """Return the counts whose tokens take types, and their weights. The baselines differ in these."""
        given = {} if self.weights is None else self.weights
        if not isinstance(given, Mapping):
            raise GeoTopoError(f"weights must map modality names to numbers, not be {given!r}.")
        for name, weight in given.items():
            if name not in matrices:
                raise GeoTopoError(f"weights names {name!r}, but the modalities are {_quoted(matrices)}.")
            check_number(f"The weight of {name!r}", weight)
        weights = np.array([given.get(name, 1) for name in matrices], np.float64)
        if not weights.any():
            raise GeoTopoError("Every modality has a weight of 0. Give at least one a positive weight.")
        return list(matrices.values()), weights / weights.max()

    def _make_chain(self, matrices: Matrices, progress: Progress, **options: Any) -> Chain:
        settings = int(self.n_types), float(self.alpha), float(self.beta), self.random_state
        counts, weights = self._corpus(matrices)
        return Chain(counts, weights, *settings, progress, **options)

    def _run(self, chain: Chain, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Run the sweeps. Return theta, and phi of all vocabularies side by side, averaged over late ones."""
        spacing = max(1, self.n_iter // (10 * AVERAGED_SWEEPS))
        averaged = range(self.n_iter, self.n_iter * 9 // 10, -spacing)[:AVERAGED_SWEEPS]
        traced = {1, *range(self.n_iter, 0, -math.ceil(self.n_iter / TRACE_POINTS))}
        shares, trace = np.zeros((len(chain.lengths), self.n_types)), []
        word_counts = np.zeros((self.n_types, len(chain.word_counts)))
        with Threads(thread_count(self.n_jobs)) as threads:
            for sweep in progress.each(range(1, self.n_iter + 1)):
                likelihood = chain.sweep(threads, sweep in traced, progress.check)
                if sweep in traced:
                    trace.append((sweep, likelihood))
                if sweep in averaged:
                    chain.add_shares(shares, progress.check)
                    word_counts += chain.word_counts[:, : self.n_types].T
        self.trace_ = np.array(trace)
        vocabularies = np.hsplit(word_counts / len(averaged) + self.beta, chain.vocabulary_bounds[1:-1])
        return _normalised(shares), np.hstack(list(map(_normalised, vocabularies)))

    def _fitted(self) -> dict[str, np.ndarray]:
        if not hasattr(self, "word_shares_"):
            raise GeoTopoError("The model is not fitted yet. Call fit first.")
        return self.word_shares_

    def _check_settings(self) -> None:
        check_whole("n_types", self.n_types, 1, defaults.MAX_TYPES)
        check_whole("n_iter", self.n_iter, 1)
        check_number("alpha", self.alpha, MIN_PRIOR, MAX_PRIOR)
        check_number("beta", self.beta, MIN_PRIOR, MAX_PRIOR)
        if self.n_jobs not in (None, -1):
            check_whole("n_jobs", self.n_jobs, 1)
        if self.random_state is not None:
            check_whole("random_state", self.random_state)


def _quoted(names: Mapping[str, object]) -> str:
    return ", ".join(map(repr, names))


def _normalised(rows: np.ndarray) -> np.ndarray:
    """Scale each row to a sum of 1, in place. A row of zeros becomes uniform."""
    rows[~rows.any(axis=1)] = 1
    rows /= rows.sum(axis=1, keepdims=True)
    return rows


def _check_counts(counts: Counts) -> Matrices:
    if not isinstance(counts, Mapping) or not counts:
        raise GeoTopoError('Give the counts by modality, as in {"text": matrix}, with at least one modality.')
    matrices = {name: _count_matrix(name, matrix) for name, matrix in counts.items()}
    if len({matrix.shape[0] for matrix in matrices.values()}) > 1:
        rows = ", ".join(f"{name!r} has {matrix.shape[0]:,}" for name, matrix in matrices.items())
        raise GeoTopoError(f"Every modality needs one row for each street, but {rows}.")
    if sum(matrix.data.sum(dtype=np.int64) for matrix in matrices.values()) > MAX_TOKENS:
        raise GeoTopoError(f"The streets have over {MAX_TOKENS:,} words in all. Use a sample of the items.")
    return matrices


def _count_matrix(name: str, given: Any) -> sparse.csr_array:
    """Convert to CSR with sorted int32 indices and positive int32 counts, without changing `given`."""
    try:
        if np.ndim(given) != 2:
            raise ValueError("not two-dimensional")
        matrix = sparse.csr_array(given if sparse.issparse(given) else np.asarray(given, np.float64))
    except (TypeError, ValueError) as error:
        raise GeoTopoError(f"Modality {name!r} must be a matrix of numbers, streets x words.") from error
    if matrix.shape[1] > defaults.MAX_VOCABULARY:
        raise GeoTopoError(
            f"Modality {name!r} has {matrix.shape[1]:,} different words; the limit is "
            f"{defaults.MAX_VOCABULARY:,}. Drop the rarest."
        )
    with np.errstate(invalid="ignore"):
        whole = matrix.data.astype(np.int32, copy=False)
    if (whole != matrix.data).any() or (whole < 0).any():
        raise GeoTopoError(
            f"Modality {name!r} must hold counts, whole numbers from 0 to {MAX_TOKENS:,}. "
            "Give raw counts rather than weights such as TF-IDF."
        )
    index = (matrix.indices.astype(np.int32, copy=False), matrix.indptr.astype(np.int32, copy=False))
    matrix = sparse.csr_array((whole, *index), shape=matrix.shape)
    if not (matrix.has_canonical_format and whole.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix
