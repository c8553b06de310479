"""Make a layer without geometry from rows of results."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .fields import unique_names
from .layer import Layer


def table_of(name: str, header: Iterable[str], rows: Sequence[Sequence[Any]]) -> Layer:
    """Make the table, with floats rounded to six decimals."""
    columns = [
        np.array(values, object if isinstance(values[0], str) else None) for values in zip(*rows, strict=True)
    ]
    rounded = [column.round(6) if column.dtype.kind == "f" else column for column in columns]
    return Layer(name, columns=dict(zip(unique_names(header), rounded, strict=True)))
