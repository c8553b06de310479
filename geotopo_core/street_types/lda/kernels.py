"""The inner loops of the collapsed Gibbs sampler. `sampler.py` explains the arrays."""

import math

import numpy as np
from numba import njit

from ...prefetch import prefetch
from .simd import LANES, gather, load, multiply_add, padded_zeros, splat, store, transpose, where_at_most

# Knuth's 64-bit linear congruential generator. Only its top 24 bits are used.
_MULTIPLIER = np.uint64(6364136223846793005)
_INCREMENT = np.uint64(1442695040888963407)
_LOW_BITS = np.uint64(40)
_UNIT = np.float32(2.0**-24)
# Keeps a product of three small probabilities within float32.
_PARTNER_SCALE = 2.0**16


@njit(cache=True, nogil=True)
def sample_cell(
    rows: np.ndarray,
    words: np.ndarray,
    types: np.ndarray,
    in_flight: int,
    street_counts: np.ndarray,
    steps: np.ndarray,
    priors: np.ndarray,
    word_counts: np.ndarray,
    partners: np.ndarray | None,
    totals: np.ndarray,
    smoothing: np.ndarray,
    alpha: np.float32,
    beta: np.float32,
    type_at_rank: np.ndarray,
    stream: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    measure: bool,
) -> float:
    """Draw a new type for each token, and return their summed log probability if `measure`.

    Once a token has left the counts, its weight for a type is the street's term times
    (word_counts + beta) / (totals + smoothing). The street's term is street_counts * step + prior, or
    street_counts + alpha if there are no `priors`. One draw is a long chain of dependent
    instructions, so `in_flight` tokens of different streets go through each stage together.
    """
    sums, scales, lanes, masses, draws, ranks = scratch
    width = sums.shape[1]
    # The check also lets the compiler keep one stride for all tables.
    if not width == street_counts.shape[1] == priors.shape[1] == word_counts.shape[1]:
        raise ValueError("The tables differ in width.")
    has_priors = len(priors) > 0
    state = stream[0]
    log_probability, probability = 0.0, 1.0
    for first in range(0, len(rows), in_flight):
        size = min(in_flight, len(rows) - first)
        lead = np.uint64(min(in_flight, len(rows) - first - size))
        for slot in range(size):
            token = np.uint64(first + slot)
            _count(street_counts, word_counts, partners, totals, rows[token], words[token], types[token], -1)
            state = state * _MULTIPLIER + _INCREMENT
            draws[0, slot] = state >> _LOW_BITS

        for column in range(0, width, LANES):
            total = load(totals, 0, column)
            scale = splat(1.0) / (total + load(smoothing, 0, column))
            if partners is not None:
                for member in range(partners.shape[1]):
                    scale = scale * splat(_PARTNER_SCALE) / (total + load(smoothing, member + 1, column))
            store(scales, 0, column, scale)

        for slot in range(size):
            token = np.uint64(first + slot)
            row, word = rows[token], words[token]
            next_row, next_word = rows[token + lead], words[token + lead]
            running = splat(0.0)
            for column in range(0, width, LANES):
                prefetch(word_counts, (next_word, column))
                prefetch(street_counts, (next_row, column))
                street = load(street_counts, row, column)
                if has_priors:
                    prefetch(priors, (next_row, column))
                    street = multiply_add(street, splat(steps[row]), load(priors, row, column))
                else:
                    street = street + splat(alpha)
                weights = (load(word_counts, word, column) + splat(beta)) * load(scales, 0, column)
                if partners is not None:
                    for member in range(partners.shape[1]):
                        weights = weights * (load(word_counts, partners[word, member], column) + splat(beta))
                running = multiply_add(street, weights, running)
                store(sums, slot, column, running)

        for group in range(0, size, LANES):
            search(sums, group, draws, lanes, masses, ranks)

        for slot in range(size):
            token = np.uint64(first + slot)
            new = types[token] = type_at_rank[np.uint32(ranks[0, slot])]
            _count(street_counts, word_counts, partners, totals, rows[token], words[token], new, 1)

        if measure:
            for slot in range(size):
                probability *= masses[0, slot]
                if not 1e-200 < probability < 1e200:
                    log_probability += math.log(probability)
                    probability = 1.0
    stream[0] = state
    if partners is not None:
        log_probability -= len(rows) * partners.shape[1] * math.log(_PARTNER_SCALE)
    return log_probability + math.log(probability)


