"""The inner loops of the collapsed Gibbs sampler. `sampler.py` explains the arrays."""

import math

import numpy as np
from numba import njit

from ...utils.prefetch import prefetch
from .simd import (
    LANES,
    Vector,
    gather,
    load,
    multiply_add,
    padded_zeros,
    splat,
    store,
    transpose,
    where_at_most,
)

# Knuth's 64-bit linear congruential generator. Only its top 24 bits are used.
_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_LOW_BITS = np.uint64(40)
_UNIT = np.float32(2.0**-24)
# Keeps a product of three small probabilities within float32.
_PARTNER_SCALE = 2.0**16
_ONE = np.float32(1)
_CACHE_LINE = 16  # columns


@njit(cache=True, nogil=True)
def sample_cell(
    rows: np.ndarray,
    words: np.ndarray,
    types: np.ndarray,
    in_flight: int,
    terms: np.ndarray,
    word_counts: np.ndarray,
    partners: np.ndarray | None,
    totals: np.ndarray,
    smoothing: np.ndarray,
    alpha: np.float32,
    beta: np.float32,
    n_types: int,
    stream: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    measure: bool,
) -> float:
    """Draw a new type for each token, and return their summed log probability if `measure`.

    Once a token has left the counts, its weight for a type is its street's term times
    (word_counts + beta) / (totals + smoothing). One draw is a long chain of dependent instructions, so
    `in_flight` tokens of different streets go through each stage together.
    """
    sums, scales, lanes, masses, limits, draws, picks = scratch
    width = sums.shape[1]
    # The check also lets the compiler keep one stride for all tables.
    if not width == terms.shape[1] == word_counts.shape[1]:
        raise ValueError("The tables differ in width.")
    state, ahead = stream[0], 0
    log_probability, probability = 0.0, 1.0
    for first in range(0, len(rows), in_flight):
        size = min(in_flight, len(rows) - first)
        for slot in range(size):
            token = np.uint64(first + slot)
            row, old = rows[token], types[token]
            # Beside a large count, rounding may have swallowed a tiny alpha.
            terms[row, old] = max(terms[row, old] - _ONE, alpha)
            _count_word(word_counts, partners, totals, words[token], old, -1)
            state = state * _MULTIPLIER + _INCREMENT
            draws[0, slot] = state >> _LOW_BITS

        for column in range(0, width, LANES):
            total = load(totals, 0, column)
            scale = splat(1.0) / (total + load(smoothing, 0, column))
            if partners is not None:
                for member in range(partners.shape[1]):
                    scale = scale * splat(_PARTNER_SCALE) / (total + load(smoothing, member + 1, column))
            store(scales, 0, column, scale)

        _weigh(rows, words, first, size, terms, word_counts, partners, beta, scales, sums)
        search(sums, size, n_types, draws, lanes, masses, limits, picks)

        # A slot works through the streets in order, so it asks for the next one's row, bit by bit.
        ahead = ahead + 2 * _CACHE_LINE if ahead + 2 * _CACHE_LINE < width else 0
        for slot in range(size):
            token, new = np.uint64(first + slot), np.uint32(picks[0, slot])
            prefetch(terms, (rows[token] + 1, ahead))
            prefetch(terms, (rows[token] + 1, ahead + _CACHE_LINE))
            terms[rows[token], new] += _ONE
            _count_word(word_counts, partners, totals, words[token], new, 1)
            types[token] = new

        if measure:
            masses[0, size:] = 1
            for slot in range(0, size, 4):
                pair = np.float64(masses[0, slot]) * masses[0, slot + 1]
                probability *= pair * masses[0, slot + 2] * masses[0, slot + 3]
                if not 1e-120 < probability < 1e120:
                    log_probability += math.log(probability)
                    probability = 1.0
    stream[0] = state
    if partners is not None:
        log_probability -= len(rows) * partners.shape[1] * math.log(_PARTNER_SCALE)
    return log_probability + math.log(probability)


@njit(nogil=True, forceinline=True)
def _count_word(
    word_counts: np.ndarray,
    partners: np.ndarray | None,
    totals: np.ndarray,
    word: int,
    kind: np.unsignedinteger,
    change: int,
) -> None:
    word_counts[word, kind] += change
    totals[0, kind] += change
    if partners is not None:
        for member in range(partners.shape[1]):
            word_counts[partners[word, member], kind] += change


