"""The regression behind `predict_outcome` beside scikit-learn's exact SVR, in time and in accuracy.

python -m benchmarks.regression DATA [--folds 2]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.san_francisco import SanFrancisco
from geotopo_core.evaluation.outcome import rmse, spearman
from geotopo_core.evaluation.svr import svr_predict


def exact_predict(train: np.ndarray, outcome: np.ndarray, test: np.ndarray) -> np.ndarray:
    steps = make_pipeline(StandardScaler(), SimpleImputer(), SVR(gamma="auto", cache_size=1000))
    return TransformedTargetRegressor(steps, transformer=StandardScaler()).fit(train, outcome).predict(test)


def compared(features: np.ndarray, outcome: np.ndarray, n_folds: int) -> list[dict[str, object]]:
    folds = np.random.default_rng(0).permutation(len(outcome)) % 10
    observed = np.concatenate([outcome[folds == fold] for fold in range(n_folds)])
    svr_predict(features[:9], np.arange(9.0), features[:9], exact_rows=0)
    rows: list[dict[str, object]] = []
    for name, predict in {"GeoTopo": svr_predict, "scikit-learn": exact_predict}.items():
        start = time.perf_counter()
        tests = [folds == fold for fold in range(n_folds)]
        predicted = np.concatenate(
            [predict(features[~test], outcome[~test], features[test]) for test in tests]
        )
        rows.append(
            {
                "Streets": f"{len(outcome):,}",
                "Regression": name,
                "Seconds a fold": f"{(time.perf_counter() - start) / n_folds:.3f}",
                "RMSE": f"{rmse(observed, predicted):.3f}",
                "Spearman": f"{spearman(observed, predicted):.3f}",
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds san_francisco/")
    parser.add_argument("--folds", type=int, default=2, choices=range(1, 11), help="how many of ten to run")
    arguments = parser.parse_args()
    city = SanFrancisco(arguments.data)
    features = np.column_stack([city.demographics, gt.discover(city.streets, city.words).shares])
    assaults = city.paper_counts("assault")
    print("Assaults from demographics and ten types, random folds, one thread.\n")
    with threadpool_limits(1):
        subset = compared(features[city.subset], assaults[city.subset], arguments.folds)
        print_table(subset + compared(features, assaults, arguments.folds))


if __name__ == "__main__":
    main()
