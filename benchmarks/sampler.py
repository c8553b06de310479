"""WM-LDA's sampler beside tomotopy's LDA, on the same corpus with the same priors and threads.

    python -m benchmarks.sampler [--parts tomotopy scaling] [--corpus long short] [--types 10 50 100]

To measure without AVX-512, run it with `--avx2`.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from timeit import timeit

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import gammaln

from benchmarks.tables import print_table
from geotopo_core.defaults.streets import ALPHA, BETA
from geotopo_core.prefetch import prefetch
from geotopo_core.street_types.lda.sampler import Chain
from geotopo_core.street_types.lda.simd import LANES, load, multiply_add, splat, total
from geotopo_core.street_types.lda.threads import Threads

# Streets and mean words per street: five million tokens either way.
CORPORA = {"long": (25_000, 200), "short": (250_000, 20)}
TARGETS = {"long": 4, "short": 3}
N_WORDS = 10_000
PLANTED_TYPES = 40


@dataclass(frozen=True)
class Run:
    """Seconds of sampling up to the end of each sweep, and log p(w, z) per token after it."""

    seconds: np.ndarray
    likelihoods: np.ndarray

    def seconds_to(self, likelihood: float) -> float:
        reached = np.flatnonzero(self.likelihoods >= likelihood)
        return float(self.seconds[reached[0]]) if len(reached) else np.inf


def make_corpus(n_streets: int, mean_length: int, seed: int) -> sparse.csr_array:
    """Streets of log-normal length, drawn from LDA whose types reweight one Zipf law."""
    random = np.random.default_rng(seed)
    lengths = np.maximum(1, random.lognormal(np.log(mean_length) - 0.32, 0.8, n_streets).round()).astype(int)
    per_type = random.multinomial(lengths, random.dirichlet(np.full(PLANTED_TYPES, 0.1), n_streets))
    zipf = 1 / np.arange(10, N_WORDS + 10)
    streets, words = [], []
    for counts in per_type.T:
        shares = zipf * random.gamma(0.1, size=N_WORDS)
        streets.append(np.repeat(np.arange(n_streets, dtype=np.int32), counts))
        drawn = np.repeat(np.arange(N_WORDS), random.multinomial(counts.sum(), shares / shares.sum()))
        words.append(random.permutation(drawn))
    _, columns = np.unique(np.concatenate(words), return_inverse=True)
    index = (np.concatenate(streets), columns.astype(np.int32))
    return sparse.csr_array((np.ones(len(columns), np.int32), index))


def joint_likelihood(street_counts: np.ndarray, word_counts: np.ndarray) -> float:
    """The collapsed log p(w, z) per token, which is what tomotopy's `ll_per_word` reports."""

    def dirichlet_multinomial(counts: np.ndarray, prior: float) -> float:
        mass = counts.shape[1] * prior
        how_often = np.bincount(counts.ravel())
        cells = how_often @ (gammaln(np.arange(len(how_often)) + prior) - gammaln(prior))
        return cells + (gammaln(mass) - gammaln(counts.sum(axis=1) + mass)).sum()

    joint = dirichlet_multinomial(street_counts, ALPHA) + dirichlet_multinomial(word_counts.T, BETA)
    return joint / street_counts.sum()


def run_geotopo(corpus: sparse.csr_array, n_types: int, n_threads: int, sweeps: int, goal: float) -> Run:
    """At least `sweeps` sweeps, and up to twice as many until `goal` is reached."""
    chain = Chain([corpus], np.ones(1), n_types, ALPHA, BETA, seed=0)
    seconds: list[float] = []
    likelihoods: list[float] = []
    with Threads(n_threads) as threads:
        while len(seconds) < sweeps or (max(likelihoods) < goal and len(seconds) < 2 * sweeps):
            start = time.perf_counter()
            chain.sweep(threads)
            seconds.append(time.perf_counter() - start)
            if len(seconds) % 2 or len(seconds) < 0.7 * sweeps:
                likelihoods.append(-np.inf)  # Measuring takes longer than a sweep.
            else:
                counts = chain.street_counts[:, :n_types], chain.vocabulary_counts()[0][:, :n_types]
                likelihoods.append(joint_likelihood(*counts))
    return Run(np.cumsum(seconds), np.array(likelihoods))


@njit(nogil=True)
def _read_rows(
    rows: np.ndarray, words: np.ndarray, street_counts: np.ndarray, word_counts: np.ndarray
) -> float:
    sums = splat(0.0)
    for token in range(len(rows)):
        products, ahead = splat(0.0), min(token + 2 * LANES, len(rows) - 1)
        for column in range(0, street_counts.shape[1], LANES):
            prefetch(street_counts, (rows[ahead], column))
            prefetch(word_counts, (words[ahead], column))
            street, word = load(street_counts, rows[token], column), load(word_counts, words[token], column)
            products = multiply_add(street, word, products)
        sums = sums + products
    return total(sums)


