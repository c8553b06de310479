"""Measure how well two classifications of the streets agree: types and a plan, or two seeds' types."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score

from ..defaults.answers import GOES_WITH
from ..progress import QUIET, Progress
from ..utils.arrays import cross_table

# A pair that holds most of a row or a column goes together, if it has this much of what chance would give.
_NEARLY = 0.85


@dataclass(frozen=True)
class PlanAgreement:
    """`table[i, j]` is the number of streets of type `types[i]` in the plan's class `classes[j]`."""

    ami: float
    types: np.ndarray
    classes: list[str]
    table: np.ndarray

    @property
    def correlation(self) -> np.ndarray:
        """The phi coefficient of each type and class, from -1 to 1."""
        return _phi(self.table)


def going_with(table: np.ndarray) -> np.ndarray:
    """Tell which rows and columns of a cross-table go together. Each with any count has a partner.

    By plain majority, a class that covers most of the city would go with nearly every row. By correlation
    alone, a row that lies mostly in that class might go with a rare one instead.
    """
    rows, columns = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    most = (2 * table > np.minimum(rows, columns)) & (table * table.sum() >= _NEARLY * rows * columns)
    goes = most | (_phi(table) >= GOES_WITH)
    largest = [(table == table.max(axis, keepdims=True)) & (table > 0) for axis in (0, 1)]
    goes |= ~goes.any(axis=1, keepdims=True) & largest[1]
    # A class such as alleys says little of use, and most of it must not count as a disagreement.
    return goes | ((3 * (table * goes).sum(axis=0) < columns) & largest[0])


def _phi(table: np.ndarray) -> np.ndarray:
    joint = table / max(table.sum(), 1)
    of_row, of_column = joint.sum(axis=1, keepdims=True), joint.sum(axis=0)
    spread = np.sqrt(np.maximum(of_row * (1 - of_row) * of_column * (1 - of_column), 1e-24))
    return np.round((joint - of_row * of_column) / spread, 12)


def plan_agreement(types: np.ndarray, plan: Sequence[str] | np.ndarray) -> PlanAgreement:
    """Compare over the streets that have a class in `plan`, where "" means none.

    Streets of type 0 (none) form one more group, so that leaving the hard streets untyped gains nothing.
    """
    labels = np.asarray(plan, dtype=str)
    planned = labels != ""
    numbers, rows = np.unique(np.asarray(types)[planned], return_inverse=True)
    classes, columns = np.unique(labels[planned], return_inverse=True)
    table = cross_table(rows, columns, (len(numbers), len(classes)))
    return PlanAgreement(float(adjusted_mutual_info_score(rows, columns)), numbers, classes.tolist(), table)


def seed_agreements(runs: Sequence[np.ndarray], progress: Progress = QUIET) -> list[float]:
    """Return the adjusted mutual information of every two runs' types, over the streets that both typed."""
    pairs = progress.each(list(combinations(runs, 2)))
    return [float(adjusted_mutual_info_score(*np.array(pair)[:, np.min(pair, axis=0) > 0])) for pair in pairs]


def matched_numbers(types: np.ndarray, reference: np.ndarray, n_types: int) -> np.ndarray:
    """Return a new number for 0 and each type, so that `types` agree most with `reference`."""
    table = cross_table(types, reference, (n_types + 1, n_types + 1))
    return np.append(0, linear_sum_assignment(table[1:, 1:], maximize=True)[1] + 1)
