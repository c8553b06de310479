"""What heads and ends every map and report: the place, and the data's credit."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ...data import TOWN_NAMES
from ...defaults import maps as defaults
from ...geodesy.ground import to_lonlat
from ...geodesy.sphere import EARTH_RADIUS_M, to_vectors
from ...io.layer import Layer, fold_name

_SAMPLE = 5_000
_MIDDLE_M, _NEAR_M = 800.0, 25_000.0
# A town is taken to be a disc with 2,000 people to the square kilometre.
_THOUSANDS_PER_M2 = 2e-6


def titled(subject: str, layer: Layer) -> str:
    """Such as "Street types in Helsinki"."""
    return f"{subject} {where(layer)}".strip()


def where(layer: Layer) -> str:
    """Such as "in Helsinki", "around Vaduz" or "near Røros", and coordinates where no town is near."""
    lonlat = to_lonlat(layer.take(np.arange(0, len(layer), 1 + len(layer) // _SAMPLE)).centres(), layer.crs)
    lonlat = lonlat[np.isfinite(lonlat[:, 0])]
    if not len(lonlat):
        return ""
    points = EARTH_RADIUS_M * to_vectors(lonlat)
    with np.load(TOWN_NAMES) as table:
        towns, names = EARTH_RADIUS_M * to_vectors(table["millidegrees"].T / 1000), table["names"]
        radii = np.sqrt(np.maximum(table["thousands"], 5) / (np.pi * _THOUSANDS_PER_M2))
    gaps = KDTree(points).query(towns, distance_upper_bound=_NEAR_M)[0]
    if np.isinf(gaps).all():
        lon, lat = lonlat[len(lonlat) // 2]
        return f"near {abs(lat):.2f}° {'NS'[int(lat < 0)]}, {abs(lon):.2f}° {'EW'[int(lon < 0)]}"
    # Towns are listed largest first. One that the layer reaches the middle of beats a larger neighbour.
    reached = gaps <= _MIDDLE_M
    town = reached.argmax() if reached.any() else (gaps / radii).argmin()
    within = (
        np.median(np.linalg.norm(points - towns[town], axis=1)) <= radii[town] + _MIDDLE_M * reached[town]
    )
    word = "in" if within else "around" if reached[town] else "near"
    return f"{word} {names.tobytes().decode().splitlines()[town]}"


def credit_of(layer: Layer, sources: Iterable[object] = (), given: str | None = None) -> str:
    """The `given` line. Without one, OpenStreetMap's where that is due, or else the files' names."""
    if given is not None:
        return given
    sources = list(sources)
    if is_from_osm(layer, sources):
        return defaults.OSM_CREDIT
    files = dict.fromkeys(Path(str(source)).name for source in (layer.path, *sources) if source)
    return f"Data: {', '.join(files or [layer.name])}."


def is_from_osm(layer: Layer, sources: Iterable[object] = ()) -> bool:
    has_ids = any(fold_name(name).replace("_", "").startswith("osmid") for name in layer.columns)
    return has_ids or any(
        re.search(r"\.(osm|pbf)\b", Path(str(source)).name.lower()) for source in (layer.path, *sources)
    )
