"""One Markov chain of the collapsed Gibbs sampler: its counts, and the order of its draws.

Streets are divided into B blocks and words into B slices, so the tokens fall into B x B cells. At step t of a
sweep, block b samples its cell of slice (b + t) mod B. Cells of one step share no street and no word, so they
can run on different threads. B depends on the data alone and each block has its own random stream, so the
number of threads does not change the result.

A block is cut into tiles of streets, small enough for the processor's cache. A batch is one modality's tokens
in one tile and one slice. While a batch is sampled the other modalities' counts are constant, so their part
of the paper's eq. 2 is summed once for each street, and the rest is ordinary LDA.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise, product
from threading import Lock

import numpy as np
from scipy import sparse

from ...progress import QUIET, Progress
from ...utils.arrays import row_sums
from .kernels import MAX_DRAWN_TOGETHER, lay_out_tokens, mix_counts, new_scratch, sample_cell
from .simd import padded_zeros

MAX_BLOCKS = 8
# Tokens that are drawn together do not see each other's new types. They are at most one in this many of their
# modality, so a smaller corpus is sampled exactly.
MIN_RUN = 200
# A smaller cell is finished before another thread has woken.
MIN_CELL_TOKENS = 30_000
# A street's term is computed once for each slice, which should serve at least this many draws.
MIN_TOKENS_PER_VISIT = 16
# The street terms of one tile, in bytes: a part of the second-level cache.
TILE_BYTES = 200_000
# Replaces a modality's weight of 0, by which the other modalities' weights are divided.
_LEAST_FACTOR = 1e-12
_STREETS_PER_CHUNK = 4096


def modality_weights(lengths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the paper's lambda, streets x modalities, normalised over the modalities that a street has."""
    present = (lengths > 0) * weights
    total = present.sum(axis=1, keepdims=True)
    return present / np.where(total > 0, total, 1)


def street_lengths(matrices: Sequence[sparse.csr_array]) -> np.ndarray:
    """Return the number of tokens, streets x modalities."""
    return np.column_stack([row_sums(matrix) for matrix in matrices]).astype(np.int64)


def _n_blocks(n_tokens: int, n_rows: int) -> int:
    blocks = 1
    while blocks < MAX_BLOCKS and n_tokens >= MIN_CELL_TOKENS * (2 * blocks) ** 2:
        if blocks > 1 and n_tokens < MIN_TOKENS_PER_VISIT * n_rows * 2 * blocks:
            break
        blocks *= 2
    return blocks


def _partition(sizes: np.ndarray, n_parts: int) -> np.ndarray:
    """Cut a row of items into runs of nearly equal total size, and return each item's run."""
    return (2 * np.cumsum(sizes) - sizes) * n_parts // (2 * sizes.sum() + 1)


def _count_type(largest: int) -> type:
    """Counts of two bytes halve the memory that a sweep reads."""
    return np.uint16 if largest <= np.iinfo(np.uint16).max else np.int32


