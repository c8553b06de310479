"""Get the vectors of a layer of photos: stored by 'Describe photos', made by other tools, or computed now."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..defaults.photos import DEVICE, PRECISION
from ..errors import GeoTopoError
from ..io.layer import Layer, fold_name
from ..progress import Progress
from ..utils.options import listed
from .embedder import Embedder
from .embedding import FileVectors, Keep, VectorSource
from .layers import PATH, PROBLEM, texts_or_blanks

VECTOR, NETWORK = "gt_vector", "gt_network"

_GIVEN, _NO_VECTOR = "another tool", "no vector"
_TYPES = {"f16": "<f2", "f32": "<f4"}
_SEPARATORS = str.maketrans("[](){},;", " " * 8)
_ROWS_PER_REPORT = 1024


@dataclass(frozen=True, eq=False, kw_only=True)
class VectorOptions:
    """The options that say where photos' vectors come from. `describe_photos` describes them."""

    network: str | Path | Embedder | None = None
    precision: str = PRECISION
    device: str = DEVICE
    vectors: np.ndarray | str | Path | None = None
    vector_fields: str | Sequence[str] | None = None
    executor: Any = None

    def __post_init__(self) -> None:
        self.embedder()

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """Pick these options out of a function's arguments."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})

    def embedder(self) -> Embedder:
        """Combine `network`, `precision` and `device`, and refuse wrong ones."""
        if isinstance(self.network, Embedder):
            return self.network
        return Embedder(self.network, self.precision, self.device)

    def vector_source(
        self,
        layer: Layer,
        progress: Progress,
        wanted: np.ndarray | None = None,
        like: dict[str, Any] | None = None,
        stored: Iterable[str] | None = None,
    ) -> VectorSource:
        """Take the first there is of: `vectors`, `vector_fields`, stored vectors, and the `wanted` files.

        A network of the user's own goes before stored vectors. `stored` stands in for the layer's field of
        them. With `like`, a model's record, files are embedded as they were then, and other kinds refused.
        """
        source: VectorSource
        embedder = self.embedder()
        if self.vectors is not None:
            source = _given_vectors(_array(self.vectors, layer))
        elif self.vector_fields:
            source = _given_vectors(_from_fields(layer, listed(self.vector_fields)))
        elif (stored or VECTOR in layer.columns) and not embedder.is_own:
            source = _stored_vectors(layer, stored or layer.texts(VECTOR))
        elif PATH in layer.columns:
            embedder = embedder.following(like) if like else embedder
            source = FileVectors(layer.texts(PATH), embedder, progress.paused(), self.executor, wanted)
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


@dataclass(eq=False)
class _ReadyVectors(VectorSource):
    """Vectors that need no network. `rows` has each row's vector, or the reason why it has none."""

    n_photos: int
    record: dict[str, Any]
    rows: Iterator[np.ndarray | str]

    def fill(self, keep: Keep, progress: Progress) -> dict[int, str]:
        problems = {}
        for row, vector in zip(progress.each(range(self.n_photos), _ROWS_PER_REPORT), self.rows, strict=True):
            if isinstance(vector, str):
                problems[row] = vector
            else:
                keep(row, vector)
        return problems


def _given_vectors(values: np.ndarray) -> VectorSource:
    record = {"network": _GIVEN, "precision": "float32", "dimensions": values.shape[1]}
    rows = (vector if np.isfinite(vector).all() else _NO_VECTOR for vector in values)
    return _ReadyVectors(len(values), record, rows)


def _stored_vectors(layer: Layer, texts: Iterable[str]) -> VectorSource:
    """Reverse `encode`, a row at a time."""
    damaged = GeoTopoError(
        f"The vectors of layer '{layer.name}' are missing or cut short, as happens in a shapefile. "
        "Run 'Describe photos' again, into a GeoPackage."
    )
    try:
        record, *others = map(json.loads, sorted(set(layer.texts(NETWORK)) - {""}))
        for other in [record, *others]:
            _check_alike(other, record, f"The rows of layer '{layer.name}'")
    except GeoTopoError:
        raise
    except (ValueError, KeyError, TypeError):
        raise damaged from None

    def decode(text: str) -> np.ndarray:
        kind, _, data = text.partition(":")
        try:
            return np.frombuffer(base64.b64decode(data), _TYPES[kind]).reshape(record["dimensions"])
        except (ValueError, KeyError):
            raise damaged from None

    reasons = (reason or _NO_VECTOR for reason in texts_or_blanks(layer, PROBLEM))
    rows = (decode(text) if text else reason for text, reason in zip(texts, reasons, strict=True))
    return _ReadyVectors(len(layer), record, rows)


def _check_alike(record: dict[str, Any], other: dict[str, Any], holders: str) -> None:
    """Raise an error unless two records name the same network. Given vectors need only the same length."""
    networks = {each["network"].rpartition("@")[2] for each in (record, other)} - {_GIVEN}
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
