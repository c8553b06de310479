"""Stored photo vectors are read a batch at a time, and give the words that they give when read whole."""

import json
import tracemalloc

import numpy as np
import shapely

import geotopo_core as gt
from geotopo_core.defaults.photos import INCEPTION_NAME
from geotopo_core.photos.vectors import encode
from geotopo_core.progress import QUIET

COUNT, DIMENSIONS = 10_000, 2048


def test_a_geopackage_of_vectors_is_never_all_in_memory(tmp_path):
    vectors = np.full(COUNT, None)
    for row in range(1, COUNT):
        vectors[row] = encode(2 * (np.arange(DIMENSIONS) == row % DIMENSIONS).astype(np.float16))
    network = json.dumps({"network": INCEPTION_NAME, "precision": "float16", "dimensions": DIMENSIONS})
    columns = {"gt_vector": vectors, "gt_network": np.full(COUNT, network, object)}
    photos = gt.Layer("photos", shapely.points(np.full((COUNT, 2), 10.0)), "EPSG:4326", columns)
    gt.write_layer(photos, tmp_path / "photos.gpkg")
    whole = gt.Photos(gt.read_layer(tmp_path / "photos.gpkg")).read(QUIET)

    tracemalloc.start()
    streamed = gt.Photos(tmp_path / "photos.gpkg").read(QUIET)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert streamed.counts.nnz == COUNT - 1 and (streamed.counts != whole.counts).nnz == 0
    assert np.flatnonzero(streamed.set_aside["no vector"]).tolist() == [0]
    assert peak < len(vectors[1]) * COUNT / 2
