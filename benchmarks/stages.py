"""Assignment, words and a 20-sweep fit of 50 types on a generated city's texts and venues.

`python -m benchmarks.stages CITY` prints, as JSON, each stage's seconds and the process's peak memory so far.
"""

import json
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import geotopo_core as gt
from benchmarks.processes import megabytes


def main() -> None:
    city, stages = Path(sys.argv[1]), {}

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
        counts = {kind.kind: gt.street_words(streets, kind).counts for kind in modalities}
    with stage("fit"):
        gt.WMLDA(50, n_iter=20).fit(counts)
    print(json.dumps(stages))


if __name__ == "__main__":
    main()
