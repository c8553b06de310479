"""Types nested inside uses: a road's cues say how likely each use is, and its traits which type of it."""

from dataclasses import dataclass

import numpy as np

from ...defaults import profiles as defaults
from ...defaults import streets as street_defaults
from ...defaults.streets import USES
from ...progress import Progress
from .splitting import Group
from .traits import Traits


@dataclass(frozen=True, eq=False)
class Mixture:
    """For each type: its use's index in `USES`, its mean traits, its size, and its use's temperature."""

    uses: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray
    temperatures: np.ndarray

    def shares(self, scores: np.ndarray, traits: Traits) -> np.ndarray:
        """Types x roads, from the `scores` of uses x roads."""
        present = np.unique(self.uses)
        shares = np.empty((len(self.uses), scores.shape[1]), np.float32)
        for use, likely in zip(present, softmax(_only(present, scores)), strict=True):
            own = self.uses == use
            fits = traits.fits(self.centres[own])
            fits /= self.temperatures[own, None].astype(np.float32)
            fits += np.log(self.sizes[own, None]).astype(np.float32)
            shares[own] = likely.astype(np.float32) * softmax(fits)
        return shares


def softmax(scores: np.ndarray) -> np.ndarray:
    # Numbers too small for float32 would slow every product that follows.
    odds = scores - scores.max(axis=0)
    np.exp(np.maximum(odds, -50, out=odds), out=odds)
    odds /= odds.sum(axis=0)
    return odds


def fit_mixture(
    scores: np.ndarray,
    traits: Traits,
    metres: np.ndarray,
    ranks: np.ndarray,
    n_types: int | None,
    progress: Progress,
) -> tuple[Mixture, dict[int, float], list[float]]:
    """Each use that the city has gets a type. Then the type that gains most is split, again and again.

    Each road weighs its `metres`, and those with the lowest `ranks` are searched. Nothing is drawn at random.
    Gives the mixture, the score of each number of types if that was left open, and the fit after each split.
    """
    uses = choose_uses(scores, metres, n_types or len(USES))
    smallest = np.clip(
        defaults.SMALLEST_TYPE_M, defaults.SMALLEST_SHARE * metres.sum(), defaults.LARGE_SHARE * metres.sum()
    )
    groups, shares = [], softmax(_only(uses, scores))
    # A faint share of every street in town adds up, but does not make a use any larger on the map.
    lengths = np.bincount(shares.argmax(axis=0), metres, len(uses))
    for likely, length in zip(shares, lengths, strict=True):
        candidates = np.flatnonzero(likely * metres > 0.25 * likely[metres > 0].max() * metres)
        roads = np.sort(candidates[np.argsort(ranks[candidates], kind="stable")[: defaults.SEARCH_ROADS]])
        weights = (likely * metres)[roads]
        groups.append(Group.whole(traits.take(roads), weights * (length / weights.sum()), smallest))
    say = _say(np.array([group.metres for group in groups]))

    steps = [groups]
    most = n_types or int(
        np.clip(np.sqrt(np.count_nonzero(metres) / 2), max(len(uses), 2), street_defaults.MOST_CHOSEN_TYPES)
    )
    for _, step in progress.steps(range(most - len(uses))):
        step(0)
        best = int(np.argmax(say * [group.gain / group.count for group in groups]))
        groups = [group.split() if index == best else group for index, group in enumerate(groups)]
        steps.append(groups)

    choice = {}
    if not n_types:
        for count, tried in enumerate(progress.part(1, 1).each(steps), len(uses)):
            if count > 1:
                saved = np.average(
                    [group.nats_saved for group in tried], weights=say * [group.metres for group in tried]
                )
                choice[count] = float(saved - street_defaults.TYPE_MUST_SAVE_NATS * (count - len(uses)))
        steps = steps[: max(choice, key=choice.__getitem__) - len(uses) + 1]
    trace = [sum(group.fit for group in tried) / metres.sum() for tried in steps]
    return _mixture(uses, [group.settled() for group in progress.part(1, 1).each(steps[-1])]), choice, trace


def choose_uses(scores: np.ndarray, metres: np.ndarray, most: int) -> np.ndarray:
    """The uses that lead on enough street. Of too many, those go whose roads best fit another."""
    uses, total = np.arange(len(scores)), metres.sum()
    least = min(defaults.FEW_BLOCKS_M, defaults.LARGE_SHARE * total)
    smallest = np.full(len(uses), np.clip(defaults.SMALLEST_SHARE * total, least, defaults.SMALLEST_TYPE_M))
    smallest[USES.index("unknown")] = defaults.SMALLEST_UNKNOWN_SHARE * total
    while len(uses) > 1:
        left = _only(uses, scores)
        leading = left.argmax(axis=0)
        lengths = np.bincount(leading, metres, len(uses))
        if (lengths < smallest[uses]).any():
            uses = np.delete(uses, (lengths / smallest[uses]).argmin())
        elif len(uses) > most:
            second, first = np.partition(left, -2, axis=0)[-2:]
            loss = np.bincount(leading, metres * (first - second), len(uses))
            uses = np.delete(uses, (loss * _say(lengths)).argmin())
        else:
            break
    return uses


def _only(uses: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The scores of some uses. The rest leave their roads to the next, but bars and hotels to shops."""
    kept = scores[uses]
    heir = uses == USES.index("shopping")
    for use in np.setdiff1d([USES.index("nightlife"), USES.index("visitor")], uses):
        kept[heir] = np.logaddexp(kept[heir], scores[use])
    return kept


def _say(metres: np.ndarray) -> np.ndarray:
    """What a metre of each use counts for."""
    return (metres + defaults.QUARTER_M) ** -defaults.SMALL_USES_FIRST


def _mixture(uses: np.ndarray, groups: list[Group]) -> Mixture:
    """Types come in the order of their uses, and within one the plainest first.

    The halves of a split are often nearly as long, so by length a little noise would swap their colours.
    """
    counts = [len(group.centres) for group in groups]
    sizes = np.concatenate([group.sizes / group.metres for group in groups]) + 1e-6
    order = np.lexsort((np.concatenate([group.marks for group in groups]), np.repeat(uses, counts)))
    temperatures = np.repeat([max(group.lead / defaults.LEAD_NATS, 1e-6) for group in groups], counts)
    return Mixture(
        np.repeat(uses, counts),
        np.vstack([group.centres for group in groups])[order],
        sizes[order],
        temperatures,
    )
