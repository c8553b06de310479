"""What heads and ends every map and report: the place, and the data's credit."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..defaults import maps as defaults
from ..layer import Layer, fold_name
from ..spatial.ground import to_lonlat


def titled(subject: str, layer: Layer) -> str:
    """Such as "Street types in Helsinki"."""
    return f"{subject} {where(layer)}".strip()


def where(layer: Layer) -> str:
    """ "in Helsinki" if the layer's or its file's name tells, or else "near 60.17° N, 24.94° E"."""
    for name in (layer.name, layer.path.name.partition(".")[0] if layer.path else ""):
        words = re.findall(r"[^\W\d_]+", name)
        if place := " ".join(word for word in words if word.casefold() not in defaults.NOT_A_PLACE):
            return f"in {place.title() if place.islower() else place}"
    lonlat = to_lonlat(layer.take(np.arange(0, len(layer), 1 + len(layer) // 500)).centres(), layer.crs)
    lonlat = lonlat[np.isfinite(lonlat[:, 0])]
    if not len(lonlat):
        return ""
    lon, lat = np.sort(lonlat, axis=0)[len(lonlat) // 2]
    return f"near {abs(lat):.2f}° {'NS'[int(lat < 0)]}, {abs(lon):.2f}° {'EW'[int(lon < 0)]}"


def credit_of(layer: Layer, sources: Iterable[object] = (), given: str | None = None) -> str:
    """The `given` line. Without one, OpenStreetMap's where that is due, and the other files by name."""
    if given is not None:
        return given
    files = [Path(str(source)).name for source in (layer.path, *sources) if source]
    others = list(dict.fromkeys(name for name in files if not name.lower().endswith((".osm", ".pbf"))))
    has_ids = any(fold_name(name).startswith("osm_id") for name in layer.columns)
    if has_ids or not set(files) <= set(others):
        return defaults.OSM_CREDIT
    return f"Data: {', '.join(others or [layer.name])}."
