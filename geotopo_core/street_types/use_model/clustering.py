"""Divide each use into types by bisecting k-means, with no random start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...defaults import use_model as defaults
from ...defaults.streets import MOST_CHOSEN_TYPES, TYPE_MUST_SAVE_NATS
from ...defaults.uses import USE_TABLE, USES
from ...progress import Progress
from .classifier import softmax
from .cluster_features import ClusterFeatures

# With more types than this in a use, a split no longer moves the other types until the end.
_MOST_REFINED_TYPES = 16
# A type's best split is sought again once this share of its roads have come or gone.
_RESPLIT_FRACTION = 0.1


@dataclass(frozen=True, eq=False)
class Clustering:
    """The roads of one use, each weighing so many metres, and the type of each.

    A type should have at least `smallest_m`. `splits` caches each type's best split: its gain and its roads.
    """

    features: ClusterFeatures
    weights: np.ndarray
    smallest_m: float
    types: np.ndarray
    count: int = 1
    splits: dict[int, tuple[float, np.ndarray]] = field(default_factory=dict)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.types, self.weights, self.count)

    @cached_property
    def centres(self) -> np.ndarray:
        return self.features.centres((self.types == np.arange(self.count)[:, None]) * self.weights)

    def merged(self, roads: np.ndarray | slice = slice(None)) -> "Clustering":
        """Some of the roads, as one type."""
        features = ClusterFeatures(self.features.rows[:, roads], self.features.block_of)
        return Clustering(features, self.weights[roads], self.smallest_m, 0 * self.types[roads])

    def scatter(self) -> np.ndarray:
        """The weighted scatter matrix of the roads around their types' centres."""
        residuals = self.features.residuals(self.centres.T[:, self.types])
        return np.asarray((residuals * self.weights) @ residuals.T)

    def mean_margin(self) -> float:
        """By how much a road fits its best type better than its second, on average."""
        fits = np.sort(self.features.similarity(self.centres), axis=0)
        return float(np.average(fits[-1] - fits[-2], weights=self.weights)) if self.count > 1 else 1.0

    def best_split(self) -> tuple[float, int]:
        """The largest gain that a split brings, and the type to split."""
        for kind in set(range(self.count)) - self.splits.keys():
            self.splits[kind] = self._bisect(np.flatnonzero(self.types == kind))
        kind = max(range(self.count), key=lambda kind: self.splits[kind][0])
        return self.splits[kind][0], kind

    def split(self) -> "Clustering":
        best, types = self.best_split()[1], self.types.copy()
        types[self.splits[best][1]] = self.count
        kept = {kind: split for kind, split in self.splits.items() if kind != best}
        parted = replace(self, types=types, count=self.count + 1, splits=kept)
        return parted if self.count > _MOST_REFINED_TYPES else parted.run_lloyd(10)

    def run_lloyd(self, most_rounds: int) -> "Clustering":
        """Move each road to its nearest centre until none moves."""
        result = self
        for _ in range(most_rounds):
            types = result.features.similarity(result.centres).argmax(axis=0)
            if (types == result.types).all():
                break
            result = replace(result, types=types, splits={})
        moved = result.types != self.types
        changes = np.bincount(np.append(self.types[moved], result.types[moved]), minlength=self.count)
        stale = changes > _RESPLIT_FRACTION * np.bincount(self.types, minlength=self.count)
        result.splits.update({kind: split for kind, split in self.splits.items() if not stale[kind]})
        return result

    @cached_property
    def nats_saved(self) -> float:
        """Minimum description length: what a road's type saves, less the cost of stating type and centre."""
        total, within = self.merged().scatter(), self.scatter()
        # Without a floor, a feature that the types explain wholly would be worth any number of types.
        floor = (0.005 * np.trace(total) + 1e-12) * np.eye(len(total))
        saved = np.linalg.slogdet(total + floor)[1] - np.linalg.slogdet(within + floor)[1]
        sizes = self.sizes[self.sizes > 0] / self.weights.sum()
        return float(saved / 2 + sizes @ np.log(sizes) - (self.count - 1) * len(total) / len(self.weights))

    def _bisect(self, roads: np.ndarray) -> tuple[float, np.ndarray]:
        """Try a cut across each of the three main axes. Return the best gain, and the smaller half."""
        best = -1.0, roads[:0]
        if len(roads) < 2:
            return best
        whole = self.merged(roads)
        residuals = whole.features.residuals(whole.centres.T)
        before = whole.features.similarity(whole.centres)
        for axis in np.linalg.eigh(((residuals * whole.weights) @ residuals.T).astype(float))[1].T[:-4:-1]:
            halves = replace(whole, types=_otsu(axis @ residuals, whole.weights), count=2).run_lloyd(10)
            gain = float((halves.features.similarity(halves.centres).max(axis=0) - before[0]) @ whole.weights)
            # A few odd roads are not a type, however odd.
            gain *= min(halves.sizes.min() / self.smallest_m, 1) ** 2
            if gain > best[0]:
                best = gain, roads[halves.types == halves.sizes.argmin()]
        return best


