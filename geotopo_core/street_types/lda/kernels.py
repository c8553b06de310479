"""The inner loops of the collapsed Gibbs sampler. `sampler.py` explains the arrays.

A batch is a row of six integers: its modality, its first and end row of `street_counts`, its first and end
token, and the number of its tokens that are drawn together. A token holds the offset of its street's and its
word's row, not the row's number, so `table[0, offset + type]` needs no multiplication.
"""

import math

import numpy as np
from numba import njit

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

MAX_DRAWN_TOGETHER = 64

# Knuth's 64-bit linear congruential generator. Only its top 24 bits are used.
_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_LOW_BITS = np.uint64(40)
_UNIT = np.float32(2.0**-24)
# Keeps a product of three small probabilities within float32.
_PARTNER_SCALE = 2.0**16
_ONE = np.float32(1)


@njit(cache=True, nogil=True)
def sample_cell(
    batches: np.ndarray,
    rows: np.ndarray,
    words: np.ndarray,
    types: np.ndarray,
    street_counts: np.ndarray,
    sources: np.ndarray,
    factors: np.ndarray,
    word_counts: np.ndarray,
    partners: np.ndarray | None,
    totals: np.ndarray,
    smoothing: np.ndarray,
    alpha: np.float32,
    beta: np.float32,
    n_types: int,
    streams: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    measure: bool,
) -> float:
    """Draw a new type for each token of the batches, and return their summed log probability if `measure`.

    Once a token has left the counts, its weight for a type is its street's term times
    (word_counts + beta) / (totals + smoothing). One draw is a long chain of dependent instructions, so
    tokens of different streets go through each stage together.
    """
    terms, sums, scales, lanes, masses, limits, draws, picks = scratch
    width = sums.shape[1]
    # The check also lets the compiler keep one stride for all tables.
    if not width == terms.shape[1] == word_counts.shape[1] == street_counts.shape[1]:
        raise ValueError("The tables differ in width.")
    log_probability, probability = 0.0, 1.0
    for batch in range(len(batches)):
        modality, first_row, end_row, first_token, end_token, together = batches[batch]
        if first_token == end_token:
            continue
        mix_counts(street_counts, sources[first_row:end_row], factors[first_row:end_row], alpha, terms)
        counts, total = street_counts[first_row:end_row], totals[modality:]
        for first in range(first_token, end_token, together):
            size = min(together, end_token - first)
            for slot in range(size):
                token = np.uint64(first + slot)
                row, old = rows[token], types[token]
                # Beside a large count, rounding may have swallowed a tiny alpha.
                terms[0, row + old] = max(terms[0, row + old] - _ONE, alpha)
                _count_word(word_counts, partners, total, words[token], old, -1)
            # Each slot has its own random stream, so that no draw waits for the one before.
            for slot in range(size):
                streams[slot] = state = streams[slot] * _MULTIPLIER + _INCREMENT
                draws[0, slot] = state >> _LOW_BITS

            for column in range(0, width, LANES):
                tokens = load(total, 0, column)
                scale = splat(1.0) / (tokens + load(smoothing, modality, column))
                if partners is not None:
                    for member in range(partners.shape[1]):
                        scale = scale * splat(_PARTNER_SCALE) / (tokens + load(smoothing, member + 1, column))
                store(scales, 0, column, scale)

            _cumulate_weights(rows, words, first, size, terms, word_counts, partners, beta, scales, sums)
            search(sums, size, n_types, draws, lanes, masses, limits, picks)

            for slot in range(size):
                token, new = np.uint64(first + slot), np.uint32(picks[0, slot])
                row = rows[token]
                terms[0, row + new] += _ONE
                counts[0, row + types[token]] -= 1
                counts[0, row + new] += 1
                _count_word(word_counts, partners, total, words[token], new, 1)
                types[token] = new

            if measure:
                masses[0, size:] = 1
                for slot in range(0, size, 4):
                    pair = np.float64(masses[0, slot]) * masses[0, slot + 1]
                    probability *= pair * masses[0, slot + 2] * masses[0, slot + 3]
                    if not 1e-120 < probability < 1e120:
                        log_probability += math.log(probability)
                        probability = 1.0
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
    word_counts[0, word + kind] += change
    totals[0, kind] += change
    if partners is not None:
        for member in range(partners.shape[1]):
            word_counts[partners[word // np.uint32(totals.shape[1]), member], kind] += change


@njit(nogil=True, forceinline=True)
def _cumulate_weights(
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
    """Fill a row of `sums` for each token with the running sum of its vectors of weights.

    Each addition waits for the last, so four tokens are interleaved. The last one fills any spare places.
    """

    def token(slot: int) -> tuple[int, int, int]:
        index = np.uint64(first + min(slot, size - 1))
        return slot, rows[index], words[index]

    def add(token: tuple[int, int, int], column: int, scale: Vector, running: Vector) -> Vector:
        slot, row, word = token
        weights = multiply_add(load(word_counts, 0, word + column), scale, splat(beta) * scale)
        if partners is not None:
            for member in range(partners.shape[1]):
                weights = weights * (
                    load(word_counts, partners[word // np.uint32(sums.shape[1]), member], column)
                    + splat(beta)
                )
        running = multiply_add(load(terms, 0, row + column), weights, running)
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
    """Set `picks` to the types on which 24-bit `draws` fall, for `size` tokens, eight at a time.

    The last vector of a row of `sums` has the whole weight of each lane, so the search finds first the
    lane and then, by bisection, the vector. Rounding may land on padding, which stands for the last type.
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


def new_scratch(n_rows: int, n_types: int) -> tuple[np.ndarray, ...]:
    """Allocate the working memory of `sample_cell`, for batches of at most `n_rows` streets."""
    slots = MAX_DRAWN_TOGETHER
    floats = [(n_rows, n_types), (slots, n_types), (1, n_types), (LANES, LANES), (1, slots), (1, slots)]
    tables = [padded_zeros(*shape, np.float32) for shape in floats]
    return *tables, padded_zeros(1, slots, np.int32), padded_zeros(1, slots, np.int32)


@njit(cache=True, nogil=True)
def mix_counts(
    counts: np.ndarray, sources: np.ndarray, factors: np.ndarray, alpha: np.float32, out: np.ndarray
) -> None:
    """Set out[i] to the sum over j of factors[i, j] * (counts[sources[i, j]] + alpha)."""
    for row in range(len(sources)):
        prior = np.float32(0)
        for modality in range(sources.shape[1]):
            prior += alpha * factors[row, modality]
        started = False
        for modality in range(sources.shape[1]):
            if factors[row, modality] > 0:
                source, factor = sources[row, modality], splat(factors[row, modality])
                for column in range(0, out.shape[1], LANES):
                    so_far = load(out, row, column) if started else splat(prior)
                    store(out, row, column, multiply_add(load(counts, source, column), factor, so_far))
                started = True
        if not started:
            out[row] = 0


@njit(cache=True, nogil=True)
def lay_out_tokens(
    indptr: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    streets: np.ndarray,
    first_word: int,
    word_slices: np.ndarray,
    first_token: int,
    most_together: int,
    min_run: int,
    batches: np.ndarray,
    rows: np.ndarray,
    words: np.ndarray,
    types: np.ndarray,
    street_counts: np.ndarray,
    word_counts: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Write one modality's tokens on these streets into `batches`, one for each slice, and count their types.

    A batch's tokens, street after street, are cut into runs that are interleaved. The tokens that are drawn
    together come from different runs, and so, as a rule, from different streets.
    """
    sizes = np.zeros(len(batches), np.int64)
    for street in streets:
        for entry in range(indptr[street], indptr[street + 1]):
            sizes[word_slices[indices[entry]]] += counts[entry]
    positions, runs = np.zeros_like(sizes), np.zeros_like(sizes)
    for index in range(len(sizes)):
        size = int(sizes[index])
        # A run holds `min_run` tokens, or several streets.
        together = min(most_together, 1 + max(size // min_run, min(size, len(streets)) // 8))
        batches[index, 3], batches[index, 4], batches[index, 5] = first_token, first_token + size, together
        positions[index] = first_token
        first_token += size
    for row, street in enumerate(streets):
        for entry in range(indptr[street], indptr[street + 1]):
            word, index = first_word + indices[entry], word_slices[indices[entry]]
            for _ in range(counts[entry]):
                token = positions[index]
                rows[token], words[token] = row * totals.shape[1], word * totals.shape[1]
                street_counts[batches[index, 1] + row, types[token]] += 1
                word_counts[word, types[token]] += 1
                totals[batches[index, 0], types[token]] += 1
                positions[index] += batches[index, 5]
                if positions[index] >= batches[index, 4]:
                    runs[index] += 1
                    positions[index] = batches[index, 3] + runs[index]
