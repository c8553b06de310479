"""Photos as words: the dimensions of a photo's vector that pass a threshold (the paper's section 3.1)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from ...defaults import photos as defaults
from ...errors import GeoTopoError
from ...io.layer import Layer
from ...io.layers import read_without_field
from ...io.tables import located
from ...photos.embedding import VectorSource, list_problems
from ...photos.layers import PATH, PROBLEM, photo_layer
from ...photos.vectors import VECTOR, VectorOptions
from ...progress import Progress
from ...utils.arrays import with_values
from ...utils.options import check_number
from .modality import AUTHOR, ItemWords, Modality, codes_of, without_fields

# How many values are sampled to choose a threshold, and how many vectors are thresholded at once.
_SAMPLED_VALUES = 4_000_000
_ROWS_PER_BLOCK = 128


@dataclass(frozen=True, eq=False)
class Photos(Modality, VectorOptions):
    """A folder of photos, a layer with their paths, or the output of `describe_photos`.

    Parameters
    ----------
    source : photo files, or rows that name or describe them.
    path_field : the field with the paths, where it is not found by itself.
    author : the field that says who took each. One photographer then makes no theme.
    threshold : a dimension of a photo's vector is a word where it is above this or below its negative (the
        paper's delta). None chooses one that suits the network.
    network, precision, device, vectors, vector_fields, executor : as in `describe_photos`.

    The other options are those of `Categories`.

    Examples
    --------
    >>> import numpy as np, shapely
    >>> street = shapely.linestrings([[(24.94, 60.17), (24.95, 60.17)]])
    >>> photos = gt.Layer("photos", np.array([(24.943, 60.17), (24.947, 60.17)]), "EPSG:4326")
    >>> modality = gt.Photos(photos, vectors=np.array([[0.9, 0.1, 0.0], [0.8, 0.0, -0.7]]), threshold=0.5)
    >>> len(gt.street_words(gt.Layer("streets", street, "EPSG:4326"), modality).vocabulary)
    2
    """

    kind: ClassVar[str] = "photos"
    fronts_street: ClassVar[bool] = False

    path_field: str | None = None
    _: KW_ONLY
    author: str | None = None
    max_distance: float = defaults.MAX_DISTANCE_M
    fallback_distance: float = 0.0
    threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.embedder()
        check_number("threshold", self.threshold or 0)

    def read(self, progress: Progress, recipe: dict[str, Any] | None = None) -> ItemWords:
        # Stored vectors take 5 kB a photo, and only their few strong values are kept.
        streamed = read_without_field(self.source, VECTOR, self.crs, progress.paused())
        given, stored = streamed or (self._stated(), None)
        layer = located(photo_layer(given, self.path_field, described=False, progress=progress.paused()))
        placed = layer.placed()
        wanted = placed & ~self.unsure(layer)
        source = self.vector_source(layer, progress, wanted, recipe, stored)
        threshold = recipe["threshold"] if recipe else self.threshold
        if threshold is None and source.record["network"] == defaults.INCEPTION_NAME:
            threshold = defaults.INCEPTION_THRESHOLD
        strengths, threshold, problems = _threshold_vectors(source, threshold, progress)
        if not (strengths.nnz or recipe) and wanted.sum() > len(problems):
            raise GeoTopoError(
                f"No value of any photo in '{layer.name}' is beyond {threshold:g}. Lower the threshold."
            )
        progress.log(
            f"'{layer.name}': a value from {source.record['network']} is a word beyond {threshold:.3g}."
        )

        _list_unplaced(layer, placed, progress)
        set_aside = {reason: np.zeros(len(layer), bool) for reason in sorted(set(problems.values()))}
        for row, reason in problems.items():
            set_aside[reason][row] = True
        return ItemWords(
            without_fields(layer, PATH),
            with_values(strengths, np.ones(strengths.nnz, np.int32)),
            [f"dim{index:04}{sign}" for index in range(source.record["dimensions"]) for sign in ("", "neg")],
            {AUTHOR: codes_of(layer.texts(self.author))[0]} if self.author else {},
            recipe={**source.record, "threshold": threshold},
            set_aside=set_aside,
            strengths=strengths,
        )


def _threshold_vectors(
    source: VectorSource, threshold: float | None, progress: Progress
) -> tuple[sparse.csr_matrix, float, dict[int, str]]:
    """Return photos x words of the values' sizes, the threshold, and the problem of each unreadable photo.

    With a known threshold, only one block of vectors is in memory at a time.
    """
    blocks, rows = [], list[int]()
    held = np.empty((_ROWS_PER_BLOCK, source.record["dimensions"]), np.float32)
    places = np.full(source.n_photos, -1)

    def keep(row: int, vector: np.ndarray) -> None:
        places[row], held[len(rows) % len(held)] = len(rows), vector
        rows.append(row)
        if len(rows) % len(held) == 0:
            blocks.append(_threshold_block(held, threshold))

    if threshold is None:
        vectors = source.collect(progress)
        problems = {row: reason for row, reason in enumerate(vectors.problems) if reason}
        threshold = _choose_threshold(vectors.values)
        for row, vector in enumerate(progress.paused().each(vectors.values)):
            keep(row, vector)
    else:
        problems = source.fill(keep, progress)
    # A last row of zeros stands for the photos that have no vector.
    held[len(rows) % len(held)] = 0
    blocks.append(_threshold_block(held[: len(rows) % len(held) + 1], threshold))
    return sparse.vstack(blocks, "csr")[places], threshold, problems


def _threshold_block(vectors: np.ndarray, threshold: float | None) -> sparse.csr_matrix:
    at = np.flatnonzero(np.abs(vectors) > threshold)
    values, (count, width) = vectors.ravel()[at], vectors.shape
    starts = np.searchsorted(at, width * np.arange(count + 1))
    return sparse.csr_matrix((np.abs(values), 2 * (at % width) + (values < 0), starts), (count, 2 * width))


def _choose_threshold(vectors: np.ndarray) -> float:
    """Return the size that about `WORD_SHARE` of the values exceed. Values that tie all become words."""
    rows = np.flatnonzero(np.isfinite(vectors[:, 0]))
    sizes = np.abs(vectors[rows[:: len(rows) * vectors.shape[1] // _SAMPLED_VALUES + 1]])
    cut = np.quantile(sizes, 1 - defaults.WORD_SHARE) if sizes.size else 0
    return float(sizes.max(where=sizes < cut, initial=0))


def _list_unplaced(layer: Layer, placed: np.ndarray, progress: Progress) -> None:
    """Log why photo files gave no location."""
    if PROBLEM in layer.columns and PATH in layer.columns:
        reasons = layer.texts(PROBLEM)
        problems = {row: reasons[row] for row in np.flatnonzero(~placed).tolist() if reasons[row]}
        list_problems(problems, layer.texts(PATH), progress)