def _otsu(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """0 or 1 for each value, by the threshold that leaves the least variance."""
    order = np.argsort(values, kind="stable")
    below, sums = np.cumsum(weights[order]), np.cumsum((values * weights)[order])
    between = (sums - below * sums[-1] / below[-1]) ** 2 / np.maximum(below * (below[-1] - below), 1e-12)
    return (values > values[order[between[:-1].argmax()]]).astype(int)


def cluster_uses(
    scores: np.ndarray,
    features: ClusterFeatures,
    metres: np.ndarray,
    order: np.ndarray,
    n_types: int | None,
    progress: Progress,
) -> tuple[dict[str, np.ndarray], dict[int, float]]:
    """Give each use of the city one type, then split the type that gains most until there are `n_types`.

    Each road weighs its `metres`, and a large use is sampled from the start of `order`.
    Return the parameters for `type_shares`, and the score of each number of types if `n_types` is None.
    """
    uses, total = choose_uses(scores, metres, n_types or len(USES)), metres.sum()
    smallest = np.clip(
        defaults.SMALLEST_TYPE_M, defaults.SMALLEST_SHARE * total, defaults.LARGEST_MINIMUM_SHARE * total
    )
    probabilities, clusterings = softmax(_among(uses, scores)), []
    lengths = np.bincount(probabilities.argmax(axis=0), metres, len(uses))
    for own, length in zip(probabilities, lengths, strict=True):
        likely = (metres > 0) & (own > 0.25 * own[metres > 0].max())
        roads = np.sort(order[likely[order]][: defaults.SAMPLED_ROADS])
        weights = (own * metres)[roads]
        clusterings.append(
            Clustering(features.take(roads), weights * length / weights.sum(), smallest, 0 * roads)
        )
    # Nobody needs two kinds of motorway while anything else can be split.
    importance = _length_weight(lengths) * np.where(np.array(uses) == "through", 0.1, 1)

    steps = [clusterings]
    most = n_types or int(
        np.clip(np.sqrt(np.count_nonzero(metres) / 2), max(len(uses), 2), MOST_CHOSEN_TYPES)
    )
    for _ in progress.each(range(most - len(uses))):
        best = np.argmax(importance * [each.best_split()[0] / each.count for each in steps[-1]])
        steps.append([each.split() if index == best else each for index, each in enumerate(steps[-1])])
    choice = {
        count: float(np.average([each.nats_saved for each in step], weights=importance * lengths))
        - TYPE_MUST_SAVE_NATS * (count - len(uses))
        for count, step in enumerate(progress.paused().each(steps), len(uses))
        if not n_types and count > 1
    }
    chosen = steps[max(choice, key=choice.__getitem__) - len(uses) if choice else -1]
    return _parameters(uses, [each.run_lloyd(50) for each in progress.paused().each(chosen)]), choice


def _parameters(uses: Sequence[str], clusterings: Sequence[Clustering]) -> dict[str, np.ndarray]:
    """Types come in the order of their uses, and within a use the one with the least of everything first.

    The halves of a split are often nearly as long, so by length a little noise would swap their colours.
    """
    centres, sizes, counts = [], [], [each.count for each in clusterings]
    for each in clusterings:
        block_of = each.features.block_of
        order = np.argsort(
            each.centres @ (each.features.rows[len(block_of) :] @ each.weights)[block_of], kind="stable"
        )
        centres.append(each.centres[order])
        sizes.append(each.sizes[order] / each.weights.sum() + 1e-6)
    temperatures = [max(each.mean_margin() / defaults.TYPE_MARGIN_NATS, 1e-6) for each in clusterings]
    return {
        "type_uses": np.repeat(uses, counts),
        "centres": np.vstack(centres),
        "sizes": np.concatenate(sizes),
        "temperatures": np.repeat(temperatures, counts),
    }


def type_shares(
    scores: np.ndarray, features: ClusterFeatures, parameters: Mapping[str, np.ndarray]
) -> np.ndarray:
    """The probability of a use times that of each type within it, shape (n_types, n_roads)."""
    type_uses = parameters["type_uses"]
    uses = list(dict.fromkeys(type_uses.tolist()))
    shares = features.similarity(parameters["centres"])
    shares /= parameters["temperatures"][:, None]
    shares += np.log(parameters["sizes"])[:, None]
    for use, probability in zip(uses, softmax(_among(uses, scores)), strict=True):
        shares[type_uses == use] = probability * softmax(shares[type_uses == use])
    return shares


def choose_uses(scores: np.ndarray, metres: np.ndarray, most: int) -> list[str]:
    """The uses that are the likeliest on enough street. Of too many, drop those that lose least by it."""
    uses, total = list(USES), metres.sum()
    few_blocks = min(defaults.FEW_BLOCKS_M, defaults.LARGEST_MINIMUM_SHARE * total)
    smallest = np.clip(defaults.SMALLEST_SHARE * total, few_blocks, defaults.SMALLEST_TYPE_M)
    while len(uses) > 1:
        left = _among(uses, scores)
        leading = left.argmax(axis=0)
        lengths = np.bincount(leading, metres, len(uses))
        enough = lengths / np.where(
            np.array(uses) == "unknown", defaults.SMALLEST_UNKNOWN_SHARE * total, smallest
        )
        if enough.min() < 1:
            del uses[enough.argmin()]
        elif len(uses) > most:
            second, first = np.partition(left, -2, axis=0)[-2:]
            loss = np.bincount(leading, metres * (first - second), len(uses))
            del uses[(loss * _length_weight(lengths)).argmin()]
        else:
            break
    return uses


def _among(uses: Sequence[str], scores: np.ndarray) -> np.ndarray:
    """The scores of some uses. One that is left out adds its probability to its parent's."""
    kept = scores[[USES.index(use) for use in uses]]
    for name, own in zip(USES, scores, strict=True):
        if name not in uses and (parent := USE_TABLE[name].parent) in uses:
            kept[uses.index(parent)] = np.logaddexp(kept[uses.index(parent)], own)
    return kept


def _length_weight(length_m: np.ndarray) -> np.ndarray:
    """The weight of a metre of each use."""
    return (length_m + defaults.QUARTER_M) ** -defaults.SMALL_USES_FIRST
