"""The steps of finding 50 types in a generated city's texts and venues.

`python -m benchmarks.harness.stages CITY...` prints, as JSON, each stage's seconds in the last city and the
process's peak memory so far. A small city before it loads the modules and the kernels.
"""

import json
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import geotopo_core as gt
from benchmarks.harness.processes import megabytes


def timed(city: Path) -> dict[str, tuple[float, float]]:
    stages = {}

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        stages[name] = (
            time.perf_counter() - start,
            megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss),
        )

    with stage("reading the files"):
        streets, texts, venues = (
            gt.read_layer(city / name) for name in ("streets.gpkg", "texts.csv", "venues.csv")
        )
    with stage("assignment"):
        gt.assign_to_streets(streets, texts)
    with stage("words"):
        modalities = gt.Text(texts, "text", author="author"), gt.Categories(venues, "category")
        words = [gt.street_words(streets, kind) for kind in modalities]
    with stage("WM-LDA, 20 sweeps"):
        gt.WMLDA(50, n_iter=20).fit({each.name: each.counts for each in words})
    with stage("the default model"):
        gt.fit_street_types(streets, words, n_types=50)
    return stages


def main() -> None:
    print(json.dumps([timed(Path(city)) for city in sys.argv[1:]][-1]))


if __name__ == "__main__":
    main()
