"""Fit the shipped footfall model to the cities with pedestrian counts.

python -m benchmarks.tuning.footfall_model DATA
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from benchmarks.inputs.footfall import COUNTED, CountedCity
from geotopo_core.analysis.footfall_model import COEFFICIENTS_FILE, feature_names

# A model is fitted for each set of amounts that a user may have, the fullest first.
INPUTS = (
    ["length", "floor", "destinations"],
    ["length", "destinations"],
    ["length", "floor"],
    ["length"],
)
PENALTY = 0.03


def fit(cities: list[CountedCity], names: list[str]) -> np.ndarray:
    """Ridge regression, centred in each city and with each city weighing the same.

    No coefficient may be negative, so that more shops or a new link never count against a street.
    """
    tables = [np.column_stack([c.counts.streets @ c.measures.features(names), c.counts.logs]) for c in cities]
    table = np.vstack([each - each.mean(axis=0) for each in tables])
    weights = np.concatenate([np.full(len(each), 1 / len(each) / len(cities)) for each in tables])
    return Ridge(PENALTY, fit_intercept=False, positive=True).fit(table[:, :-1], table[:, -1], weights).coef_


def main() -> None:
    cities, models = [CountedCity.load(Path(sys.argv[1]), name) for name in COUNTED], {}
    for inputs in INPUTS:
        names = feature_names(inputs)
        models[", ".join(inputs)] = dict(zip(names, fit(cities, names).round(3).tolist(), strict=True))
    COEFFICIENTS_FILE.write_text(json.dumps(models, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
