"""One Markov chain of the collapsed Gibbs sampler: its state, and the order of its draws.

A street has a row of terms, count + alpha, in each of its modalities. A sweep takes the modalities in
turn. While one is sampled the others stand still, so their part of eq. 2 is added to its rows
beforehand, and the pass is one of ordinary LDA. Afterwards its rows are counted afresh.

For threads, a modality's streets are dealt into B blocks and its words into B slices, which makes
B x B cells of tokens. In its turn t, block b samples its cell of slice (b + t) mod B, so cells that
run together share no street and no word. Blocks see each other's changes to the types' totals only
after the pass.
B depends on the data alone and each block has its own random stream, so the number of threads
changes nothing but the time.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from ...progress import QUIET, Progress
from ...utils.arrays import row_sums
from .kernels import add_rows, count_streets, deal, lay_out_block, new_scratch, sample_cell
from .simd import padded_zeros
from .threads import Threads

MAX_BLOCKS = 8
# Tokens in flight do not see each other. They are at most one in this many of a cell, so two are of one
# street only if it is at least this long, and a corpus below this size is sampled exactly.
MIN_RUN = 200
# A smaller cell is done before a thread has woken.
MIN_CELL_TOKENS = 30_000
# A street's counts come from memory once a turn, which should pay for a few draws.
MIN_TOKENS_PER_VISIT = 4
# Stands in for a modality's weight of 0, since the others' terms are measured in its own.
_LEAST_FACTOR = 1e-12
_STREETS_PER_CHUNK = 4096


def modality_weights(lengths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The paper's lambda for each street and modality, normalised over those the street has."""
    present = (lengths > 0) * weights
    total = present.sum(axis=1, keepdims=True)
    return present / np.where(total > 0, total, 1)


def street_lengths(matrices: Sequence[sparse.csr_array]) -> np.ndarray:
    """The number of tokens of each street in each modality."""
    return np.column_stack([row_sums(matrix) for matrix in matrices]).astype(np.int64)


def _n_blocks(n_tokens: int, n_streets: int) -> int:
    blocks = 1
    while blocks < MAX_BLOCKS and n_tokens >= MIN_CELL_TOKENS * (2 * blocks) ** 2:
        if blocks > 1 and n_tokens < MIN_TOKENS_PER_VISIT * n_streets * 2 * blocks:
            break
        blocks *= 2
    return blocks


