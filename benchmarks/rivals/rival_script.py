"""Street types without GeoTopo: the script that a capable user would write.

    python -m benchmarks.rivals.rival_script CITY OUTPUT N_TYPES SWEEPS

It has geopandas join the items to the streets, CountVectorizer choose the words and tomotopy fit LDA, on
every core. The priors, the distances and the photo words are GeoTopo's.
"""

import base64
import os
import sys
import time
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import tomotopy
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from geotopo_core.defaults import photos as photo_defaults
from geotopo_core.defaults import streets as defaults


def points(path: Path, crs: object) -> geopandas.GeoDataFrame:
    table = pd.read_csv(path)
    return geopandas.GeoDataFrame(
        table, geometry=geopandas.points_from_xy(table.lon, table.lat, crs=4326)
    ).to_crs(crs)


def near(streets: geopandas.GeoDataFrame, items: geopandas.GeoDataFrame, metres: float) -> sparse.csr_matrix:
    item, street = streets.sindex.query(items.geometry, predicate="dwithin", distance=metres)
    return sparse.csr_matrix((np.ones(len(item), np.int32), (street, item)), (len(streets), len(items)))


def street_counts(streets: geopandas.GeoDataFrame, city: Path) -> sparse.csr_matrix:
    texts, venues = (points(city / name, streets.crs) for name in ("texts.csv", "venues.csv"))
    photos = geopandas.read_file(city / "photos.gpkg")
    cleaned = texts.text.str.replace(r"https?://\S+|@\w+", " ", regex=True)
    words = CountVectorizer(stop_words="english", min_df=3, dtype=np.int32).fit_transform(cleaned)
    categories = CountVectorizer(analyzer=lambda value: [value], dtype=np.int32).fit_transform(
        venues.category
    )
    vectors = (np.frombuffer(base64.b64decode(text[4:]), np.float16) for text in photos.gt_vector)
    strong = sparse.csr_matrix(np.array([vector > photo_defaults.INCEPTION_THRESHOLD for vector in vectors]))
    modalities = [
        near(streets, texts, defaults.MAX_DISTANCE_M) @ words,
        near(streets, venues, defaults.MAX_DISTANCE_M) @ categories,
        near(streets, photos, photo_defaults.MAX_DISTANCE_M) @ strong,
    ]
    return sparse.hstack(modalities, format="csr")


def main() -> None:
    city, output, n_types, sweeps = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
    streets = geopandas.read_file(city / "streets.gpkg")
    counts = street_counts(streets, city)
    typed = np.flatnonzero(counts.getnnz(axis=1))
    names = np.array([f"w{word}" for word in range(counts.shape[1])], object)
    model = tomotopy.LDAModel(k=n_types, alpha=defaults.ALPHA, eta=defaults.BETA, seed=0)
    model.optim_interval = 0
    for street in typed:
        own = slice(counts.indptr[street], counts.indptr[street + 1])
        model.add_doc(names[np.repeat(counts.indices[own], counts.data[own])].tolist())
    model.train(0, workers=os.cpu_count())
    start = time.perf_counter()
    model.train(sweeps, workers=os.cpu_count())
    print(f"{time.perf_counter() - start:.1f}")
    shares = np.zeros((len(streets), n_types))
    shares[typed] = [document.get_topic_dist() for document in model.docs]
    columns = pd.DataFrame(shares).add_prefix("p").assign(type=shares.argmax(axis=1) + shares.any(axis=1))
    streets.join(columns).to_file(output)


if __name__ == "__main__":
    main()