class Threads(ThreadPoolExecutor):
    """A pool that the calling thread works in too, so that a single thread or block starts no other."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._count = count

    def run_steps(
        self, task: Callable[[int, int], object], n_blocks: int, check: Callable[[], object]
    ) -> None:
        """Call `task(step, block)` for `n_blocks` steps of each block, and `check` on this thread.

        There is no barrier. Cells start in order, each as soon as its block and its slice of words are free.
        """
        cells, in_order = product(range(n_blocks), repeat=2), Lock()
        blocks, slices = ([Lock() for _ in range(n_blocks)] for _ in range(2))

        def work(check: Callable[[], object]) -> None:
            try:
                while True:
                    with ExitStack() as held:
                        with in_order:
                            if not (cell := next(cells, None)):
                                return
                            step, block = cell
                            held.enter_context(blocks[block])
                            held.enter_context(slices[(block + step) % n_blocks])
                        check()
                        task(step, block)
            finally:
                list(cells)  # after an error or a cancel, this stops the other threads too

        futures = [self.submit(work, lambda: None) for _ in range(min(self._count, n_blocks) - 1)]
        work(check)
        for future in futures:
            if not future.cancel():
                future.result()


class Chain:
    """The sampler's state for `matrices` of streets x words, with int32 counts and indices.

    For 3D-LDA, `partners` (words x further vocabularies, of `partner_sizes` words) ties to each word of the
    one modality a word of each further vocabulary, which takes the same type.

    Attributes
    ----------
    street_counts : (n_rows, padded types), with a row for each street and modality that has a token.
    row_of : (n_streets, n_modalities), the row of `street_counts`, or -1.
    word_counts : (n_words, padded types), for all vocabularies, which begin at `vocabulary_bounds`.
    totals : (n_modalities, padded types).
    rows, words, types : for each token, the offsets of its rows in its batch's streets and in
        `word_counts`, and its type.
    """

    def __init__(
        self,
        matrices: Sequence[sparse.csr_array],
        weights: np.ndarray,
        n_types: int,
        alpha: float,
        beta: float,
        seed: int | None,
        progress: Progress = QUIET,
        *,
        partners: np.ndarray | None = None,
        partner_sizes: Sequence[int] = (),
    ) -> None:
        self.n_types, self.alpha, self.beta = n_types, alpha, beta
        self.lengths = street_lengths(matrices)
        n_tokens, n_rows = int(self.lengths.sum()), int(np.count_nonzero(self.lengths))
        # Partners are shared by the words of every slice, so they allow only one block.
        self.n_blocks = 1 if partners is not None else _n_blocks(n_tokens, n_rows)
        self.street_counts = padded_zeros(n_rows, n_types, _count_type(self.lengths.max()))
        self.totals = padded_zeros(len(matrices), n_types, np.int32)
        self.rows, self.words = np.empty((2, n_tokens), np.uint32)
        random = np.random.default_rng(seed)
        self.types = random.integers(n_types, size=n_tokens, dtype=np.uint8)
        # A page of states for each block, since threads that write near each other slow each other down.
        self._streams = random.integers(2**64, size=(self.n_blocks, 1024), dtype=np.uint64)

        frequencies = [np.ones(matrix.shape[0], np.int64) @ matrix for matrix in matrices]
        sizes = np.array([*map(len, frequencies), *partner_sizes])
        self.vocabulary_bounds = np.append(0, np.cumsum(sizes))
        largest = n_tokens if partner_sizes else np.concatenate(frequencies).max()
        self.word_counts = padded_zeros(sizes.sum(), n_types, _count_type(largest))
        self._smoothing = padded_zeros(len(sizes), n_types, np.float32)
        self._smoothing[:] = np.inf  # gives the padding no weight
        self._smoothing[:, :n_types] = beta * sizes[:, None]

        tile_size = TILE_BYTES // (4 * self.totals.shape[1])
        self.row_of = np.full(self.lengths.shape, -1, np.int32)
        word_slices = [_partition(each, self.n_blocks) for each in frequencies]
        self._cells = list(self._lay_out(matrices, word_slices, tile_size, progress))
        self._scratch = [new_scratch(tile_size, n_types) for _ in range(self.n_blocks)]
        self._set_factors(modality_weights(self.lengths, weights))

        self._partners = None
        if partners is not None:
            self._partners = (partners + self.vocabulary_bounds[1:-1]).astype(np.uint32, order="C")
            for member in self._partners.T:
                np.add.at(self.word_counts, member, self.word_counts[: len(member)].copy())

    def _lay_out(
        self,
        matrices: Sequence[sparse.csr_array],
        slices: list[np.ndarray],
        tile_size: int,
        progress: Progress,
    ) -> Iterator[np.ndarray]:
        """Number the rows and lay out the tokens. Yield each block's batches, a table for each slice."""
        # So few are drawn together that their rows fit the first-level cache.
        most = MAX_DRAWN_TOGETHER // (1 if self.n_types <= 32 else 2)
        widths = np.minimum(most, 1 + self.lengths.sum(axis=0) // (MIN_RUN * self.n_blocks**2))
        blocks, first_row, first_token = _partition(self.lengths.sum(axis=1), self.n_blocks), 0, 0
        for first, stop in pairwise(np.searchsorted(blocks, range(self.n_blocks + 1))):
            progress.check()
            parts = list(product(range(first, stop, tile_size), enumerate(matrices)))
            batches = np.empty((self.n_blocks, len(parts), 6), np.int64)
            for index, (start, (modality, matrix)) in enumerate(parts):
                streets = start + np.flatnonzero(self.lengths[start:stop][:tile_size, modality])
                self.row_of[streets, modality] = first_row + np.arange(len(streets))
                own = batches[:, index]
                own[:, :3] = modality, first_row, first_row + len(streets)
                lay_out_tokens(
                    matrix.indptr, matrix.indices, matrix.data, streets, self.vocabulary_bounds[modality],
                    slices[modality], first_token, widths[modality], MIN_RUN, own, self.rows, self.words,
                    self.types, self.street_counts, self.word_counts, self.totals,
                )  # fmt: skip
                first_row, first_token = first_row + len(streets), own[-1, 4]
            yield batches

    def _set_factors(self, weights: np.ndarray) -> None:
        """Compute what one token of each modality adds to a street's term in eq. 2, and to its shares."""
        in_row_order = np.argsort(self.row_of, axis=None)[-len(self.street_counts) :]
        streets, modalities = np.unravel_index(in_row_order, self.row_of.shape)
        smoothed_lengths = self.lengths + self.n_types * self.alpha
        self._share_factors = (weights / smoothed_lengths).astype(np.float32)
        # Eq. 2 does not cover a street whose modalities all weigh 0. Each is then sampled by itself.
        own = np.where(weights.any(axis=1)[streets], weights[streets, modalities], 1)
        own = np.maximum(own / (smoothed_lengths[streets, modalities] - 1), _LEAST_FACTOR)
        # A row's term is divided by its own factor, so that a draw changes it by exactly 1.
        self._log_units = float(self.lengths[streets, modalities] @ np.log(own))
        self._sources = self.row_of[streets]
        self._factors = (self._share_factors[streets] / own[:, None]).astype(np.float32)
        self._factors[np.arange(len(streets)), modalities] = 1

    def sweep(self, threads: Threads, measure: bool = False, check: Callable[[], object] = int) -> float:
        """Draw every token's type once. `check` is called often, and may raise to cancel.

        If `measure`, return the mean log probability of a token's word given all other tokens.
        """
        # Blocks see each other's changes to the totals only after the sweep.
        totals = [padded_zeros(len(self.totals), self.n_types, np.int32) for _ in range(self.n_blocks)]
        for each in totals:
            each[:] = self.totals
        log_probabilities, alpha, beta = (
            np.zeros(self.n_blocks),
            np.float32(self.alpha),
            np.float32(self.beta),
        )

        def sample(step: int, block: int) -> None:
            log_probabilities[block] += sample_cell(
                self._cells[block][(block + step) % self.n_blocks], self.rows, self.words, self.types,
                self.street_counts, self._sources, self._factors, self.word_counts, self._partners,
                totals[block], self._smoothing, alpha, beta, self.n_types, self._streams[block],
                self._scratch[block], measure,
            )  # fmt: skip

        threads.run_steps(sample, self.n_blocks, check)
        self.totals += sum(each - self.totals for each in totals)
        return (log_probabilities.sum() + self._log_units) / len(self.types)

    def add_shares(self, out: np.ndarray, check: Callable[[], object] = int) -> None:
        """Add the paper's theta to `out`, streets x types. Streets without a word get nothing."""
        mixed, alpha = padded_zeros(_STREETS_PER_CHUNK, self.n_types, np.float32), np.float32(self.alpha)
        for first in range(0, len(out), _STREETS_PER_CHUNK):
            check()
            chunk = slice(first, first + _STREETS_PER_CHUNK)
            mix_counts(self.street_counts, self.row_of[chunk], self._share_factors[chunk], alpha, mixed)
            out[chunk] += mixed[: len(out[chunk]), : self.n_types]
