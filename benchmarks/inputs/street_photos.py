"""The London photos, and photos of other cities, with DINOv2's patch codes from the user's cache."""

from functools import cache
from pathlib import Path

import numpy as np

import geotopo_core as gt
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.reading import PhotoReading
from geotopo_core.progress import QUIET


def read(table: Path, **options: str) -> tuple[gt.Layer, Collection]:
    reading = PhotoReading(features="dinov2", **options)  # type: ignore[arg-type]
    layer = reading.layer(table, QUIET)
    return layer, reading.for_training(layer, ["tags", "visual", "patches"], QUIET)[0]


@cache
def london(data: Path, precision: str = "auto") -> tuple[Collection, Collection, np.ndarray]:
    """Return the references and the queries, whose authors are runs, and each query's frame number."""
    layer, photos = read(data / "photos/london/photos.csv", author_field="run", precision=precision)
    is_query = np.array(layer.texts("role")) == "query"
    frames = np.array([int(Path(path).stem) for path in layer.texts("path")])
    return photos.take(~is_query), photos.take(is_query), frames[is_query]


@cache
def elsewhere(data: Path, name: str) -> Collection:
    """Return the photos of "street" or "im2gps_cc" that lie over 50 km from London, without their tags."""
    photos = read(data / "photos" / name / "photos.csv")[1].without_tags()
    return photos.take(great_circle_m(photos.lonlat, np.array([-0.13, 51.51])) > 50_000)
