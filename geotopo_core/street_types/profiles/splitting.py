"""Dividing the roads of one use into types: k-means that grows one split at a time, with no random start."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...progress import QUIET
from ...utils.parallel import in_threads
from .traits import Traits

# Splits are tried along this many of a type's main directions.
_DIRECTIONS = 3
_ROUNDS, _LAST_ROUNDS = 10, 50
# With more types than this, a split no longer moves the other types of its use until the end.
_MOST_MOVED = 16
# A type's best split is sought anew once this share of its roads have come or gone.
_STIRRED = 0.1
_FINEST_DETAIL = 0.005
_ROADS_WORTH_THREADS = 5000


@dataclass(frozen=True, eq=False)
class Split:
    gain: float
    roads: np.ndarray


@dataclass(frozen=True, eq=False)
class Group:
    """Roads, each weighing so many metres, and the type of each. A type should have `smallest` metres."""

    traits: Traits
    weights: np.ndarray
    smallest: float
    types: np.ndarray
    count: int
    splits: dict[int, Split] = field(default_factory=dict)

    @classmethod
    def whole(cls, traits: Traits, weights: np.ndarray, smallest: float) -> "Group":
        return cls(traits, weights, smallest, np.zeros(len(weights), int), 1)

    @property
    def metres(self) -> float:
        return float(self.weights.sum())

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.types, self.weights, self.count)

    @cached_property
    def centres(self) -> np.ndarray:
        return self.traits.centres((self.types == np.arange(self.count)[:, None]) * self.weights)

    @cached_property
    def fit(self) -> float:
        """Minus half the squared distance of the roads from their types, over all metres."""
        fits = self.traits.fits(self.centres)[self.types, np.arange(len(self.types))]
        return float((fits - self.traits.squares / 2) @ self.weights)

    @property
    def marks(self) -> np.ndarray:
        """How much each type has of all traits together."""
        traits = self.traits
        return self.centres @ (traits.rows[len(traits.block_of) :] @ self.weights)[traits.block_of]

    @property
    def lead(self) -> float:
        """By how much a road fits its best type better than its second, on average."""
        fits = np.sort(self.traits.fits(self.centres), axis=0)
        return float(np.average(fits[-1] - fits[-2], weights=self.weights)) if self.count > 1 else 1.0

    @property
    def gain(self) -> float:
        """What the best split would add to the fit."""
        return self.splits[self._best()].gain

    def split(self) -> "Group":
        best, types = self._best(), self.types.copy()
        types[self.splits[best].roads] = self.count
        kept = {kind: split for kind, split in self.splits.items() if kind != best}
        parted = replace(self, types=types, count=self.count + 1, splits=kept)
        return parted if self.count > _MOST_MOVED else parted.settled(_ROUNDS)

    def settled(self, rounds: int = _LAST_ROUNDS) -> "Group":
        group = self
        for _ in range(rounds):
            types = group.traits.fits(group.centres).argmax(axis=0)
            if (types == group.types).all():
                break
            group = replace(group, types=types, splits={})
        moved = group.types != self.types
        changes = np.bincount(np.append(self.types[moved], group.types[moved]), minlength=self.count)
        stirred = changes > _STIRRED * np.bincount(self.types, minlength=self.count)
        group.splits.update({kind: split for kind, split in self.splits.items() if not stirred[kind]})
        return group

    @cached_property
    def nats_saved(self) -> float:
        """What knowing a road's type saves in describing it, less the cost of stating type and centre.

        Halving a cloud of like roads saves less than it costs, so only real differences pay.
        """
        whole = Group.whole(self.traits, self.weights, self.smallest)
        total, within = ((misfit * self.weights) @ misfit.T for misfit in (whole._misfit(), self._misfit()))
        # Without a floor, a trait that the types explain wholly would be worth any number of types.
        floor = (_FINEST_DETAIL * np.trace(total) + 1e-12) * np.eye(len(total))
        saved = np.linalg.slogdet(total + floor)[1] - np.linalg.slogdet(within + floor)[1]
        sizes = self.sizes[self.sizes > 0] / self.metres
        return float(saved / 2 + sizes @ np.log(sizes) - (self.count - 1) * len(total) / len(self.weights))

    def _misfit(self) -> np.ndarray:
        return self.traits.misfit(self.centres.T.astype(np.float32)[:, self.types])

    def _best(self) -> int:
        kinds = sorted(set(range(self.count)) - self.splits.keys())
        roads = [np.flatnonzero(self.types == kind) for kind in kinds]
        if len(self.types) < _ROADS_WORTH_THREADS:
            splits = list(map(self._split_of, roads))
        else:
            splits = in_threads(lambda some, _: self._split_of(some), roads, QUIET)
        self.splits.update(zip(kinds, splits, strict=True))
        return max(sorted(self.splits), key=lambda kind: self.splits[kind].gain)

    def _split_of(self, roads: np.ndarray) -> Split:
        best = Split(-1.0, roads[:0])
        if len(roads) < 2:
            return best
        whole = Group.whole(self.traits.take(roads), self.weights[roads], self.smallest)
        misfit, before = whole._misfit(), whole.traits.fits(whole.centres)[0]
        directions = np.linalg.eigh(((misfit * whole.weights) @ misfit.T).astype(float))[1][:, ::-1]
        for direction in directions.T[:_DIRECTIONS]:
            halves = replace(
                whole, types=_halves(direction @ misfit, whole.weights), count=2, splits={}
            ).settled(_ROUNDS)
            gain = float((halves.traits.fits(halves.centres).max(axis=0) - before) @ whole.weights)
            # A few odd roads are not a type, however odd.
            gain *= min(halves.sizes.min() / self.smallest, 1) ** 2
            if gain > best.gain:
                best = Split(gain, roads[halves.types == halves.sizes.argmin()])
        return best


def _halves(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """0 or 1 for each value: the cut that leaves the least variance."""
    order = np.argsort(values, kind="stable")
    below, sums = np.cumsum(weights[order]), np.cumsum((values * weights)[order])
    between = (sums - below * sums[-1] / below[-1])[:-1] ** 2 / np.maximum(
        below * (below[-1] - below), 1e-12
    )[:-1]
    return (values > values[order[between.argmax()]]).astype(int)
