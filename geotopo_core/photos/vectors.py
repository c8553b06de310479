"""Get the vectors of a layer of photos: stored by 'Describe photos', made by other tools, or computed now."""

import base64
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ..errors import GeoTopoError
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..progress import QUIET, Progress
from ..utils.options import listed
from .collection import PROBLEM
from .embedder import Embedder
from .embedding import FileVectors, Keep
from .folders import PATH

if TYPE_CHECKING:
    from distributed import Client

VECTOR, NETWORK = "gt_vector", "gt_network"
GIVEN = "another tool"

_NO_VECTOR = "no vector"
_TYPES = {"f16": "<f2", "f32": "<f4"}
_SEPARATORS = str.maketrans("[](){},;", " " * 8)
_ROWS_PER_REPORT = 1024


class VectorSource(Protocol):
    """`record` names the network, its precision and its dimensions, and goes into model files."""

    record: dict[str, Any]

    def fill(self, keep: Keep, progress: Progress) -> dict[int, str]:
        """Hand each row's vector to `keep`. Returns the reason for each row that has none."""


@dataclass(frozen=True, eq=False)
class PhotoVectors:
    """`values` has a float32 row for each photo. Where it is NaN, `problems` has the reason, else None."""

    values: np.ndarray
    problems: np.ndarray
    network: dict[str, Any]


def has_vectors(layer: Layer) -> bool:
    """Whether the layer holds vectors from 'Describe photos'."""
    return VECTOR in layer.columns


