"""Expectation-maximisation for a mixture of road profiles. Arrays are types x roads or traits x roads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ...progress import Progress
from .profile import Block

# The temperature is set so that a road's best type leads its second by this many nats on average,
# plus the logarithm of the number of types.
_LEAD_NATS = 3.0
_SEARCH_ROADS = 6000
_SWAPS = 50
# Scores compare only at one temperature, yet a poor start must not set it for good.
_SWAPS_PER_TEMPERATURE = 20
_SEARCH_ROUNDS = 12
_MOST_ROUNDS = 200
_SETTLED = 1e-3
_FINEST_DETAIL = 0.005
_SOFTNESS_TRIED = (1.0, 1.5, 2.0, 2.5, 3.0, 4.0)


@dataclass(frozen=True, eq=False)
class Sample:
    """Roads' traits times their trust, above one row of trust for each block.

    `block_of` gives each trait's block. The first types may be guided: `anchors` (guides x roads)
    marks the roads that hold such a type in place, and `pinned` those that must have it.
    """

    rows: np.ndarray
    block_of: np.ndarray
    anchors: np.ndarray
    pinned: np.ndarray

    @classmethod
    def of(cls, blocks: Sequence[Block], balance: np.ndarray) -> "Sample":
        trusts = [
            (weight * block.trust).astype(np.float32) for block, weight in zip(blocks, balance, strict=True)
        ]
        rows = [block.values.astype(np.float32) * trust for block, trust in zip(blocks, trusts, strict=True)]
        block_of = np.repeat(np.arange(len(blocks)), [len(block.values) for block in blocks])
        unguided = np.zeros((0, len(trusts[0])), bool)
        return cls(np.vstack([*rows, *trusts]), block_of, unguided, unguided)

    def __len__(self) -> int:
        return self.rows.shape[1]

    def take(self, roads: np.ndarray) -> "Sample":
        rows = np.ascontiguousarray(self.rows[:, roads])
        return Sample(rows, self.block_of, self.anchors[:, roads], self.pinned[:, roads])

    def fits(self, centres: np.ndarray) -> np.ndarray:
        """Minus half the trusted squared distance to each centre, up to a constant per road."""
        blocks = self.block_of[:, None] == np.arange(len(self.rows) - len(self.block_of))
        return np.hstack([centres, -0.5 * centres**2 @ blocks]).astype(np.float32) @ self.rows

    def centres(self, sums: np.ndarray) -> np.ndarray:
        """The mean traits in weighted sums of `rows`, leaning to the city's where trust is thin."""
        sums = sums + 0.5 * self.mean_row
        traits = len(self.block_of)
        return sums[:, :traits] / np.maximum(sums[:, traits + self.block_of], 1e-12)

    def misfit(self, expected: np.ndarray) -> np.ndarray:
        """How far each trait of each road is from `expected`, scaled by the root of its trust."""
        trust = self.rows[len(self.block_of) + self.block_of]
        return (self.rows[: len(trust)] - trust * expected) / np.sqrt(np.maximum(trust, 1e-12))

    @cached_property
    def mean_row(self) -> np.ndarray:
        return self.rows.mean(axis=1, dtype=float)

    @cached_property
    def anchor_rows(self) -> np.ndarray:
        return self.anchors @ self.rows.T / np.maximum(self.anchors.sum(axis=1, keepdims=True), 1)


@dataclass(frozen=True, eq=False)
class Mixture:
    centres: np.ndarray
    sizes: np.ndarray
    temperature: float

    def shares(self, sample: Sample, pull: np.ndarray | None = None) -> tuple[np.ndarray, float]:
        """Each road's probability of each type, and the mean log likelihood up to a constant."""
        scores = sample.fits(self.centres)
        scores /= self.temperature
        scores += np.log(self.sizes, dtype=np.float32)[:, None]
        if pull is not None:
            scores += pull
        if sample.pinned.any():
            scores[: len(sample.pinned)] += np.float32(1e3) * sample.pinned
        best = scores.max(axis=0)
        scores -= best
        # Numbers too small for float32 slow every product that follows.
        np.exp(np.maximum(scores, -50, out=scores), out=scores)
        totals = scores.sum(axis=0)
        scores /= totals
        return scores, float(np.mean(best + np.log(totals), dtype=float))

    def refitted(self, sample: Sample, shares: np.ndarray) -> "Mixture":
        sums, counts = (shares @ sample.rows.T).astype(float), shares.sum(axis=1, dtype=float) + 1
        # A guided type's anchors weigh as much as all its other roads.
        guided = len(sample.anchors)
        sums[:guided] += counts[:guided, None] * sample.anchor_rows
        return Mixture(sample.centres(sums), counts / counts.sum(), self.temperature)

    def tempered(self, sample: Sample) -> "Mixture":
        fits = np.sort(sample.fits(self.centres), axis=0)
        return replace(
            self,
            temperature=max(float(np.mean(fits[-1] - fits[-2])) / (_LEAD_NATS + np.log(len(fits))), 1e-4),
        )