@njit(nogil=True, forceinline=True)
def _count(
    street_counts: np.ndarray,
    word_counts: np.ndarray,
    partners: np.ndarray | None,
    totals: np.ndarray,
    row: int,
    word: int,
    kind: int,
    change: int,
) -> None:
    street_counts[row, kind] += change
    word_counts[word, kind] += change
    totals[0, kind] += change
    if partners is not None:
        for member in range(partners.shape[1]):
            word_counts[partners[word, member], kind] += change


@njit(nogil=True, forceinline=True)
def search(
    sums: np.ndarray, group: int, draws: np.ndarray, lanes: np.ndarray, masses: np.ndarray, ranks: np.ndarray
) -> None:
    """Where 24-bit `draws` fall among the weights of the sixteen tokens from `group` on.

    A row of `sums` is a token's vectors of weights, each added to those before it. So types are
    ranked lane by lane, and the search finds first the lane and then the vector.
    """
    width = sums.shape[1]
    transpose(sums, group, width - LANES, lanes)
    mass = load(lanes, 0, 0)
    for lane in range(1, LANES):
        mass = mass + load(lanes, lane, 0)
        store(lanes, lane, 0, mass)
    store(masses, 0, group, mass)
    limit = load(draws, 0, group) * splat(_UNIT) * mass
    rank = below = splat(0.0)
    for lane in range(LANES - 1):
        running = load(lanes, lane, 0)
        rank = where_at_most(running, limit, splat(lane + 1), rank)
        below = where_at_most(running, limit, running, below)
    store(ranks, 0, group, rank)
    rank = rank * splat(width // LANES)
    for column in range(0, width - LANES, LANES):
        rank = where_at_most(gather(sums, group, column, ranks), limit - below, rank + splat(1.0), rank)
    store(ranks, 0, group, rank)


def new_scratch(in_flight: int, n_types: int) -> tuple[np.ndarray, ...]:
    """The working memory of one call of `sample_cell` at a time."""
    slots = -(-in_flight // LANES) * LANES
    floats = [(slots, n_types), (1, n_types), (LANES, LANES), (1, slots)]
    tables = [padded_zeros(*shape, np.float32) for shape in floats]
    return *tables, padded_zeros(1, slots, np.int32), padded_zeros(1, slots, np.int32)


@njit(cache=True, nogil=True)
def mix_rows(
    street_counts: np.ndarray, sources: np.ndarray, factors: np.ndarray, floors: np.ndarray, out: np.ndarray
) -> None:
    """out[i] = floors[i] + the sum over j of factors[sources[i, j]] * street_counts[sources[i, j]].

    A negative source stands for a modality that the street lacks.
    """
    for row in range(len(out)):
        for column in range(0, out.shape[1], LANES):
            mixed = splat(floors[row])
            for modality in range(sources.shape[1]):
                source = sources[row, modality]
                if source >= 0:
                    mixed = mixed + load(street_counts, source, column) * splat(factors[source])
            store(out, row, column, mixed)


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
    street_counts: np.ndarray,
    word_counts: np.ndarray,
) -> None:
    """Write a block's tokens into its cells, which begin at `starts`, and count their first types.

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
                street_counts[row, types[token]] += 1
                word_counts[word, types[token]] += 1
                positions[cell] += in_flight
                if positions[cell] >= starts[cell + 1]:
                    runs[cell] += 1
                    positions[cell] = starts[cell] + runs[cell]