def photo_vectors(
    layer: LayerLike,
    *,
    vectors: np.ndarray | str | Path | None = None,
    vector_fields: str | Sequence[str] | None = None,
    embedder: Embedder | None = None,
    like: dict[str, Any] | None = None,
    wanted: np.ndarray | None = None,
    executor: "Client | str | None" = None,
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
    executor : dask.distributed.Client or str, optional
        A cluster to embed on, or its scheduler's address.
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
    layer = read_layer(layer)
    source = vector_source(
        layer,
        vectors=vectors,
        vector_fields=vector_fields,
        embedder=embedder,
        like=like,
        wanted=wanted,
        executor=executor,
        progress=progress.paused(),
    )
    return collected(source, len(layer), progress)


def collected(source: VectorSource, count: int, progress: Progress) -> PhotoVectors:
    values = np.full((count, source.record["dimensions"]), np.nan, np.float32)
    problems = np.full(count, None)
    for row, reason in source.fill(values.__setitem__, progress).items():
        problems[row] = reason
    return PhotoVectors(values, problems, source.record)


def vector_source(
    layer: Layer,
    *,
    vectors: np.ndarray | str | Path | None = None,
    vector_fields: str | Sequence[str] | None = None,
    embedder: Embedder | None = None,
    like: dict[str, Any] | None = None,
    wanted: np.ndarray | None = None,
    executor: Any = None,
    stored: Iterable[str] | None = None,
    progress: Progress = QUIET,
) -> VectorSource:
    """Choose where the vectors come from, as `photo_vectors` does, without collecting them."""
    source: VectorSource
    embedder = embedder or Embedder()
    if vectors is not None:
        source = _Given(_array(vectors, layer))
    elif vector_fields:
        source = _Given(_from_fields(layer, listed(vector_fields)))
    elif (stored or has_vectors(layer)) and not embedder.is_own:
        source = _Stored(layer, stored or layer.texts(VECTOR))
    elif PATH in layer.columns:
        embedder = embedder.following(like) if like else embedder
        source = FileVectors(layer.texts(PATH), embedder, progress, executor, wanted=wanted)
    else:
        raise GeoTopoError(
            f"Layer '{layer.name}' has no field with the paths of photos, and no vectors. "
            "Name the path field, or the fields that hold the vectors."
        )
    if like:
        _check_alike(source.record, like, f"Layer '{layer.name}' and the model")
    return source


def encode(vector: np.ndarray) -> str:
    """Return a vector as text: its type, a colon, and the little-endian values in Base64."""
    kind = "f16" if vector.dtype == np.float16 else "f32"
    return f"{kind}:{base64.b64encode(vector.astype(_TYPES[kind]).tobytes()).decode()}"


def decode(text: str) -> np.ndarray:
    kind, _, data = text.partition(":")
    return np.frombuffer(base64.b64decode(data), _TYPES[kind])


class _Stored:
    def __init__(self, layer: Layer, texts: Iterable[str]) -> None:
        self._layer, self._texts = layer, texts
        try:
            self.record, *others = map(json.loads, sorted(set(layer.texts(NETWORK)) - {""}))
            for other in [self.record, *others]:
                _check_alike(other, self.record, f"The rows of layer '{layer.name}'")
        except GeoTopoError:
            raise
        except (ValueError, KeyError, TypeError):
            raise self._damaged() from None

    def fill(self, keep: Keep, progress: Progress) -> dict[int, str]:
        layer, problems = self._layer, {}
        reasons = layer.texts(PROBLEM) if PROBLEM in layer.columns else [""] * len(layer)
        for row, text in zip(progress.each(range(len(layer)), _ROWS_PER_REPORT), self._texts, strict=True):
            if not text:
                problems[row] = reasons[row] or _NO_VECTOR
                continue
            try:
                vector = decode(text).reshape(self.record["dimensions"])
            except (ValueError, KeyError):
                raise self._damaged() from None
            keep(row, vector)
        return problems

    def _damaged(self) -> GeoTopoError:
        return GeoTopoError(
            f"The vectors of layer '{self._layer.name}' are missing or cut short, as happens in a shapefile. "
            "Run 'Describe photos' again, into a GeoPackage."
        )


class _Given:
    def __init__(self, values: np.ndarray) -> None:
        self._values = values
        self.record = {"network": GIVEN, "precision": "float32", "dimensions": values.shape[1]}

    def fill(self, keep: Keep, progress: Progress) -> dict[int, str]:
        problems = {}
        for row, vector in enumerate(progress.each(self._values, _ROWS_PER_REPORT)):
            if np.isfinite(vector).all():
                keep(row, vector)
            else:
                problems[row] = _NO_VECTOR
        return problems


def _check_alike(record: dict[str, Any], other: dict[str, Any], holders: str) -> None:
    """Raise an error unless two records name the same network. Given vectors need only the same length."""
    networks = {each["network"].rpartition("@")[2] for each in (record, other)} - {GIVEN}
    if len(networks) > 1 or record["dimensions"] != other["dimensions"]:
        kinds = " and ".join(
            f"{each['dimensions']:,} values from {each['network']}" for each in (record, other)
        )
        raise GeoTopoError(
            f"{holders} have different kinds of vectors: {kinds}. Use one network for all photos."
        )


def _array(vectors: np.ndarray | str | Path, layer: Layer) -> np.ndarray:
    try:
        values = np.load(vectors, mmap_mode="r") if isinstance(vectors, str | Path) else np.asarray(vectors)
    except (OSError, ValueError, EOFError) as error:
        raise GeoTopoError(f"'{vectors}' is not a NumPy .npy file that can be read: {error}") from None
    if getattr(values, "ndim", 0) != 2 or len(values) != len(layer) or values.dtype.kind not in "biuf":
        raise GeoTopoError(f"The vectors must be numbers, with a row for each of the {len(layer):,} photos.")
    return values


def _from_fields(layer: Layer, wanted: Sequence[str]) -> np.ndarray:
    names = []
    for pattern in wanted:
        matches = [name for name in layer.columns if fnmatchcase(fold_name(name), fold_name(pattern))]
        # v2 comes before v10, and the order of a file's columns does not matter.
        names += (
            sorted(matches, key=lambda name: (len(name), name)) if "*" in pattern and matches else [pattern]
        )
    if len(names) > 1:
        return np.column_stack([layer.numbers(name).astype(np.float32) for name in names])
    cells = layer.column(names[0]).tolist()
    try:
        rows = [
            np.array(
                cell.translate(_SEPARATORS).split() if isinstance(cell, str) else cell, np.float32
            ).ravel()
            for cell in cells
        ]
        blank = np.full(max(map(len, rows)), np.nan, np.float32)
        return np.stack([row if np.isfinite(row).any() else blank for row in rows])
    except ValueError:
        raise GeoTopoError(
            f"Field '{names[0]}' of layer '{layer.name}' must hold lists of numbers, all of one length."
        ) from None
