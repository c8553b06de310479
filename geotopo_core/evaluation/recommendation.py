"""Recommend a number of types from the scores of many fits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..defaults import evaluation as defaults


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
    """A method and a number of types, and the facts that they were chosen by."""

    method: str
    n_types: int
    tried: list[int]
    gain: float  # as a share of the greatest gain in detail over the worst number
    agreement: float | None  # between two runs
    unsteady: list[int]  # larger numbers of types, on which runs agree too little


def curve(scores: Sequence[Measured], measure: str, method: str) -> dict[int, float]:
    """Return a measure by number of types, as the mean over the sources."""
    rows = [row for row in scores if (row.measure, row.method) == (measure, method)]
    counts = sorted({row.n_types for row in rows})
    return {n: float(np.mean([row.mean for row in rows if row.n_types == n])) for n in counts}


def detail_measure(scores: Sequence[Measured]) -> str:
    """Name the measure of how much detail a set of types captures."""
    return "likelihood" if any(row.measure == "likelihood" for row in scores) else "npmi"


def recommend(scores: Sequence[Measured]) -> Recommendation:
    """Choose the fewest types that bring most of the gain, among those that are legible and repeatable.

    It is made for the default method, or else for the first of the paper's that was compared.
    """
    method = min({row.method for row in scores}, key=defaults.COMPARED_METHODS.index)
    tried, measure = list(curve(scores, "typed", method)), detail_measure(scores)
    detail, agreement = curve(scores, measure, method), curve(scores, "seed_agreement", method)
    legible = [n for n in tried if n <= max(defaults.LEGIBLE_TYPES, tried[0])]
    best = max(agreement.get(n, 0) for n in legible)
    least = min(defaults.STEADY_AGREEMENT, best - defaults.STEADY_SLACK)
    steady = [n for n in legible if agreement.get(n, best) >= least]
    gains = {n: detail.get(n, 0) - min(detail.get(other, 0) for other in legible) for n in legible}
    most = max(gains[n] for n in steady)
    chosen = next(n for n in steady if gains[n] >= defaults.ENOUGH_GAIN * most)

    gain = gains[chosen] / (max(gains.values()) or 1)
    unsteady = [n for n in legible if n > chosen and n not in steady]
    return Recommendation(method, chosen, tried, gain, agreement.get(chosen), unsteady)
