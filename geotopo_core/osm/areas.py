"""The buildings and land of an extract."""

from collections.abc import Callable

import numpy as np
import shapely

from ..arrays import objects
from ..defaults.osm import BUILDING_USE_KEYS, LAND_TAGS, NOT_BUILDINGS
from ..layer import Layer
from ..spatial.ground import WGS84
from .extract import Extract
from .heights import metres, metres_of_storeys
from .sea import sea

KEYS = (
    "building",
    "building:levels",
    "height",
    "location",
    "layer",
    "garden:type",
    *BUILDING_USE_KEYS,
    *LAND_TAGS,
)


def _each(areas: Layer, function: Callable, *keys: str) -> np.ndarray:
    return objects(list(map(function, *(areas.columns[key] for key in keys))))


def _layer(name: str, areas: Layer, columns: dict[str, np.ndarray]) -> Layer:
    columns |= {"name": _each(areas, lambda name: name or None, "name"), "osm_id": areas.columns["osm_id"]}
    layer = Layer(
        name,
        shapely.make_valid(areas.shapes(), method="structure", keep_collapsed=False),
        WGS84,
        columns,
        areas.path,
    )
    return layer.take(shapely.area(layer.shapes()) > 0)


def buildings(extract: Extract) -> Layer:
    def stands(building: str, location: str, layer: str) -> bool:
        return building not in ("", *NOT_BUILDINGS) and location != "underground" and layer[:1] != "-"

    def use(building: str, stated: str, amenity: str, shop: str, office: str, tourism: str) -> str:
        better = stated or amenity or (shop and "retail") or (office and "office") or tourism
        return better or building if building == "yes" else building

    areas = extract.areas.take(_each(extract.areas, stands, "building", "location", "layer").astype(bool))
    height = _each(areas, metres, "height").astype(float)
    height = np.where(
        np.isnan(height), _each(areas, metres_of_storeys, "building:levels").astype(float), height
    )
    return _layer(
        "buildings", areas, {"building": _each(areas, use, "building", *BUILDING_USE_KEYS), "height": height}
    )


def land(extract: Extract) -> Layer:
    def use(access: str, garden: str, *values: str) -> str:
        for wanted, value in zip(LAND_TAGS.values(), values, strict=True):
            if value and (value in wanted or wanted == ("*",)):
                private = access == "private" or garden in ("residential", "private")
                return "" if value == "garden" and private else value
        return ""

    uses = _each(extract.areas, use, "access", "garden:type", *LAND_TAGS)
    found = _layer("land", extract.areas.take(uses != ""), {"landuse": uses[uses != ""]})
    shores = extract.lines.shapes()[extract.lines.columns["natural"] == "coastline"]
    if not len(shores):
        return found
    water = sea(shores, shapely.total_bounds(extract.points.shapes()))
    added = {"landuse": "water", "name": None, "osm_id": None}
    columns = {
        key: np.append(found.columns[key], objects([value] * len(water))) for key, value in added.items()
    }
    return Layer("land", np.append(found.shapes(), water), WGS84, columns, found.path)
