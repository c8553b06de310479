"""`Layer`, the table of features that all code shares, and the rules for matching field names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np
import shapely

from ..defaults.files import SHORT_NAMES
from ..defaults.maps import NAME_FIELDS
from ..errors import GeoTopoError
from ..utils.arrays import objects
from .values import as_text, labels_of, member, structure, time_zone, zoned_times

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyproj import CRS

CrsLike: TypeAlias = Union[str, int, "CRS"]
# The fields to read. A name must exist, and a pattern adds any fields whose folded names it matches.
Wanted: TypeAlias = Sequence[str | re.Pattern[str]]

# The field that says how unsure a guessed location is. It is read whenever the location is.
RADIUS = "gt_radius_m"
_WHOLE_NAMES = {short: name for name, short in SHORT_NAMES.items()}
# A comma or a point that cannot mark thousands, as in 12,5 or 0.125.
_DECIMAL_COMMA = re.compile(r",(?!\d{3}(?!\d))|^-?0,", re.MULTILINE)
_DECIMAL_POINT = re.compile(r"^(?!-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$).*\.", re.MULTILINE)
_COMMA_DEGREES = re.compile(r"-?\d{1,3},\d{4,}")
_SAMPLE_ROWS = 30


@dataclass(frozen=True, eq=False)
class Layer:
    """Features in input order: what `read_layer` gives, and what every function takes.

    Parameters
    ----------
    name : str
        What messages call the layer.
    geometry : ndarray, optional
        Shapely geometries with None where missing, or (n, 2) point coordinates with NaN where missing.
        A plain table has none.
    crs : str, int or pyproj.CRS, optional
        The coordinate system, in any form that pyproj reads.
    columns : mapping of str to ndarray
        The fields. NULL is None in object arrays, NaN in floats, NaT in dates and masked in the rest.
    path : Path, optional
        The file that the layer came from, which no output may replace.
    other_files : list of Path, optional
        More files that it was made from.

    Examples
    --------
    >>> import numpy as np
    >>> xy = np.array([[24.94, 60.17], [np.nan, np.nan]])
    >>> venues = gt.Layer("venues", xy, "EPSG:4326", {"category": np.array(["cafe", None])})
    >>> venues.texts("category"), venues.placed().tolist()
    (['cafe', ''], [True, False])
    >>> len(venues.take(venues.placed()))
    1
    """

    name: str
    geometry: np.ndarray | None = None
    crs: "CrsLike | None" = None
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    path: Path | None = None
    other_files: Sequence[Path] = field(default=(), kw_only=True)

    def __len__(self) -> int:
        if self.geometry is not None:
            return len(self.geometry)
        return len(next(iter(self.columns.values()), ()))

    def check_filled(self) -> None:
        """Refuse a layer that has no features."""
        if not len(self):
            raise GeoTopoError(
                f"Layer '{self.name}' has no features. Check the file, its filter and the selection."
            )

    def shapes(self) -> np.ndarray:
        """Return the geometry as shapely objects."""
        if self.geometry is None:
            raise GeoTopoError(f"Layer '{self.name}' has no geometry. Choose a layer that shows on a map.")
        if self.geometry.ndim == 1:
            return self.geometry
        return np.where(np.isfinite(self.geometry).all(axis=1), shapely.points(self.geometry), np.array(None))

    def centres(self) -> np.ndarray:
        """Return the middle of each feature's bounding box, shape (n, 2), with NaN where it is missing."""
        if self.geometry is not None and self.geometry.ndim == 2:
            return np.ascontiguousarray(self.geometry, float)
        bounds = shapely.bounds(self.shapes())
        return (bounds[:, :2] + bounds[:, 2:]) / 2

    def placed(self) -> np.ndarray:
        """Tell which features have a location."""
        return np.asarray(np.isfinite(self.centres()).all(axis=1))

    def column(self, name: str) -> np.ndarray:
        """Return the field of that name, or a member such as `categories.primary` of a field of objects.

        Case matters only where it tells two fields apart.
        """
        if name in self.columns:
            return self.columns[name]
        related = [other for other in self.columns if are_related(name, other)]
        alike = [other for other in related if other.count(".") == name.count(".")]
        if len(alike) == 1:
            return self.columns[alike[0]]
        if not related or alike:
            fields = ", ".join(self.columns) or "none"
            raise GeoTopoError(f"Layer '{self.name}' has no field '{name}'. Its fields are: {fields}.")
        holder = max(related, key=len)
        if holder.count(".") < name.count("."):
            return self._member(holder, name.split(".")[holder.count(".") + 1 :])
        # QGIS and pandas spread an object over one field for each member.
        members = [other[len(name) + 1 :] for other in related]
        rows = zip(*(self.columns[other].tolist() for other in related), strict=True)
        return objects([dict(zip(members, row, strict=True)) for row in rows])

    def _member(self, name: str, path: list[str]) -> np.ndarray:
        values = self.columns[name].tolist()
        found = [member(value, path) for value in values]
        if all(each is None for each in found):
            known = {key: None for each in map(structure, values) if isinstance(each, dict) for key in each}
            if values and path[0] not in known:
                raise GeoTopoError(
                    f"Field '{name}' of layer '{self.name}' has no member '{'.'.join(path)}'. "
                    f"Its members are: {', '.join(known) or 'none'}."
                )
        return objects(found)

    def texts(self, name: str) -> list[str]:
        """Return a field as text, with "" for NULL. The number 7 reads "7" whatever its storage type."""
        column = self.column(name)
        values = zoned_times(column) if time_zone(column) else column.tolist()
        if labels := column.dtype.metadata and column.dtype.metadata.get("labels"):
            values = [labels.get(code, code) for code in values]
        return [value if type(value) is str else as_text(value) for value in values]

    def labels(self, name: str) -> list[list[str]]:
        """Return each row's labels: a list's items, an object's main member, or the parts of `cafe;bar`."""
        texts = self.texts(name)
        try:
            labels = {text: labels_of(text) for text in dict.fromkeys(texts)}
        except KeyError as error:
            raise GeoTopoError(
                f"Field '{name}' of layer '{self.name}' holds objects. Name one of their members "
                f"({', '.join(error.args)}), as in '{name}.{error.args[0]}'."
            ) from None
        return list(map(labels.__getitem__, texts))

    def numbers(self, name: str) -> np.ndarray:
        """Return a field as floats, with NaN for NULL. Text is parsed, with a decimal point or comma."""
        values = self.column(name)
        if values.dtype.kind in "biuf":
            return np.ma.filled(values.astype(float), np.nan)
        texts = [text.strip() or "nan" for text in self.texts(name)]
        if self._has_decimal_commas(name, "\n".join(texts)):
            texts = [text.replace(".", "").replace(",", ".") for text in texts]
        try:
            return np.array(texts, dtype=float)
        except ValueError as error:
            raise GeoTopoError(
                f"Field '{name}' of layer '{self.name}' must hold numbers, written like 1250.5: {error}."
            ) from None

    def _has_decimal_commas(self, name: str, cells: str) -> bool:
        """Tell whether the commas in a field's `cells`, one a line, are decimal and points mark thousands."""
        if "." not in cells:
            return bool(_DECIMAL_COMMA.search(cells))
        # GeoTopo writes its own fields with points, beside the user's text as it was typed.
        if name.startswith("gt_") or _DECIMAL_POINT.search(cells):
            return False
        # 1.250 could be either, so the table's coordinates decide.
        top = (values[:_SAMPLE_ROWS] for values in self.columns.values() if values.dtype == object)
        is_typed_so = any(_COMMA_DEGREES.fullmatch(str(cell)) for values in top for cell in values)
        return is_typed_so or bool(_DECIMAL_COMMA.search(cells))

    def take(self, rows: np.ndarray) -> "Layer":
        """Select features by an index array or a mask."""
        geometry = None if self.geometry is None else self.geometry[rows]
        if geometry is not None and geometry.shape == (0,) and len(self):
            geometry = no_shapes(shapely.get_dimensions(self.geometry).max())
        return replace(self, geometry=geometry, columns={k: v[rows] for k, v in self.columns.items()})