def search_sample(sample: Sample) -> Sample:
    """Few enough roads to search on quickly, with every guided type among them."""
    picked = np.zeros(len(sample), bool)
    picked[np.random.default_rng(0).permutation(len(sample))[:_SEARCH_ROADS]] = True
    picked |= (sample.anchors & (sample.anchors.cumsum(axis=1) <= 100)).any(axis=0)
    return sample.take(picked)


def search(
    sample: Sample, n_types: int, rng: np.random.Generator, progress: Progress, effort: float = 1
) -> Mixture:
    """The best mixture found by moving one type at a time to where it helps most.

    Plain EM keeps whatever types it starts with, which is why two seeds of it disagree.
    """
    guided = len(sample.anchors)
    places = sample.centres(sample.rows.T[rng.permutation(len(sample))[: 200 + 4 * n_types]] * 20)
    place_fits = sample.fits(places)

    def with_one_more(centres: np.ndarray, tries: int) -> np.ndarray:
        tried = rng.choice(len(places), tries)
        gains = np.maximum(place_fits[tried], sample.fits(centres).max(axis=0)).sum(axis=1)
        return np.vstack([centres, places[tried[gains.argmax()]]])

    def polished(mixture: Mixture) -> tuple[Mixture, float]:
        for _ in range(_SEARCH_ROUNDS):
            shares, score = mixture.shares(sample)
            mixture = mixture.refitted(sample, shares)
        return mixture, score

    centres = sample.centres(1e6 * sample.anchor_rows) if guided else places[:1]
    while len(centres) < n_types:
        centres = with_one_more(centres, 30)
    best, best_score = polished(Mixture(centres, np.full(n_types, 1 / n_types), 1).tempered(sample))
    swaps = int(_SWAPS * effort) if n_types > guided else 0
    for swap in progress.each(range(swaps)):
        if swap % _SWAPS_PER_TEMPERATURE == 0:
            best, best_score = polished(best.tempered(sample))
        kept = np.arange(n_types) != guided + swap % (n_types - guided)
        sizes = np.append(best.sizes[kept], best.sizes[~kept])
        moved, score = polished(Mixture(with_one_more(best.centres[kept], 10), sizes, best.temperature))
        if score > best_score - 0.02:
            moved, score = polished(polished(moved)[0])
        if score > best_score:
            best, best_score = moved, score
    return polished(best.tempered(sample))[0]


def nats_saved(mixture: Mixture, sample: Sample) -> float:
    """What knowing a road's type saves in describing it, less what it costs to state the type.

    Halving a cloud of like roads saves less than it costs, so only real differences pay.
    """
    types = mixture.shares(sample)[0].argmax(axis=0)
    total = sample.misfit(sample.centres(sample.mean_row[None]).T)
    within = sample.misfit(mixture.centres.T[:, types])
    # Without a floor, a trait that the types explain wholly would be worth any number of types.
    floor = (_FINEST_DETAIL * np.sum(total**2) + 1e-12) * np.eye(len(total))
    saved = np.linalg.slogdet(total @ total.T + floor)[1] - np.linalg.slogdet(within @ within.T + floor)[1]
    sizes = np.unique(types, return_counts=True)[1] / len(types)
    return float(saved / 2 + sizes @ np.log(sizes))


def softness(mixture: Mixture, sample: Sample) -> float:
    """The root of the probabilities with which a blend of the types' centres is most like each road."""
    shares = mixture.shares(sample)[0]

    def error(root: float) -> float:
        blend = shares ** (1 / root)
        return float(np.sum(sample.misfit(mixture.centres.T @ (blend / blend.sum(axis=0))) ** 2))

    return min(_SOFTNESS_TRIED, key=error)


def settle(
    mixture: Mixture, sample: Sample, links: sparse.csr_matrix, progress: Progress, *, learn: bool
) -> tuple[Mixture, np.ndarray, list[float], bool]:
    """Rounds in which each road is pulled towards the types of those it `links` to, until none moves.

    Returns the mixture (refitted if `learn`), the pull, each round's score and whether it settled.
    """
    shares, scores = mixture.shares(sample)[0], []
    for turn in range(_MOST_ROUNDS):
        progress(1 - 0.95**turn)
        pull = (links @ shares.T).T
        moved, score = mixture.shares(sample, pull)
        scores.append(score)
        moved -= shares
        # Neighbours that update at once would swap types for ever, so each goes most of the way.
        moved *= 0.8
        shares += moved
        if learn:
            mixture = mixture.refitted(sample, shares)
        if np.abs(moved, out=moved).sum() / (2 * len(sample)) < _SETTLED:
            return mixture, pull, scores, True
    return mixture, pull, scores, False
