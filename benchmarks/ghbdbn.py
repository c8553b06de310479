"""GH-BDBN's speed and memory.

    python -m benchmarks.ghbdbn DATA [--parts rbm parks million] [--brief]

DATA holds photos/us_parks. Each fit runs in a fresh process, whose peak memory includes its input.
`million` repeats us_parks with shifted places and random vectors of the paper's width. With --brief it
takes few training steps and sweeps, which changes its time but not what it holds in memory.
"""

import argparse
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.photo_collections import read_table
from geotopo_core.defaults import ghbdbn as defaults
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.ghbdbn.rbm import RBM
from geotopo_core.photos.descriptors import SIZE
from geotopo_core.progress import QUIET, Progress
from geotopo_core.utils.parallel import thread_count

VISIBLE, HIDDEN, BATCHES, SQUARE = 2000, 1000, 12, 3000
MILLION = 1_020_130


def median_seconds(jobs: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """The jobs take turns, so that a slow moment of the machine hits them alike."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: float(np.median(values)) for name, values in seconds.items()}


def rbm() -> None:
    from sklearn.neural_network import BernoulliRBM

    rng = np.random.default_rng(0)
    square = rng.standard_normal((SQUARE, SQUARE), np.float32)
    data = (rng.random((BATCHES * defaults.BATCH, VISIBLE)) < 0.3).astype(np.float32)

    def epoch(gaussian: bool) -> Callable[[], object]:
        weights = rng.standard_normal((VISIBLE, HIDDEN), np.float32) / 100
        ones, hidden_bias = np.ones(VISIBLE, np.float32), np.zeros(HIDDEN, np.float32)
        layer = RBM(weights, data.mean(axis=0), ones, 0 * ones, hidden_bias, 0.1, gaussian)
        return lambda: [layer.learn(batch, 1e-3, rng) for batch in np.split(data, BATCHES)]

    jobs = {
        "product": lambda: square @ square,
        "binary": epoch(False),
        "Gaussian": epoch(True),
        "scikit-learn": partial(BernoulliRBM(HIDDEN, batch_size=defaults.BATCH, n_iter=1).fit, data),
    }
    kernel = next(
        (pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"), None
    )
    print(f"GFLOP/s at five products a step, beside a square product. Target: 80%. Kernel: {kernel}.\n")
    rows = []
    for threads in sorted({1, thread_count()}):
        with threadpool_limits(threads):
            seconds = median_seconds(jobs, 5)
        peak = 2 * SQUARE**3 / seconds.pop("product") / 1e9
        rates = {name: 10 * len(data) * VISIBLE * HIDDEN / taken / 1e9 for name, taken in seconds.items()}
        shares = {name: f"{rate:.0f} ({rate / peak:.0%})" for name, rate in rates.items()}
        rows.append({"threads": threads, "product": f"{peak:.0f}", **shares})
    print_table(rows)


def us_parks(data: Path) -> tuple[Collection, np.ndarray]:
    """The photos, and which of them belong to the authors who are held out."""
    table = read_table(data / "photos/us_parks/photos.csv.gz")
    lonlat, authors = np.column_stack([table.numbers("lon"), table.numbers("lat")]), table.numbers("author")
    return Collection.of(lonlat, table.texts("tags"), None, authors), authors % 5 == 0


def measured_fit(photos: Collection, **options: int) -> tuple[gt.PhotoLocator, dict[str, object]]:
    calls, wall = [time.process_time()], time.perf_counter()
    progress = Progress(lambda _: calls.append(time.process_time()))
    locator = gt.PhotoLocator("ghbdbn", device="cpu", **options).fit_collection(photos, progress)
    return locator, {
        "photos": f"{len(photos):,}",
        "seconds": f"{time.perf_counter() - wall:.0f}",
        "CPU seconds": f"{calls[-1] - calls[0]:.0f}",
        "CPU ms a photo": f"{1000 * (calls[-1] - calls[0]) / len(photos):.2f}",
        "peak GB": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f}",
        "longest wait for cancel, CPU s": f"{np.diff(calls).max():.1f}",
    }


def parks_row(data: Path, share: float | None) -> dict[str, object]:
    """Trained on a share of the other authors' photos, or on all photos and not tested."""
    photos, held = us_parks(data)
    if share is None:
        return measured_fit(photos)[1]
    train, test = photos.take(~held & (np.random.default_rng(0).random(len(held)) < share)), photos.take(held)
    locator, row = measured_fit(train)
    # The method itself, since PhotoLocator answers photos with the same tags only once.
    start = time.process_time()
    answers = locator.model_.predict(test, QUIET).lonlat
    row["predictions a CPU second"] = f"{len(test) / (time.process_time() - start):,.0f}"
    rival = gt.PhotoLocator("lmss").fit_collection(train).predict_collection(test).lonlat
    ours, theirs = (np.median(great_circle_m(places, test.lonlat)) / 1000 for places in (answers, rival))
    return row | {"median km": f"{ours:.2f}", "LMSS": f"{theirs:.2f}"}


def million_row(data: Path, brief: bool) -> dict[str, object]:
    if brief:
        defaults.EPOCHS, defaults.LAST_SWEEPS = 0, 1
    photos, rng = us_parks(data)[0], np.random.default_rng(0)
    copy, row = np.divmod(np.arange(MILLION), len(photos))
    tags = sparse.block_diag([photos.tags] * (copy.max() + 1), format="csr")[:MILLION]
    million = replace(
        Collection.of(
            photos.lonlat[row] + copy[:, None] * (40, 0), None, rng.random((MILLION, SIZE), np.float32)
        ),
        tags=tags,
        vocabulary=[f"{word}{number}" for number in range(copy.max() + 1) for word in photos.vocabulary],
        authors=photos.authors[row] + copy * (photos.authors.max() + 1),
    )
    return measured_fit(million, n_rounds=0 if brief else defaults.N_ROUNDS)[1]


def in_fresh_processes(title: str, job: Callable[..., dict[str, object]], data: Path, cases: list) -> None:
    print(f"{title}\n")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print_table([pool.submit(job, data, case).result() for case in cases])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=["rbm", "parks", "million"], default=["rbm", "parks"])
    parser.add_argument("--brief", action="store_true")
    arguments = parser.parse_args()
    if "rbm" in arguments.parts:
        rbm()
    if "parks" in arguments.parts:
        title = "us_parks. Targets: 900 s, 4 GB, 2,000 predictions a second, a median within 3x LMSS's."
        in_fresh_processes(title, parks_row, arguments.data, [1 / 3, 1, None])
    if "million" in arguments.parts:
        in_fresh_processes(
            "The paper's million. Target: 16 GB.", million_row, arguments.data, [arguments.brief]
        )


if __name__ == "__main__":
    main()