@njit(nogil=True, forceinline=True)
def _weigh(
    rows: np.ndarray,
    words: np.ndarray,
    first: int,
    size: int,
    terms: np.ndarray,
    word_counts: np.ndarray,
    partners: np.ndarray | None,
    beta: np.float32,
    scales: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill a row of `sums` for each token: its vectors of weights, each added to those before it.

    Each addition waits for the last, so four tokens go abreast. The last token fills any spare places.
    """

    def token(slot: int) -> tuple[int, int, int]:
        index = np.uint64(first + min(slot, size - 1))
        return slot, rows[index], words[index]

    def add(token: tuple[int, int, int], column: int, scale: Vector, running: Vector) -> Vector:
        slot, row, word = token
        weights = multiply_add(load(word_counts, word, column), scale, splat(beta) * scale)
        if partners is not None:
            for member in range(partners.shape[1]):
                weights = weights * (load(word_counts, partners[word, member], column) + splat(beta))
        running = multiply_add(load(terms, row, column), weights, running)
        store(sums, slot, column, running)
        return running

    for slot in range(0, size, 4):
        a, b, c, d = token(slot), token(slot + 1), token(slot + 2), token(slot + 3)
        sum_a = sum_b = sum_c = sum_d = splat(0.0)
        for column in range(0, sums.shape[1], LANES):
            scale = load(scales, 0, column)
            sum_a, sum_b = add(a, column, scale, sum_a), add(b, column, scale, sum_b)
            sum_c, sum_d = add(c, column, scale, sum_c), add(d, column, scale, sum_d)


@njit(nogil=True, forceinline=True)
def search(
    sums: np.ndarray,
    size: int,
    n_types: int,
    draws: np.ndarray,
    lanes: np.ndarray,
    masses: np.ndarray,
    limits: np.ndarray,
    picks: np.ndarray,
) -> None:
    """The types on which 24-bit `draws` fall among the weights of `size` tokens, eight tokens at a time.

    The last vector of a row of `sums` has the whole weight of each lane, so the search finds first the
    lane and then, by halving, the vector. Rounding may land on padding, which stands for the last type.
    """
    width, highest = sums.shape[1], splat(n_types - 1)
    for group in range(0, size, LANES):
        transpose(sums, group, width - LANES, lanes)
        mass = load(lanes, 0, 0)
        for lane in range(1, LANES):
            mass = mass + load(lanes, lane, 0)
            store(lanes, lane, 0, mass)
        store(masses, 0, group, mass)
        limit = load(draws, 0, group) * splat(_UNIT) * mass
        pick = below = splat(0.0)
        for lane in range(LANES - 1):
            running = load(lanes, lane, 0)
            pick = where_at_most(running, limit, splat(lane + 1), pick)
            below = where_at_most(running, limit, running, below)
        store(limits, 0, group, limit - below)
        store(picks, 0, group, where_at_most(highest, pick, highest, pick))
    vectors = width // LANES
    while vectors > 1:
        step = vectors // 2 * LANES
        for group in range(0, size, LANES):
            pick, passed = load(picks, 0, group), gather(sums, group, step - LANES, picks)
            pick = where_at_most(passed, load(limits, 0, group), pick + splat(step), pick)
            store(picks, 0, group, where_at_most(highest, pick, highest, pick))
        vectors -= vectors // 2


def new_scratch(in_flight: int, n_types: int) -> tuple[np.ndarray, ...]:
    """The working memory of one call of `sample_cell` at a time."""
    slots = -(-in_flight // LANES) * LANES
    floats = [(slots, n_types), (1, n_types), (LANES, LANES), (1, slots), (1, slots)]
    tables = [padded_zeros(*shape, np.float32) for shape in floats]
    return *tables, padded_zeros(1, slots, np.int32), padded_zeros(1, slots, np.int32)


@njit(cache=True, nogil=True)
def add_rows(terms: np.ndarray, sources: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    """out[i] += the sum over j of factors[i, j] * terms[sources[i, j]], where that factor is not 0."""
    for row in range(len(out)):
        for modality in range(sources.shape[1]):
            if factors[row, modality] > 0:
                source, factor = sources[row, modality], splat(factors[row, modality])
                for column in range(0, out.shape[1], LANES):
                    store(
                        out,
                        row,
                        column,
                        multiply_add(load(terms, source, column), factor, load(out, row, column)),
                    )


@njit(cache=True, nogil=True)
def count_streets(rows: np.ndarray, types: np.ndarray, terms: np.ndarray) -> None:
    for token in range(len(rows)):
        terms[rows[token], types[token]] += _ONE


@njit(cache=True, nogil=True)
def deal(sizes: np.ndarray, n_parts: int) -> np.ndarray:
    """A part for each size in turn: the one that holds least so far."""
    parts = np.empty(len(sizes), np.uint8)
    loads = np.zeros(n_parts, np.int64)
    for index in range(len(sizes)):
        lightest = 0
        for part in range(1, n_parts):
            if loads[part] < loads[lightest]:
                lightest = part
        parts[index] = lightest
        loads[lightest] += sizes[index]
    return parts


@njit(cache=True, nogil=True)
def lay_out_block(
    first_row: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    word_rows: np.ndarray,
    word_slices: np.ndarray,
    starts: np.ndarray,
    in_flight: int,
    rows: np.ndarray,
    words: np.ndarray,
    types: np.ndarray,
    word_counts: np.ndarray,
) -> None:
    """Write a block's tokens into its cells, which begin at `starts`, and count their words' first types.

    A cell's tokens, street after street, are cut into `in_flight` runs that are interleaved, so the
    tokens that are drawn together lie far apart in that order.
    """
    positions = starts[:-1].copy()
    runs = np.zeros(len(positions), np.int64)
    for index in range(len(indptr) - 1):
        row = first_row + index
        for entry in range(indptr[index], indptr[index + 1]):
            word, cell = word_rows[indices[entry]], word_slices[indices[entry]]
            for _ in range(counts[entry]):
                token = positions[cell]
                rows[token], words[token] = row, word
                word_counts[word, types[token]] += 1
                positions[cell] += in_flight
                if positions[cell] >= starts[cell + 1]:
                    runs[cell] += 1
                    positions[cell] = starts[cell] + runs[cell]
