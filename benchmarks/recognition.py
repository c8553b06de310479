"""Place recognition on the London photos.

    python -m benchmarks.recognition DATA [--parts accuracy precision speed]

The first run describes 3,000 photos, which the cache then keeps. `precision` describes London's again.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.street_photos import elsewhere, london
from geotopo_core.defaults.locator import MATCH
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.locator.collection import NOBODY, Collection
from geotopo_core.locator.places import method
from geotopo_core.photos.embedder import PatchEmbedder
from geotopo_core.progress import QUIET

# The data have no times, so a drive's frames are taken to be this far apart.
FRAME_S = 1.0
LARGE = 100_000


def nameless(photos: Collection) -> Collection:
    return replace(photos, owners=np.full(len(photos), NOBODY), authors=np.arange(len(photos)))


def scores(title: str, locator: gt.PhotoLocator, photos: Collection) -> dict[str, str]:
    guess = locator.predict_collection(photos.unplaced())
    errors, tight = great_circle_m(guess.lonlat, photos.lonlat), guess.radius_m <= 100
    return {
        "Photos": f"{title} ({len(photos):,})",
        "Within 50 m": f"{(errors <= 50).mean():.1%}",
        "Median error (m)": f"{np.median(errors):,.0f}",
        "Verified": f"{(guess.basis == MATCH).sum()}",
        "Radius ≤ 100 m": f"{tight.sum()}",
        "Of those, within 100 m": f"{(errors[tight] <= 100).mean():.1%}" if tight.any() else "",
        "In radius": f"{(errors <= guess.radius_m).mean():.1%}",
    }


def accuracy(data: Path) -> None:
    references, queries, frames = london(data)
    locator = gt.PhotoLocator().fit_collection(references)
    timed = replace(queries, times=1.7e9 + frames * FRAME_S, exact=np.ones(len(queries), bool))
    rows = [
        scores("Queries, one by one", locator, nameless(queries)),
        scores("With their drives as authors", locator, queries),
        scores("With times too", locator, timed),
        scores(
            "Trained without authors",
            gt.PhotoLocator().fit_collection(nameless(references)),
            nameless(queries),
        ),
    ]
    print_table(rows + [scores(name, locator, elsewhere(data, name)) for name in ("street", "im2gps_cc")])
    print("Targets: 60% within 50 m; 85% of the tight ones within 100 m; 70 to 92% in radius; and no tight")
    print("radius for street and im2gps_cc.\n")


def precision(data: Path) -> None:
    rows = []
    for name in "int8", "float32":
        references, queries, _ = london(data, name)
        rows.append(scores(name, gt.PhotoLocator().fit_collection(references), nameless(queries)))
    print_table(rows)


def speed(data: Path) -> None:
    """Time the network on one thread, and a large locator whose codes are London's with bits flipped."""
    files, seconds = [path.read_bytes() for path in sorted((data / "photos/london/query").iterdir())[:40]], {}
    rng, real = np.random.default_rng(0), []
    for name in "int8", "float32":
        network = PatchEmbedder(precision=name, device="cpu").open()
        start = time.perf_counter()
        real += [network.embed([network.decode(file)])[0] for file in files]
        seconds[name] = (time.perf_counter() - start) / len(files)
    patches = np.array(real)[rng.integers(len(real), size=LARGE)]
    for codes in patches:
        codes[:-8] ^= np.frombuffer(rng.bytes(len(codes) - 8), np.uint8) & rng.integers(256, dtype=np.uint8)
    lonlat = np.array([-0.3, 51.4]) + rng.random((LARGE, 2)) * (0.4, 0.25)
    photos = Collection.of(lonlat, [None] * LARGE).with_patches(patches, QUIET)
    # The size and the time of an answer do not depend on how many photos calibrate the radius.
    with (
        patch.multiple(method, _MAX_NEW_AUTHOR_PHOTOS=100, _HELD_OUT_PHOTOS=1, _MAX_BATCHES=5),
        tempfile.TemporaryDirectory() as folder,
    ):
        path = Path(folder) / "large.geotopo"
        gt.PhotoLocator().fit_collection(photos).save(path)
        size, locator = path.stat().st_size, gt.load(path)
    start = time.perf_counter()
    for row in range(20):
        locator.predict_collection(photos.take(np.array([row])).unplaced())  # type: ignore[union-attr]
    found = {
        "ms to describe a photo, int8": f"{1000 * seconds['int8']:.0f}",
        "float32": f"{1000 * seconds['float32']:.0f}",
        "Ratio": f"{seconds['float32'] / seconds['int8']:.2f}",
        f"GB of {LARGE:,} photos": f"{size / 1e9:.3f}",
        "ms to answer one photo": f"{50 * (time.perf_counter() - start):.0f}",
    }
    print_table([found])
    print("Targets: a ratio of 1.5, under 1 GB, and under 200 ms.\n")


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, precision, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    for name in given.parts:
        parts[name](given.data)


if __name__ == "__main__":
    main()
