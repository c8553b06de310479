"""The inner loops of the collapsed Gibbs sampler. `sampler.py` explains the arrays."""

import math

import numpy as np
from numba import njit

from .simd import LANES, count_at_most, last, load, prefetch, running_sum, splat, store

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
    beta: np.float32,
    type_at_rank: np.ndarray,
    stream: np.ndarray,
    scratch: np.ndarray,
    measure: bool,
) -> float:
    """Draw a new type for each token, and return their summed log probability if `measure`.

    A token's weight for type k is (street_counts * step + prior) * (word_counts + beta) /
    (totals + smoothing), once the token has left the counts. One draw is a long chain of dependent
    instructions, so `in_flight` tokens of different streets go through each stage together.
    """
    width = street_counts.shape[1]
    own_priors = len(priors) > 1
    state = stream[0]
    betas = splat(beta)
    inverse = in_flight  # the row of `scratch` after those of the tokens
    log_probability, probability = 0.0, 1.0
    for first in range(0, len(rows), in_flight):
        size = min(in_flight, len(rows) - first)
        for slot in range(size):
            token = np.uint64(first + slot)
            old = types[token]
            street_counts[rows[token], old] -= 1
            word_counts[words[token], old] -= 1
            totals[0, old] -= 1
            if partners is not None:
                for member in range(partners.shape[1]):
                    word_counts[partners[words[token], member], old] -= 1

        for column in range(0, width, LANES):
            total = load(totals, 0, column)
            scale = splat(1.0) / (total + load(smoothing, 0, column))
            if partners is not None:
                for member in range(partners.shape[1]):
                    scale = scale * splat(_PARTNER_SCALE) / (total + load(smoothing, member + 1, column))
            store(scratch, inverse, column, scale)

        for slot in range(size):
            token = np.uint64(first + slot)
            row, word = rows[token], words[token]
            ahead = np.uint64(min(first + slot + in_flight, len(rows) - 1))
            row_ahead, word_ahead = rows[ahead], words[ahead]
            step = splat(steps[row])
            sums = splat(0.0)
            for column in range(0, width, LANES):
                prefetch(word_counts, word_ahead, column)
                prefetch(street_counts, row_ahead, column)
                prefetch(priors, row_ahead * own_priors, column)
                street = load(street_counts, row, column) * step + load(priors, row * own_priors, column)
                weights = (load(word_counts, word, column) + betas) * load(scratch, inverse, column)
                if partners is not None:
                    for member in range(partners.shape[1]):
                        weights = weights * (load(word_counts, partners[word, member], column) + betas)
                sums = sums + street * weights
                store(scratch, slot, column, sums)

        for slot in range(size):
            token = np.uint64(first + slot)
            # Types are ranked lane by lane, so that only one running sum crosses the lanes.
            sums = load(scratch, slot, width - LANES)
            running = running_sum(sums)
            mass = last(running)
            state = state * _MULTIPLIER + _INCREMENT
            draw = np.float32(np.int32(state >> _LOW_BITS)) * _UNIT
            limits = splat(draw * mass) - (running - sums)
            rank = np.uint64(0)
            for column in range(0, width, LANES):
                rank += count_at_most(load(scratch, slot, column), limits)
            types[token] = type_at_rank[rank]
            if measure:
                probability *= mass
                if not 1e-200 < probability < 1e200:
                    log_probability += math.log(probability)
                    probability = 1.0

        for slot in range(size):
            token = np.uint64(first + slot)
            new = types[token]
            street_counts[rows[token], new] += 1
            word_counts[words[token], new] += 1
            totals[0, new] += 1
            if partners is not None:
                for member in range(partners.shape[1]):
                    word_counts[partners[words[token], member], new] += 1
    stream[0] = state
    if partners is not None:
        log_probability -= len(rows) * partners.shape[1] * math.log(_PARTNER_SCALE)
    return log_probability + math.log(probability)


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
    streets: np.ndarray,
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
    for index in range(len(streets)):
        row = first_row + index
        for entry in range(indptr[streets[index]], indptr[streets[index] + 1]):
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
