"""Finding the coordinates in a plain table, whether GDAL or QGIS parsed it."""

import re
from dataclasses import replace

import numpy as np

from ..errors import GeoTopoError
from ..layer import Layer
from ..spatial.ground import WGS84

_AXES = {"lon": ("longitude", "lon", "lng", "long"), "lat": ("latitude", "lat")}


def coordinate_fields(names: list[str]) -> list[str]:
    """The fields that `located` may need."""
    return [
        name
        for name in names
        if re.sub(r"\W", "", name).casefold() in (*_AXES["lon"], *_AXES["lat"], "x", "y")
    ]


def located(layer: Layer) -> Layer:
    """The layer itself if it has geometry, else its rows as points from its coordinate columns."""
    if layer.geometry is not None:
        return layer
    names = {name.strip().casefold(): name for name in layer.columns}
    found = [
        next((names[n] for n in (*_AXES[a], b) if n in names), None) for a, b in (("lon", "x"), ("lat", "y"))
    ]
    if None in found:
        raise GeoTopoError(
            f"Layer '{layer.name}' has no geometry and no coordinate columns. Name them lon and lat."
        )
    return replace(layer, geometry=np.column_stack([layer.numbers(str(name)) for name in found]), crs=WGS84)