# What every public function takes as a layer. A path may end in "|layername=streets".
LayerLike: TypeAlias = Union[Layer, str, PathLike[str], "DataFrame"]


def no_shapes(dimension: int) -> np.ndarray:
    """Make the geometry of an empty layer. It is written as points (0), lines (1) or polygons (2)."""
    return np.empty(0, np.dtype(object, metadata={"dimension": dimension}))


def fold_name(name: str) -> str:
    """Normalise a field name's case and outer spaces, for comparing."""
    return name.strip().casefold()


def fields_named(columns: Mapping[str, object], usual: Iterable[str]) -> list[str]:
    """Return the fields that have one of the `usual` names in any case, in the order of those."""
    fields = {fold_name(name): name for name in columns}
    return [fields[name] for name in usual if name in fields]


def name_field_in(columns: Mapping[str, object]) -> str | None:
    """Return the field that holds the streets' names, if it has a usual heading."""
    return next(iter(fields_named(columns, NAME_FIELDS)), None)


def whole_name(name: str) -> str:
    """Restore the name of one of GeoTopo's fields that a shapefile cut. Other names are unchanged."""
    return _WHOLE_NAMES.get(fold_name(name), name)


def are_related(first: str, second: str) -> bool:
    """Tell whether two names mean one field, or a field and a member of it."""
    first, second = (f"{fold_name(whole_name(name))}." for name in (first, second))
    return first.startswith(second) or second.startswith(first)


def swapped_axes_error(layer: Layer) -> GeoTopoError:
    return GeoTopoError(
        f"Layer '{layer.name}' has its longitude and latitude (X and Y) swapped. Exchange the two columns' "
        "names, or use 'Swap X and Y coordinates' in QGIS."
    )
