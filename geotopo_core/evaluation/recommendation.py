"""How many types suit the data, judged from the scores of many fits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..defaults import evaluation as defaults

_DETAIL = {
    "likelihood": "predicting words that were hidden from the fit",
    "npmi": "how well each type's top words belong together",
}


class Measured(NamedTuple):
    """The mean and standard deviation of a measure over `runs` seeds, or pairs of seeds."""

    measure: str
    modality: str
    method: str
    n_types: int
    mean: float
    spread: float
    runs: int


class Recommendation(NamedTuple):
    """`reason` is a few sentences."""

    method: str
    n_types: int
    reason: str


def curve(scores: Sequence[Measured], measure: str, method: str) -> dict[int, float]:
    """A measure by number of types, as the mean over the sources."""
    rows = [row for row in scores if (row.measure, row.method) == (measure, method)]
    counts = sorted({row.n_types for row in rows})
    return {n: float(np.mean([row.mean for row in rows if row.n_types == n])) for n in counts}


def detail_measure(scores: Sequence[Measured]) -> str:
    """The measure of how much a set of types tells."""
    return "likelihood" if any(row.measure == "likelihood" for row in scores) else "npmi"


def recommend(scores: Sequence[Measured]) -> Recommendation:
    """The fewest types that tell most of what more would, among those that a map can show and a rerun finds.

    It is made for the default method, or else for the first of the paper's that was compared.
    """
    method = min({row.method for row in scores}, key=defaults.COMPARED_METHODS.index)
    tried, measure = list(curve(scores, "typed", method)), detail_measure(scores)
    detail, agreement = curve(scores, measure, method), curve(scores, "seed_agreement", method)
    legible = [n for n in tried if n <= max(defaults.LEGIBLE_TYPES, tried[0])]
    best = max(agreement.get(n, 0) for n in legible)
    least = min(defaults.STEADY_AGREEMENT, best - defaults.STEADY_SLACK)
    steady = [n for n in legible if agreement.get(n, best) >= least]
    told = {n: detail.get(n, 0) - min(detail.get(other, 0) for other in legible) for n in legible}
    most = max(told[n] for n in steady)
    chosen = next(n for n in steady if told[n] >= defaults.ENOUGH_GAIN * most)

    def reasons() -> Iterator[str]:
        if len(tried) == 1:
            yield "No other number was tried."
        elif told[chosen] > 0 and max(told.values()) > told[chosen]:
            share = told[chosen] / max(told.values())
            yield f"They bring {share:.0%} of what up to {legible[-1]} types gain in {_DETAIL[measure]}."
        elif told[chosen] > 0:
            yield f"Of up to {legible[-1]} types, they do best in {_DETAIL[measure]}."
        elif len(steady) > 1:
            yield "More types tell no more about the streets."
        if agreement.get(chosen, 0) > 0.995:
            yield "Every run gives the same map."
        elif chosen in agreement:
            verdict = (
                "much the same map"
                if agreement[chosen] >= defaults.STEADY_AGREEMENT
                else "another map in places"
            )
            yield f"A second run gives {verdict}: runs agree {agreement[chosen]:.2f}, where 1 is fully."
        else:
            yield "With one run each, it is not known whether a second would give the same map."
        if shaky := [n for n in legible if n > chosen and n not in steady]:
            yield f"With {shaky[0]} types they agree only {agreement[shaky[0]]:.2f}."
        if tried[-1] > legible[-1]:
            yield f"More than {defaults.LEGIBLE_TYPES} types cannot be told apart on a map."
        elif chosen == tried[-1] > tried[0] and chosen < defaults.LEGIBLE_TYPES:
            yield "It is the most that were tried, so more may do better still."

    return Recommendation(method, chosen, " ".join(reasons()))
