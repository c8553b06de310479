"""Describe photos as points with their metadata and feature vectors, for street typing and the locator."""

import json
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..defaults import photos as defaults
from ..errors import GeoTopoError
from ..io.layer import Layer, LayerLike
from ..progress import QUIET, Progress
from .collection import PROBLEM, photo_layer, with_fields
from .embedder import Embedder
from .embedding import list_problems
from .folders import PATH
from .geotags.position import NO_LOCATION
from .vectors import NETWORK, VECTOR, encode, vector_source


def describe_photos(
    source: LayerLike,
    path_field: str | None = None,
    *,
    network: str | Path | Embedder | None = None,
    precision: str = defaults.PRECISION,
    device: str = defaults.DEVICE,
    vectors: np.ndarray | str | Path | None = None,
    vector_fields: str | Sequence[str] | None = None,
    executor: Executor | str | None = None,
    progress: Progress = QUIET,
) -> Layer:
    """Give each photo its location, keywords, caption and feature vector.

    Parameters
    ----------
    source : layer or folder
        Photo files, or rows that name them.
    path_field : str, optional
        The field with the paths, where it is not found by itself.
    network : path or Embedder, optional
        The image network: Inception's weights, to work offline, or an ONNX model of your own.
    precision, device : str
        As for `Embedder`.
    vectors, vector_fields : optional
        Vectors from another tool, as an array, a .npy file or fields. No photo is then embedded.
    executor : Executor, Dask client or address, optional
        Where to embed the photos, if not on this machine's threads.
    progress : Progress
        Takes the log and the bar, and can cancel.

    Returns
    -------
    Layer
        With `gt_vector`, which `photo_vectors` reads back, `gt_network`, and what the files tell. A photo
        that cannot be read or located keeps its row, with the reason in `gt_problem`.

    Examples
    --------
    >>> import numpy as np
    >>> photos = gt.Layer("photos", np.array([(24.95, 60.17), (24.91, 60.19)]), "EPSG:4326")
    >>> gt.photo_vectors(gt.describe_photos(photos, vectors=np.eye(2))).values.tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    embedder = Embedder.of(network, precision, device)
    reading, embedding = progress.stages("Reading the photos' tags", "Describing the photos")
    layer = photo_layer(source, path_field, progress=reading)
    if PATH in layer.columns:
        # The files may have changed since an earlier run stored their vectors.
        others = {name: values for name, values in layer.columns.items() if name != VECTOR}
        layer = replace(layer, columns=others)
    layer.check_filled()
    found = vector_source(
        layer,
        vectors=vectors,
        vector_fields=vector_fields,
        embedder=embedder,
        executor=executor,
        progress=embedding.paused(),
    )
    texts = np.full(len(layer), None)
    failed = found.fill(lambda row, vector: texts.__setitem__(row, encode(vector)), embedding)
    if len(failed) == len(layer):
        first = f"{layer.texts(PATH)[0]}: {failed[0]}" if PATH in layer.columns else failed[0]
        raise GeoTopoError(
            f"No photo of '{layer.name}' could be read ({first}). "
            "A relative path starts at the layer's own file."
        )

    placed = np.zeros(len(layer), bool) if layer.geometry is None else layer.placed()
    reasons = layer.texts(PROBLEM) if PROBLEM in layer.columns else [""] * len(layer)
    rows = np.flatnonzero(~placed).tolist()
    unplaced = {row: reasons[row] or NO_LOCATION for row in rows if row not in failed}
    if PATH in layer.columns:
        list_problems(unplaced, layer.texts(PATH), progress)
    progress.log(
        f"{len(layer) - len(failed):,} of {len(layer):,} photos are described; "
        f"{len(unplaced):,} of those have no location."
    )
    problems = failed | unplaced
    added = {
        PROBLEM: np.array([problems.get(row) for row in range(len(layer))], object),
        NETWORK: np.array([json.dumps(found.record)], object).repeat(len(layer)),
        VECTOR: texts,
    }
    return with_fields(layer, added)
