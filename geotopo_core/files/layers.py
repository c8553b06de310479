"""Layers from files and GeoDataFrames, and back to files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..layer import Layer
from .atomic import PathLike, atomic_path


def read_layer(source: Any, *, columns: Iterable[str] | None = None) -> Layer:
    """A Layer from a path, "path|layername=x", a GeoDataFrame or a Layer."""
    import pyogrio

    if isinstance(source, Layer):
        return source
    if hasattr(source, "geometry"):
        data = {str(name): source[name].to_numpy() for name in source.columns if name != source.geometry.name}
        return Layer("GeoDataFrame", np.asarray(source.geometry.values), source.crs, data)
    path, _, name = str(source).partition("|layername=")
    meta, _, wkb, values = pyogrio.raw.read(path, layer=name or None)
    geometry = None if wkb is None else shapely.from_wkb(wkb)
    return Layer(
        name or Path(path).stem,
        geometry,
        meta["crs"],
        dict(zip(meta["fields"], values, strict=True)),
        Path(path),
    )


def write_layer(
    layer: Layer, path: PathLike, *, qml: str | None = None, inputs: Iterable[PathLike | None] = ()
) -> None:
    import pyogrio

    from ..spatial.ground import read_crs

    with atomic_path(path, inputs=[*inputs, layer.path]) as draft:
        spatial = layer.geometry is not None
        pyogrio.raw.write(
            str(draft),
            shapely.to_wkb(layer.shapes()) if spatial else None,
            [np.ma.getdata(v) for v in layer.columns.values()],
            list(layer.columns),
            field_mask=[np.ma.getmaskarray(v) for v in layer.columns.values()],
            crs=read_crs(layer.crs).to_wkt() if spatial else None,
            geometry_type="Unknown" if spatial else None,
        )
