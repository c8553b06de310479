"""Text to counts beside scikit-learn's CountVectorizer, on one thread.

    python -m benchmarks.words CSV...

Each file has a `text` column. Both contestants get a list of strings, and have run once before.
"""

import sys
from functools import partial
from pathlib import Path
from timeit import repeat

from sklearn.feature_extraction.text import CountVectorizer

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from geotopo_core.features.words.tokens import count_words

# Short inputs are repeated, and the best time is taken.
_TEXTS_PER_CONTESTANT = 100_000


def compare(path: Path) -> dict[str, str]:
    texts = list(gt.read_layer(path).texts("text"))
    seconds = []
    for count in (count_words, CountVectorizer().fit_transform):
        count(texts[:100])
        seconds.append(
            min(repeat(partial(count, texts), number=1, repeat=1 + _TEXTS_PER_CONTESTANT // len(texts)))
        )
    ours, theirs = seconds
    return {
        "texts": f"{path.parent.name}, {len(texts):,}",
        "GeoTopo": f"{ours:.2f} s",
        "CountVectorizer": f"{theirs:.2f} s",
        "ratio": f"{theirs / ours:.1f}x",
    }


if __name__ == "__main__":
    print_table([compare(Path(path)) for path in sys.argv[1:]])
