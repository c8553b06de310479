"""The table of features that every workflow takes, whether it came from a file or from QGIS."""

import datetime
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
import shapely

from .errors import GeoTopoError

if TYPE_CHECKING:
    from pandas import DataFrame

# The field that says how unsure a guessed location is. It is read whenever the location is.
RADIUS = "gt_radius_m"


@dataclass(frozen=True, eq=False)
class Layer:
    """Features in input order.

    `geometry` is an array of shapely geometries (None where missing), an (n, 2) array of point
    coordinates (NaN where missing), or None for a plain table. `crs` is anything pyproj reads.
    In `columns`, NULL is None in object arrays, NaN in floats, NaT in dates and masked in the rest.
    `path` is the file that the layer came from, if any.
    """

    name: str
    geometry: np.ndarray | None = None
    crs: Any = None
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    path: Path | None = None

    def __len__(self) -> int:
        if self.geometry is not None:
            return len(self.geometry)
        return len(next(iter(self.columns.values()), ()))

    def check_filled(self) -> None:
        if not len(self):
            raise GeoTopoError(
                f"Layer '{self.name}' has no features. Check the file, its filter and the selection."
            )

    def shapes(self) -> np.ndarray:
        """The geometry as shapely objects."""
        if self.geometry is None:
            raise GeoTopoError(f"Layer '{self.name}' has no geometry. Choose a layer that shows on a map.")
        if self.geometry.ndim == 1:
            return self.geometry
        return np.where(np.isfinite(self.geometry).all(axis=1), shapely.points(self.geometry), np.array(None))

    def centres(self) -> np.ndarray:
        """The middle of each feature's bounding box, as (n, 2) coordinates with NaN where missing."""
        if self.geometry is not None and self.geometry.ndim == 2:
            return np.ascontiguousarray(self.geometry, float)
        bounds = shapely.bounds(self.shapes())
        return (bounds[:, :2] + bounds[:, 2:]) / 2

    def placed(self) -> np.ndarray:
        """Which features have a location."""
        return np.asarray(np.isfinite(self.centres()).all(axis=1))

    def column(self, name: str) -> np.ndarray:
        """The field of that name. Case matters only where it tells two fields apart."""
        if name in self.columns:
            return self.columns[name]
        alike = [other for other in self.columns if fold_name(other) == fold_name(name)]
        if len(alike) != 1:
            fields = ", ".join(self.columns) or "none"
            raise GeoTopoError(f"Layer '{self.name}' has no field '{name}'. Its fields are: {fields}.")
        return self.columns[alike[0]]

    def texts(self, name: str) -> list[str]:
        """A field as text, with "" for NULL. The number 7 reads "7" whatever its storage type."""
        return [value if type(value) is str else _as_text(value) for value in self.column(name).tolist()]

    def numbers(self, name: str) -> np.ndarray:
        """A field as floats, with NaN for NULL. QGIS hands over a CSV's numbers as text."""
        values = self.column(name)
        if values.dtype.kind in "biuf":
            return np.ma.filled(values.astype(float), np.nan)
        texts = [text.strip() or "nan" for text in self.texts(name)]
        joined = "\n".join(texts)
        # 1,250 could be either, but one 12,5 shows that the commas of a column are decimal.
        if "." not in joined and re.search(r",(?!\d{3}(?!\d))|^-?0,", joined, re.MULTILINE):
            texts = [text.replace(",", ".") for text in texts]
        try:
            return np.array(texts, dtype=float)
        except ValueError as error:
            raise GeoTopoError(
                f"Field '{name}' of layer '{self.name}' must hold numbers, written like 1250.5: {error}."
            ) from None

    def take(self, rows: np.ndarray) -> "Layer":
        """The features that an index array or a mask picks."""
        geometry = None if self.geometry is None else self.geometry[rows]
        return replace(self, geometry=geometry, columns={k: v[rows] for k, v in self.columns.items()})


# What every public function takes as a layer. A path may end in "|layername=streets".
LayerLike: TypeAlias = Union[Layer, str, PathLike[str], "DataFrame"]


def fold_name(name: str) -> str:
    """A field name without the differences that people do not mean."""
    return name.strip().casefold()


def field_text(value: Any) -> str:
    """A value for a text field. Lists and objects, as in OSMnx's or Overture's streets, become JSON."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, list | tuple | dict | np.ndarray):
        plain = value.tolist() if isinstance(value, np.ndarray) else value
        return json.dumps(plain, ensure_ascii=False, default=str)
    return value.hex() if isinstance(value, bytes) else str(value)


def _as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return field_text(value)
