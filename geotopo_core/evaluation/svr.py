"""Support vector regression with the defaults of R's e1071, as in the street paper (section 5.1).

Features and outcome are standardised on the training rows; the kernel is radial, with gamma = 1 / features.
Past `EXACT_SVR_ROWS`, the same objective is solved on a low-rank (Nyström) form of the kernel.
"""

from functools import partial

import numpy as np
from numba import njit
from scipy.linalg import lapack
from sklearn.svm import SVR

from ..defaults.evaluation import EXACT_SVR_ROWS, SVR_COST, SVR_EPSILON, SVR_LANDMARKS
from ..progress import QUIET, Progress

_ROWS_PER_STEP = 2_000
# The most passes of coordinate descent over all rows, and the passes over the active set after each.
_MAX_PASSES, _ACTIVE_PASSES = 60, 4
# The limit on libsvm's iterations.
_ITERATIONS_PER_ROW = 200
# A landmark is kept if the others leave this share of its variance unexplained.
_LEAST_PIVOT = 1e-3
# The descent stops when the duality gap is this share of the loss.
_TOLERANCE = 0.01


def svr_predict(
    train: np.ndarray,
    outcome: np.ndarray,
    test: np.ndarray,
    *,
    exact_rows: int = EXACT_SVR_ROWS,
    random_state: int = 0,
    progress: Progress = QUIET,
) -> np.ndarray:
    """Fit to `train` and its `outcome`, and predict for `test`. NaN in a feature counts as its mean."""
    train, test = _standardised(train, test)
    if not train.shape[1] or np.ptp(outcome) == 0:
        return np.full(len(test), outcome.mean())
    centre, scale, gamma = outcome.mean(), outcome.std(ddof=1), 1 / train.shape[1]
    target = (outcome - centre) / scale
    if len(train) > exact_rows:
        return centre + scale * _nystroem_predict(train, target, test, random_state, progress)
    # A matrix product gives the kernel faster than libsvm does. In single precision, the kernel of repeated
    # rows is not positive semi-definite, and libsvm, which cannot be cancelled, may then never converge.
    max_iter = _ITERATIONS_PER_ROW * len(train)
    model = SVR(kernel="precomputed", C=SVR_COST, epsilon=SVR_EPSILON, max_iter=max_iter)
    model.fit(_rbf_kernel(train, train, gamma), target)
    return centre + scale * model.predict(_rbf_kernel(test, train, gamma))


def _standardised(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop the constant columns, and scale the others by the training rows. NaN becomes 0."""
    varies = np.fmax.reduce(train, axis=0) > np.fmin.reduce(train, axis=0)
    train, test = train[:, varies].astype(float), test[:, varies].astype(float)
    centre, scale = np.nanmean(train, axis=0), np.nanstd(train, axis=0, ddof=1)
    return np.nan_to_num((train - centre) / scale), np.nan_to_num((test - centre) / scale)


def _nystroem_predict(
    train: np.ndarray, target: np.ndarray, test: np.ndarray, seed: int, progress: Progress
) -> np.ndarray:
    """Fit linear SVR to a Nyström embedding of the rows, and predict the standardised `target`."""
    rng, gamma = np.random.default_rng(seed), 1 / train.shape[1]
    # Half the landmarks go where the outcome is unusual: a few hot spots make most of the squared error.
    median = np.median(target)
    unusual = (target - median) ** 2
    probabilities = 0.5 / len(train) + 0.5 * unusual / unusual.sum()
    landmarks = train[rng.choice(len(train), min(SVR_LANDMARKS, len(train)), replace=False, p=probabilities)]
    # Cholesky's method with pivoting drops the landmarks that the others all but explain.
    factor, pivots, rank, _ = lapack.dpstrf(_rbf_kernel(landmarks, landmarks, gamma), tol=_LEAST_PIVOT)
    landmarks = landmarks[pivots[:rank] - 1].astype(np.float32)
    projection = lapack.dtrtri(np.triu(factor[:rank, :rank]))[0].astype(np.float32)

    def embed(rows: np.ndarray) -> np.ndarray:
        # The last column stays 1, for the intercept.
        embedded = np.ones((len(rows), rank + 1), np.float32)
        for step in progress.paused().slices(len(rows), _ROWS_PER_STEP):
            embedded[step, :-1] = _rbf_kernel(rows[step].astype(np.float32), landmarks, gamma) @ projection
        return embedded

    embedded = embed(train)
    squared_norms = np.einsum("ij,ij->i", embedded, embedded)
    duals, weights = np.zeros(len(train)), np.zeros(embedded.shape[1], np.float32)
    descend = partial(_coordinate_descent_pass, embedded, squared_norms, target - median, duals, weights)
    for _ in progress.each(range(_MAX_PASSES)):
        if descend(rng.permutation(len(train))) < _TOLERANCE:
            break
        # Most duals have settled at 0 or at the cost, so further passes go over the others alone (shrinking).
        active = np.flatnonzero((duals != 0) & (np.abs(duals) < SVR_COST))
        for _ in range(_ACTIVE_PASSES):
            descend(rng.permutation(active))
    return median + embed(test) @ weights.astype(float)


def _rbf_kernel(rows: np.ndarray, landmarks: np.ndarray, gamma: float) -> np.ndarray:
    exponents = rows @ (2 * gamma * landmarks.T)
    exponents -= gamma * (rows**2).sum(axis=1)[:, None]
    exponents -= gamma * (landmarks**2).sum(axis=1)
    # The floor keeps subnormal numbers, which are very slow, out of the products that follow.
    return np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)


@njit(cache=True, nogil=True, fastmath=True)
def _coordinate_descent_pass(
    rows: np.ndarray,
    squared_norms: np.ndarray,
    target: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
) -> float:
    """Run one pass of dual coordinate descent for linear SVR. Return the duality gap over the loss.

    scikit-learn's LinearSVR draws from one generator for all threads, so parallel folds would not repeat.
    """
    gap, loss, cost, epsilon = 0.0, 1e-12, SVR_COST, SVR_EPSILON
    for i in order:
        row, fitted = rows[i], np.float32(0)
        for j in range(len(row)):
            fitted += row[j] * weights[j]
        residual = target[i] - fitted
        excess = cost * max(abs(residual) - epsilon, 0.0)
        loss += excess
        gap += excess + epsilon * abs(duals[i]) - duals[i] * residual
        free = duals[i] + residual / squared_norms[i]
        dual = np.sign(free) * min(max(abs(free) - epsilon / squared_norms[i], 0.0), cost)
        if dual != duals[i]:
            step = np.float32(dual - duals[i])
            duals[i] = dual
            for j in range(len(row)):
                weights[j] += step * row[j]
    return gap / loss