def scaling(name: str, corpus: sparse.csr_array, options: argparse.Namespace) -> list[dict[str, str]]:
    """One thread beside two, and beside the floor of any dense sampler: multiplying two rows a token.

    Two chains that share nothing show what the machine's second core is worth at that moment.
    """
    rows = []
    with Threads(1) as one, Threads(2) as two, ThreadPoolExecutor(2) as pool:
        for n_types in options.types:
            chain, twin = (Chain([corpus], np.ones(1), n_types, ALPHA, BETA, seed=0) for _ in range(2))
            (tokens,) = chain.modalities
            contestants: list[Callable[..., object]] = [
                partial(chain.sweep, one),
                partial(chain.sweep, two),
                lambda both=(chain, twin): list(pool.map(Chain.sweep, both, (one, one))),
                partial(_read_rows, tokens.rows, tokens.words, tokens.street_counts, tokens.word_counts),
            ]
            # Taking turns cancels a drift in the machine's speed.
            seconds = np.array([[timeit(each, number=1) for each in contestants] for _ in range(9)])
            _, threads, twins, floor = np.median(seconds[:, :1] / seconds, axis=0)
            rows.append(
                {
                    "corpus": name,
                    "types": str(n_types),
                    "two threads over one (target 1.8x)": f"{threads:.2f}x",
                    "two separate chains": f"{2 * twins:.2f}x",
                    "one thread's time over the floor": f"{floor:.1f}x",
                }
            )
    return rows


def run_tomotopy(
    documents: list[list[str]], n_types: int, n_threads: int, sweeps: int
) -> tuple[float, float]:
    """The seconds that `sweeps` sweeps take, without set-up, and the likelihood after them."""
    import tomotopy

    model = tomotopy.LDAModel(k=n_types, alpha=ALPHA, eta=BETA, seed=0)
    for words in documents:
        model.add_doc(words)
    model.optim_interval = 0  # It would otherwise learn alpha: another model.
    warnings.filterwarnings("ignore", "The training result may differ")
    model.train(0, workers=n_threads)
    start = time.perf_counter()
    model.train(sweeps, workers=n_threads)
    return time.perf_counter() - start, model.ll_per_word


def as_documents(corpus: sparse.csr_array) -> list[list[str]]:
    names = np.array([f"w{word}" for word in range(corpus.shape[1])], object)
    tokens = names[np.repeat(corpus.indices, corpus.data)].tolist()
    return [tokens[first:stop] for first, stop in pairwise([0, *np.cumsum(corpus.sum(axis=1))])]


def beside_tomotopy(name: str, corpus: sparse.csr_array, options: argparse.Namespace) -> list[dict[str, str]]:
    documents, sweeps = as_documents(corpus), options.sweeps
    millions = corpus.sum() * sweeps / 1e6
    run_geotopo(corpus[:100], 2, 1, 2, -np.inf)  # Loads the kernels.
    rows = []
    for n_types in options.types:
        for n_threads in options.threads:
            peer_seconds, goal = run_tomotopy(documents, n_types, n_threads, sweeps)
            run = run_geotopo(corpus, n_types, n_threads, sweeps, goal)
            seconds = run.seconds[sweeps - 1]
            rows.append(
                {
                    "corpus": name,
                    "types": str(n_types),
                    "threads": str(n_threads),
                    "M tokens/s": f"{millions / seconds:.0f}",
                    "tomotopy": f"{millions / peer_seconds:.1f}",
                    "ratio": f"{peer_seconds / seconds:.1f}x",
                    "to its likelihood": f"{peer_seconds / run.seconds_to(goal):.1f}x",
                    "target": f"{TARGETS[name]}x",
                    "likelihood": f"{run.likelihoods[sweeps - 1]:.3f}",
                    "tomotopy's": f"{goal:.3f}",
                }
            )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"tomotopy": beside_tomotopy, "scaling": scaling}
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--corpus", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--types", nargs="+", type=int, default=[10, 50, 100])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--sweeps", type=lambda text: int(text) // 2 * 2, default=10)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--avx2", action="store_true", help="compile both samplers for AVX2 at most")
    options = parser.parse_args()
    if options.avx2 and "NUMBA_CPU_NAME" not in os.environ:
        limits = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": "", "TOMOTOPY_ISA": "avx2"}
        command = [sys.executable, "-m", "benchmarks.sampler", *sys.argv[1:]]
        sys.exit(subprocess.run(command, env=os.environ | limits).returncode)
    for name in options.corpus:
        n_streets, mean_length = CORPORA[name]
        corpus = make_corpus(round(n_streets * options.scale), mean_length, options.seed)
        for part in options.parts:
            print_table(parts[part](name, corpus, options))


if __name__ == "__main__":
    main()
