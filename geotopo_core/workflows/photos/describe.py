"""Photos become points that carry their vectors, for street typing and for the locator."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...defaults import photos as defaults
from ...errors import GeoTopoError
from ...layer import Layer
from ...photos.collection import PROBLEM, photo_layer, with_fields
from ...photos.embedder import Embedder
from ...photos.embedding import list_problems
from ...photos.folders import PATH
from ...photos.metadata import NO_LOCATION
from ...photos.vectors import NETWORK, VECTOR, encode, vector_source
from ...progress import QUIET, Progress


def describe_photos(
    source: Any,
    path_field: str | None = None,
    *,
    network: str | Path | Embedder | None = None,
    precision: str = defaults.PRECISION,
    device: str = defaults.DEVICE,
    vectors: np.ndarray | str | Path | None = None,
    vector_fields: str | Sequence[str] | None = None,
    executor: Any = None,
    progress: Progress = QUIET,
) -> Layer:
    """Every photo of a folder, or every row of a layer, with its location, words of its own and vector.

    To the fields of `photo_layer` it adds `gt_vector`, which `photo_vectors` reads back, and `gt_network`.
    A photo that cannot be read or located keeps its row, with the reason in `gt_problem`.
    """
    embedder = Embedder.of(network, precision, device)
    layer = photo_layer(source, path_field, progress=progress.part(0, 0.05))
    if PATH in layer.columns:
        # The files may have changed since an earlier run stored their vectors.
        layer = replace(
            layer, columns={name: layer.columns[name] for name in layer.columns if name != VECTOR}
        )
    layer.check_filled()
    found = vector_source(
        layer,
        vectors=vectors,
        vector_fields=vector_fields,
        embedder=embedder,
        executor=executor,
        progress=progress.part(0.05, 0.07),
    )
    texts = np.full(len(layer), None)
    failed = found.fill(lambda row, vector: texts.__setitem__(row, encode(vector)), progress.part(0.07, 1))
    if len(failed) == len(layer):
        first = f"{layer.texts(PATH)[0]}: {failed[0]}" if PATH in layer.columns else failed[0]
        raise GeoTopoError(
            f"No photo of '{layer.name}' could be read ({first}). "
            "A relative path starts at the layer's own file."
        )

    placed = np.zeros(len(layer), bool) if layer.geometry is None else layer.placed()
    reasons = layer.texts(PROBLEM) if PROBLEM in layer.columns else [""] * len(layer)
    unplaced = {
        row: reasons[row] or NO_LOCATION for row in np.flatnonzero(~placed).tolist() if row not in failed
    }
    if PATH in layer.columns:
        list_problems(unplaced, layer.texts(PATH), progress)
    progress.log(
        f"{len(layer) - len(failed):,} of {len(layer):,} photos are described; "
        f"{len(unplaced):,} of those have no location."
    )
    problems = failed | unplaced
    return with_fields(
        layer,
        {
            PROBLEM: np.array([problems.get(row) for row in range(len(layer))], object),
            NETWORK: np.array([json.dumps(found.record)], object).repeat(len(layer)),
            VECTOR: texts,
        },
    )
