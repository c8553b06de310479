"""Turn photos into feature vectors: as a layer with their metadata, or as an array."""

import json
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults import photos as defaults
from ..errors import GeoTopoError
from ..io.layer import Layer, LayerLike
from ..io.layers import read_layer
from ..progress import QUIET, Progress
from .embedder import Embedder
from .embedding import FileVectors, PhotoVectors, list_problems
from .geotags.metadata import NO_LOCATION
from .layers import PATH, PROBLEM, is_photo_folder, photo_files, photo_layer, texts_or_blanks, with_fields
from .vectors import NETWORK, VECTOR, VectorOptions, encode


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
    options = VectorOptions.of(locals())
    reading, embedding = progress.stages("Reading the photos' tags", "Describing the photos")
    layer = photo_layer(source, path_field, progress=reading)
    if PATH in layer.columns:
        # The files may have changed since an earlier run stored their vectors.
        others = {name: values for name, values in layer.columns.items() if name != VECTOR}
        layer = replace(layer, columns=others)
    layer.check_filled()
    found = options.vector_source(layer, embedding)
    texts = np.full(len(layer), None)
    failed = found.fill(lambda row, vector: texts.__setitem__(row, encode(vector)), embedding)
    if len(failed) == len(layer):
        first = f"{layer.texts(PATH)[0]}: {failed[0]}" if PATH in layer.columns else failed[0]
        raise GeoTopoError(
            f"No photo of '{layer.name}' could be read ({first}). "
            "A relative path starts at the layer's own file."
        )

    placed = np.zeros(len(layer), bool) if layer.geometry is None else layer.placed()
    reasons = texts_or_blanks(layer, PROBLEM)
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


def photo_vectors(
    layer: LayerLike,
    *,
    vectors: np.ndarray | str | Path | None = None,
    vector_fields: str | Sequence[str] | None = None,
    embedder: Embedder | None = None,
    like: dict[str, Any] | None = None,
    wanted: np.ndarray | None = None,
    executor: Executor | str | None = None,
    progress: Progress = QUIET,
) -> PhotoVectors:
    """The vectors of a layer of photos, as one array.

    They come from the first there is of: `vectors`, `vector_fields`, what `describe_photos` stored, and the
    files in the field `gt_path`.

    Parameters
    ----------
    layer : LayerLike
        Usually the output of `describe_photos`.
    vectors : ndarray or path of a .npy file, optional
        Vectors from another tool, with a row for each photo.
    vector_fields : str or list of str, optional
        Numeric fields, a pattern such as "v*", or one field of lists of numbers.
    embedder : Embedder, optional
        The network for the files. One of your own also goes before stored vectors.
    like : dict, optional
        The `network` of an earlier result. Files are embedded as they were then, and vectors of another kind
        are refused.
    wanted : ndarray of bool, optional
        The rows whose files are embedded. By default, all.
    executor : Executor, Dask client or address, optional
        Where to embed the photos, if not on this machine's threads.
    progress : Progress
        Receives the progress and the warnings, and can cancel.

    Returns
    -------
    PhotoVectors
        `values` has a float32 row for each photo. Where that is NaN, `problems` has the reason. `network`
        names the network, its precision and its dimensions.

    Examples
    --------
    >>> import numpy as np
    >>> photos = gt.Layer("photos", columns={"v1": np.array([1.0, 3.0]), "v2": np.array([2.0, 4.0])})
    >>> gt.photo_vectors(photos, vector_fields="v*").values.tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """
    options = VectorOptions(network=embedder, vectors=vectors, vector_fields=vector_fields, executor=executor)
    return options.vector_source(read_layer(layer), progress, wanted, like).collect(progress)


def embed_photos(
    paths: Iterable[str | Path] | str | Path,
    precision: str = defaults.PRECISION,
    *,
    network: str | Path | Embedder | None = None,
    device: str = defaults.DEVICE,
    cache: bool = True,
    executor: Executor | str | None = None,
    n_jobs: int | None = None,
    progress: Progress = QUIET,
) -> np.ndarray:
    """Turn photo files into vectors.

    Parameters
    ----------
    paths : paths, or a folder
        A folder's photos come in the order of their paths.
    precision : {"auto", "float32", "float16", "int8"}
        "auto" is int8 on a CPU, and float16 on a GPU that proves accurate in it.
    network : path or Embedder, optional
        An ONNX image model, or a copy of Inception-v3's weights, which are otherwise downloaded once.
        An `Embedder` brings its own precision and device.
    device : {"auto", "cpu", "gpu"}
        "auto" takes the GPU if it works.
    cache : bool
        Whether to use and keep vectors in the user's cache.
    executor : Executor, Dask client or address, optional
        Where to embed the photos, if not on this machine's threads.
    n_jobs : int, optional
        The number of threads. By default, one for each core.
    progress : Progress
        Receives the progress and the warnings, and can cancel.

    Returns
    -------
    ndarray of float32
        A row for each photo: Inception-v3's 2,048 pooled values, or the output of `network`. A file that
        cannot be read gets a row of NaN and a warning.

    Examples
    --------
    >>> from PIL import Image
    >>> Image.new("RGB", (64, 48), "teal").save("wall.jpg")
    >>> gt.embed_photos(["wall.jpg"]).shape
    (1, 2048)
    """
    if isinstance(paths, str | Path):
        paths = photo_files(Path(paths), progress) if is_photo_folder(paths) else [paths]
    files = [str(Path(path).expanduser().absolute()) for path in paths]
    embedder = VectorOptions.of(locals()).embedder()
    source = FileVectors(files, embedder, progress.paused(), executor, cache=cache, n_jobs=n_jobs)
    return source.collect(progress).values
