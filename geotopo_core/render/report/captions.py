"""The default title and credit of a map or a report."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...data import TOWN_NAMES
from ...defaults import maps as defaults
from ...geodesy.ground import to_lonlat
from ...geodesy.sphere import EARTH_RADIUS_M, to_vectors
from ...io.layer import Layer, fold_name
from ..wording import listed
from .projection import find_areas

_SAMPLE_SIZE, _FEW_POLYGONS, _LEAST_SHARE = 5_000, 100, 0.01
# A layer reaches a town if a feature lies this close to its centre, and is near it up to this distance.
_REACH_M, _NEAR_M = 800.0, 25_000.0
# The centre of a large city is wider: this share of its radius.
_CORE_SHARE = 1 / 12
# A town is taken to be a disc with 2,000 people to the square kilometre.
_THOUSANDS_PER_M2 = 2e-6


def titled(subject: str, layer: Layer) -> str:
    """Return a title such as "Street types in Helsinki"."""
    return f"{subject} {where(layer)}".strip()


def where(layer: Layer) -> str:
    """Say where a layer lies: "in Helsinki", "in Boston and Dublin", "near Røros", or near coordinates."""
    lonlat = to_lonlat(_sample_points(layer), layer.crs)
    lonlat = lonlat[np.isfinite(lonlat[:, 0])]
    if not len(lonlat):
        return ""
    area = find_areas(EARTH_RADIUS_M * to_vectors(lonlat))
    # A few stray lines make no city.
    sizes = np.bincount(area)
    towns = [
        town_name(lonlat[area == n]) for n in np.argsort(-sizes) if sizes[n] >= _LEAST_SHARE * sizes.max()
    ]
    return f"{towns[0][0]} {listed(dict.fromkeys(name for _, name in towns))}"


def _sample_points(layer: Layer) -> np.ndarray:
    """Return the centres of some features. A few large polygons are filled with a grid of points as well."""
    sample = layer.take(np.arange(0, len(layer), 1 + len(layer) // _SAMPLE_SIZE))
    points = [sample.centres()]
    if len(layer) <= _FEW_POLYGONS:
        for polygon in sample.shapes()[shapely.area(sample.shapes()) > 0]:
            west, south, east, north = polygon.bounds
            grid = np.mgrid[west:east:12j, south:north:12j].reshape(2, -1).T  # type: ignore[misc]
            points.append(grid[shapely.intersects_xy(polygon, *grid.T)])
    return np.vstack(points)


def town_name(lonlat: np.ndarray) -> tuple[str, str]:
    """Return "in", "around" or "near", and the name of the town where these points lie."""
    points = EARTH_RADIUS_M * to_vectors(lonlat)
    with np.load(TOWN_NAMES) as table:
        towns, names = EARTH_RADIUS_M * to_vectors(table["millidegrees"].T / 1000), table["names"]
        radii = np.sqrt(np.maximum(table["thousands"], 5) / (np.pi * _THOUSANDS_PER_M2))
    gaps = KDTree(points).query(towns, distance_upper_bound=_NEAR_M)[0]
    if np.isinf(gaps).all():
        lon, lat = lonlat[len(lonlat) // 2]
        return "near", f"{abs(lat):.2f}° {'NS'[int(lat < 0)]}, {abs(lon):.2f}° {'EW'[int(lon < 0)]}"
    # Towns are listed largest first. One that the layer reaches beats a larger neighbour.
    reached = gaps <= np.maximum(_REACH_M, radii * _CORE_SHARE)
    town = reached.argmax() if reached.any() else (gaps / radii).argmin()
    within = np.median(np.linalg.norm(points - towns[town], axis=1)) <= radii[town] + _REACH_M * reached[town]
    word = "in" if within else "around" if reached[town] else "near"
    return word, names.tobytes().decode().splitlines()[town]


def credit_of(layer: Layer, sources: Iterable[object] = (), given: str | None = None) -> str:
    """Return the `given` credit, or else OpenStreetMap's where that is due. Other publishers are unknown."""
    if given is not None:
        return given
    if "gt_credit" in layer.columns:
        return " ".join(dict.fromkeys(filter(None, layer.texts("gt_credit"))))
    has_ids = any(fold_name(name).replace("_", "").startswith("osmid") for name in layer.columns)
    files = " ".join(Path(str(source)).name.lower() for source in (layer.path, *sources))
    return defaults.OSM_CREDIT if has_ids or re.search(r"\.(osm|pbf)\b", files) else ""


def credit_field(streets: Layer, n_rows: int) -> dict[str, np.ndarray]:
    """Return `gt_credit`, if any is due, for a layer that is made from `streets` but lacks their ids."""
    return {"gt_credit": np.full(n_rows, credit, object)} if (credit := credit_of(streets)) else {}
