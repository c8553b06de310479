"""WM-LDA beside tomotopy's LDA: whole fits, with the same words, priors, sweeps and threads.

    python -m benchmarks.sampler [--corpus long short] [--types 10 50 100] [--threads 1 2] [--native]

Set-up is on the clock for both, and both are held to AVX2 unless --native is given. tomotopy has one
vocabulary, so it gets the modalities joined. The likelihood is log p(w, z) per token after the last sweep.
"""

import argparse
import time
import warnings
from itertools import pairwise, product

import numpy as np
from scipy import sparse
from scipy.special import gammaln

import geotopo_core as gt
from benchmarks.harness.processes import hold_to_avx2
from benchmarks.harness.tables import print_table
from geotopo_core.defaults.streets import ALPHA, BETA
from geotopo_core.progress import Progress
from geotopo_core.street_types.lda.sampler import Chain
from geotopo_core.street_types.lda.wmlda import Matrices

# Each modality's tokens and words.
MODALITIES = {"text": (1_500_000, 8755), "venues": (40_000, 528), "photos": (900_000, 1237)}
# The streets that share them.
CORPORA = {"long": 8000, "short": 120_000}
PLANTED_TYPES = 40


def make_corpus(n_streets: int, scale: float = 1, seed: int = 0) -> Matrices:
    """Streets of log-normal length, drawn from LDA whose types reweight a Zipf law in each modality."""
    random = np.random.default_rng(seed)
    n_streets = round(n_streets * scale)
    shares = random.dirichlet(np.full(PLANTED_TYPES, 0.1), n_streets)
    corpus = {}
    for name, (n_tokens, n_words) in MODALITIES.items():
        sizes = random.lognormal(0, 1, n_streets)
        lengths = random.multinomial(round(n_tokens * scale), sizes / sizes.sum())
        streets, words = [], []
        for counts in random.multinomial(lengths, shares).T:
            chances = random.gamma(0.1, size=n_words) / np.arange(10, n_words + 10)
            streets.append(np.repeat(np.arange(n_streets), counts))
            words.append(random.choice(n_words, counts.sum(), p=chances / chances.sum()))
        _, columns = np.unique(np.concatenate(words), return_inverse=True)
        index = np.concatenate(streets).astype(np.int32), columns.astype(np.int32)
        corpus[name] = sparse.csr_array(
            (np.ones(len(columns), np.int32), index), (n_streets, columns.max() + 1)
        )
    return corpus


class Watched(gt.WMLDA):
    """Keeps the chain, for the likelihood that tomotopy reports."""

    def _make_chain(self, matrices: Matrices, progress: Progress) -> Chain:
        self.chain = super()._make_chain(matrices, progress)
        return self.chain

    def likelihood(self) -> float:
        def evidence(counts: np.ndarray, prior: float) -> float:
            mass = counts.shape[1] * prior
            cells = (gammaln(counts + prior) - gammaln(prior)).sum()
            return cells + (gammaln(mass) - gammaln(counts.sum(axis=1) + mass)).sum()

        streets = self.chain.street_counts[:, : self.n_types].astype(int)
        words = self.chain.word_counts[:, : self.n_types].astype(int)
        return (evidence(streets, ALPHA) + evidence(words.T, BETA)) / streets.sum()


def run_geotopo(corpus: Matrices, n_types: int, n_threads: int, sweeps: int) -> tuple[float, Watched]:
    start = time.perf_counter()
    model = Watched(n_types, n_iter=sweeps, n_jobs=n_threads).fit(corpus)
    return time.perf_counter() - start, model


def run_tomotopy(
    documents: list[list[str]], n_types: int, n_threads: int, sweeps: int
) -> tuple[float, float]:
    """The seconds of a fit, and the likelihood after it."""
    import tomotopy

    warnings.filterwarnings("ignore", "The training result may differ")
    start = time.perf_counter()
    model = tomotopy.LDAModel(k=n_types, alpha=ALPHA, eta=BETA, seed=0)
    for words in documents:
        model.add_doc(words)
    model.optim_interval = 0  # It would otherwise learn alpha: another model.
    model.train(sweeps, workers=n_threads)
    return time.perf_counter() - start, model.ll_per_word


def as_documents(counts: sparse.csr_array) -> list[list[str]]:
    names = np.array([f"w{word}" for word in range(counts.shape[1])], object)
    tokens = names[np.repeat(counts.indices, counts.data)].tolist()
    ends = np.unique([0, *np.cumsum(counts.sum(axis=1))])
    return [tokens[first:stop] for first, stop in pairwise(ends)]


def beside_tomotopy(name: str, options: argparse.Namespace) -> list[dict[str, object]]:
    corpus = make_corpus(CORPORA[name], options.scale, options.seed)
    joined = sparse.csr_array(sparse.hstack(list(corpus.values()), format="csr"))
    documents = as_documents(joined)
    run_geotopo(corpus, 2, 1, 1)  # Loads the kernels.
    rows: list[dict[str, object]] = []
    for n_types, n_threads in product(options.types, options.threads):
        settings = n_types, n_threads, options.sweeps
        theirs, their_likelihood = run_tomotopy(documents, *settings)
        three, _ = run_geotopo(corpus, *settings)
        one, model = run_geotopo({"all": joined}, *settings)
        rows.append(
            {
                "streets": f"{joined.shape[0]:,}",
                "types": n_types,
                "threads": n_threads,
                "tomotopy": f"{theirs:.1f} s",
                "three modalities": f"{three:.2f} s: {theirs / three:.1f}x",
                "as one modality": f"{one:.2f} s: {theirs / one:.1f}x",
                "its likelihood": f"{model.likelihood():.3f}",
                "tomotopy's": f"{their_likelihood:.3f}",
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", nargs="+", choices=CORPORA, default=["long"])
    parser.add_argument("--types", nargs="+", type=int, default=[10, 50, 100])
    parser.add_argument("--threads", nargs="+", type=int, default=[2])
    parser.add_argument("--sweeps", type=int, default=100)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--native", action="store_true", help="use all of this processor's instructions")
    options = parser.parse_args()
    if not options.native:
        hold_to_avx2()
    print_table([row for name in options.corpus for row in beside_tomotopy(name, options)])


if __name__ == "__main__":
    main()
