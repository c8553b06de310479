"""Bootstrap intervals for the difference between two locators."""

from collections.abc import Mapping

import numpy as np

from geotopo_core.evaluation.location import HeldOutGuesses


def differences(
    first: HeldOutGuesses, second: HeldOutGuesses, random_state: int = 0, n_draws: int = 1000
) -> Mapping[str, tuple[float, float]]:
    """95% intervals of first minus second on the photos that both answered, by redrawing whole authors."""
    _, left, right = np.intersect1d(first.rows, second.rows, return_indices=True)
    authors = np.unique(first.authors[left], return_inverse=True)[1]
    km = first.error_m[left] / 1000, second.error_m[right] / 1000
    orders = [np.argsort(errors) for errors in km]
    rng, count, draws = np.random.default_rng(random_state), authors.max() + 1, []
    for _ in range(n_draws):
        copies = np.bincount(rng.integers(count, size=count), minlength=count)[authors]
        weights = copies / copies.sum()
        scores = [
            (
                weights @ errors,
                errors[order[np.searchsorted(np.cumsum(weights[order]), 0.5)]],
                weights @ (errors <= 1),
            )
            for errors, order in zip(km, orders, strict=True)
        ]
        draws.append(np.subtract(scores[0], scores[1]))
    lows, highs = np.quantile(draws, [0.025, 0.975], axis=0)
    return dict(zip(("mean_km", "median_km", "within_1_km"), zip(lows, highs, strict=True), strict=True))