def _split(sizes: np.ndarray, n_parts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Parts of nearly equal weight: each item's part, the items part by part, and the parts' bounds."""
    largest_first = np.argsort(-sizes, kind="stable")
    parts = np.empty(len(sizes), np.uint8)
    parts[largest_first] = deal(sizes[largest_first], n_parts)
    order = np.argsort(parts, kind="stable")
    return parts, order, np.searchsorted(parts[order], np.arange(n_parts + 1))


class Tokens:
    """One modality's tokens, cell by cell, with their types and the counts of those.

    `streets` lists the street of each row of `terms`, and `word_rows` gives each word's row
    in `word_counts`. `partners` (words x members) ties to each word one word of each further
    vocabulary, of `partner_sizes` words, which takes the same type; those rows follow the words' own.
    """

    def __init__(
        self,
        matrix: sparse.csr_array,
        lengths: np.ndarray,
        terms: np.ndarray,
        n_types: int,
        alpha: float,
        random: np.random.Generator,
        progress: Progress,
        partners: np.ndarray | None,
        partner_sizes: Sequence[int],
    ) -> None:
        present = np.flatnonzero(lengths)
        n_tokens, n_words = int(lengths.sum()), matrix.shape[1]
        # Partners are shared by words of every slice.
        self.n_blocks = 1 if partners is not None else _n_blocks(n_tokens, len(present))
        # Few enough that their rows fit the first-level cache.
        most = 64 if n_types <= 32 else 32
        self.in_flight = min(most, 1 + n_tokens // (MIN_RUN * self.n_blocks**2))
        _, order, self.block_bounds = _split(lengths[present], self.n_blocks)
        self.streets = present[order]
        frequencies = np.ones(matrix.shape[0], np.int32) @ matrix
        word_slices, word_order, _ = _split(frequencies.astype(np.int64), self.n_blocks)
        self.word_rows = np.argsort(word_order)

        self.rows = np.empty(n_tokens, np.uint32)
        self.words = np.empty(n_tokens, np.uint32)
        self.types = np.empty(n_tokens, np.uint8)
        self.cell_starts = np.zeros(self.n_blocks**2 + 1, np.int64)
        self.terms, self.alpha = terms, alpha
        self.vocabulary_bounds = np.cumsum([0, n_words, *partner_sizes])
        self.word_counts = padded_zeros(self.vocabulary_bounds[-1], n_types, np.int32)
        for block, (first, stop) in enumerate(pairwise(self.block_bounds)):
            progress(0)
            own = matrix[self.streets[first:stop]]
            sizes = np.bincount(word_slices, np.ones(stop - first, np.int32) @ own, self.n_blocks)
            starts = self.cell_starts[block * self.n_blocks : (block + 1) * self.n_blocks + 1]
            starts[1:] = starts[0] + np.cumsum(sizes)
            self.types[starts[0] : starts[-1]] = random.integers(
                n_types, size=starts[-1] - starts[0], dtype=np.uint8
            )
            lay_out_block(
                first, own.indptr, own.indices, own.data, self.word_rows, word_slices, starts, self.in_flight,
                self.rows, self.words, self.types, self.word_counts,
            )  # fmt: skip
            self.recount(block)
        self.totals = self.word_counts.sum(axis=0, dtype=np.int32)
        self.streams = random.integers(2**64, size=(self.n_blocks, 1), dtype=np.uint64)
        self.partners = None
        if partners is not None:
            self.partners = (partners[word_order] + self.vocabulary_bounds[1:-1]).astype(np.uint32, order="C")
            for member in self.partners.T:
                np.add.at(self.word_counts, member, self.word_counts[:n_words].copy())

    def recount(self, block: int) -> None:
        """Make the terms of a block's streets their counts + alpha."""
        self.terms[self.block_bounds[block] : self.block_bounds[block + 1]] = self.alpha
        span = slice(self.cell_starts[block * self.n_blocks], self.cell_starts[(block + 1) * self.n_blocks])
        count_streets(self.rows[span], self.types[span], self.terms)

    def vocabulary_counts(self) -> list[np.ndarray]:
        """Words x padded types, in the input's order: the words' own, then each partner vocabulary's."""
        own, *others = np.split(self.word_counts, self.vocabulary_bounds[1:-1])
        return [own[self.word_rows], *others]


class _Pass:
    """The sampling of one modality, given the other modalities' rows of each of its streets."""

    def __init__(self, chain: "Chain", modality: int) -> None:
        tokens = self.tokens = chain.modalities[modality]
        n_types = chain.n_types
        lengths = chain.lengths[tokens.streets, modality]
        weights = chain.weights[tokens.streets]
        # Eq. 2 is silent on a street whose modalities all have no weight. Each then goes by itself.
        own = np.where(weights.any(axis=1), weights[:, modality], 1) / (lengths - 1 + n_types * chain.alpha)
        own = np.maximum(own, _LEAST_FACTOR)
        # Terms are in units of one token of this modality, so that a draw changes them by 1.
        self.log_units = float((lengths * np.log(own)).sum())
        self.sources = chain.rows[tokens.streets]
        self.factors = (chain.factors[tokens.streets] / own[:, None]).astype(np.float32)
        self.factors[:, modality] = 0
        self.mixed = bool(self.factors.any())
        sizes = np.diff(tokens.vocabulary_bounds)
        self.smoothing = padded_zeros(len(sizes), n_types, np.float32)
        self.smoothing[:] = np.inf  # gives the padding no weight
        self.smoothing[:, :n_types] = chain.beta * sizes[:, None]
        self.priors = np.float32(chain.alpha), np.float32(chain.beta)
        self.totals = [padded_zeros(1, n_types, np.int32) for _ in range(tokens.n_blocks)]
        self.scratch = [new_scratch(tokens.in_flight, n_types) for _ in self.totals]

    def run(self, chain: "Chain", threads: Threads, measure: bool, heartbeat: Callable[[], object]) -> float:
        tokens = self.tokens
        self.log_probabilities = [0.0] * tokens.n_blocks
        for totals in self.totals:
            totals[0] = tokens.totals
        threads.rotate(partial(self._sample, chain, measure), tokens.n_blocks, heartbeat)
        tokens.totals += (np.concatenate(self.totals) - tokens.totals).sum(axis=0, dtype=np.int32)
        return sum(self.log_probabilities) + self.log_units

    def _sample(self, chain: "Chain", measure: bool, turn: int, block: int) -> None:
        tokens = self.tokens
        if self.mixed and turn == 0:
            own = slice(*tokens.block_bounds[block : block + 2])
            add_rows(chain.terms, self.sources[own], self.factors[own], tokens.terms[own])
        cell = block * tokens.n_blocks + (block + turn) % tokens.n_blocks
        span = slice(tokens.cell_starts[cell], tokens.cell_starts[cell + 1])
        self.log_probabilities[block] += sample_cell(
            tokens.rows[span], tokens.words[span], tokens.types[span], tokens.in_flight,
            tokens.terms, tokens.word_counts, tokens.partners, self.totals[block], self.smoothing,
            *self.priors, chain.n_types, tokens.streams[block], self.scratch[block], measure,
        )  # fmt: skip
        if self.mixed and turn == tokens.n_blocks - 1:
            tokens.recount(block)


class Chain:
    """The sampler's state for `matrices` of streets x words, with int32 counts and indices.

    `partners` and `partner_sizes` are those of `Tokens`, for a chain of one modality.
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
        self.weights = modality_weights(self.lengths, weights)
        n_rows = np.count_nonzero(self.lengths, axis=0)
        first_rows = np.append(0, np.cumsum(n_rows))
        # One row for each street and modality that has a word; `rows` finds it.
        self.terms = padded_zeros(first_rows[-1], n_types, np.float32)
        self.rows = np.full(self.lengths.shape, -1, np.int32)
        random = np.random.default_rng(seed)
        self.modalities = []
        for index, matrix in enumerate(matrices):
            own = self.terms[first_rows[index] : first_rows[index + 1]]
            tokens = Tokens(
                matrix, self.lengths[:, index], own, n_types, alpha, random, progress, partners, partner_sizes
            )
            self.rows[tokens.streets, index] = first_rows[index] + np.arange(len(own))
            self.modalities.append(tokens)
        self.factors = (self.weights / (self.lengths + n_types * alpha)).astype(np.float32)
        self._passes = [_Pass(self, index) for index in np.flatnonzero(n_rows).tolist()]

    def sweep(self, threads: Threads, measure: bool = False, heartbeat: Callable[[], object] = int) -> float:
        """Draw every token's type once.

        If `measure`, returns the mean log probability of a token's word given all other tokens.
        """
        total = sum(each.run(self, threads, measure, heartbeat) for each in self._passes)
        return total / sum(len(tokens.types) for tokens in self.modalities)

    def vocabulary_counts(self) -> list[np.ndarray]:
        """Words x padded types for each vocabulary."""
        return [counts for tokens in self.modalities for counts in tokens.vocabulary_counts()]

    def add_shares(self, out: np.ndarray, heartbeat: Callable[[], object] = int) -> None:
        """Add the paper's theta to `out`, streets x types. Streets without a word get nothing."""
        for first in range(0, len(out), _STREETS_PER_CHUNK):
            heartbeat()
            chunk = slice(first, first + _STREETS_PER_CHUNK)
            mixed = padded_zeros(len(out[chunk]), self.n_types, np.float32)
            add_rows(self.terms, self.rows[chunk], self.factors[chunk], mixed)
            out[chunk] += mixed[:, : self.n_types]
