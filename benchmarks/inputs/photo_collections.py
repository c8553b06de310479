"""The four geotagged collections, and a store of the answers given for them."""

import csv
import gzip
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

import geotopo_core as gt
from geotopo_core.evaluation.location import Split, split_by_author
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.reading import PhotoReading
from geotopo_core.progress import QUIET

NAMES = ("div400", "dresden", "us_parks", "im2gps_cc")
N_FOLDS, MAX_TEST_PHOTOS = 5, 10_000
STORE = user_cache_path("geotopo") / "locator-benchmark"


@cache
def collection(data: Path, name: str, store: Path) -> Collection:
    folder = data / "photos" / name
    if name == "im2gps_cc":
        layer = PhotoReading().layer(folder / "photos.csv", QUIET)
        vectors = remembered(
            store / "im2gps_cc-vectors.npz", lambda: {"values": gt.photo_vectors(layer).values}
        )
        reading = PhotoReading(tag_fields="tags", vectors=vectors["values"])
    else:
        table = read_table(folder / "photos.csv.gz")
        layer, reading = PhotoReading().layer(table, QUIET), PhotoReading()
        if name == "div400":
            visual = read_table(folder / "visual.csv.gz")
            row_of = {key: row for row, key in enumerate(visual.texts("id"))}
            values = np.column_stack([visual.numbers(field) for field in visual.columns if field != "id"])
            reading = PhotoReading(vectors=values[[row_of[key] for key in layer.texts("id")]])
    return reading.for_training(layer, ["visual"], QUIET)[0]


def read_table(path: Path) -> gt.Layer:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    return gt.Layer(path.parent.name, columns=dict(zip(header, np.array(rows, object).T, strict=True)))


def splits(photos: Collection) -> list[Split]:
    return split_by_author(photos, N_FOLDS, MAX_TEST_PHOTOS, 0)


def remembered(path: Path, make: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path.with_suffix(".part.npz"), **make())  # type: ignore[arg-type]
        path.with_suffix(".part.npz").replace(path)
    with np.load(path) as arrays:
        return dict(arrays)
