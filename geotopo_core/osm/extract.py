"""The ways and places of an OpenStreetMap extract, with the tags that GeoTopo uses as fields."""

import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from ..errors import GeoTopoError
from ..files.arrow import from_arrow, join_batches
from ..files.atomic import PathLike
from ..files.formats import is_extract
from ..files.gdal import existing, open_batches
from ..layer import Layer
from ..parallel import in_threads
from ..progress import Progress
from ..spatial.ground import WGS84

_WAY_KEYS = ("name", "highway", "tunnel", "indoor", "access", "place")


@dataclass(frozen=True)
class Extract:
    """Each layer has `osm_id`, such as "way/42", and a field for each key, with "" where it is not set."""

    points: Layer
    lines: Layer
    areas: Layer


def read_extract(source: PathLike, place_keys: Sequence[str], progress: Progress) -> Extract:
    """Highways, and the points and areas that have one of `place_keys`."""
    path = existing(source)
    if not is_extract(path):
        raise GeoTopoError(f"'{path}' is not an OpenStreetMap extract. Choose an .osm.pbf or .osm file.")
    wanted = {"multipolygons": ["highway", *place_keys], "lines": ["highway"], "points": list(place_keys)}
    if "building" in place_keys:
        wanted["lines"].append("natural")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        # GDAL warns of each area that the extract's edge cuts. They are counted later.
        warnings.simplefilter("ignore", RuntimeWarning)
        settings = Path(folder, "osmconf.ini")
        settings.write_text(_settings(place_keys), encoding="utf-8")
        areas, lines, points = in_threads(partial(_read, path, settings), wanted.items(), progress)
    return Extract(points, lines, areas)


def _settings(place_keys: Sequence[str]) -> str:
    keys = ",".join(dict.fromkeys([*_WAY_KEYS, *place_keys]))
    layers = ("points", "lines", "multipolygons", "multilinestrings", "other_relations")
    closed = [key for key in place_keys if key not in ("layer", "height", "location")]
    general = f"closed_ways_are_polygons={','.join(closed)}\nattribute_name_laundering=no\n"
    return general + "".join(f"[{layer}]\nosm_id=yes\nother_tags=no\nattributes={keys}\n" for layer in layers)


def _read(path: Path, settings: Path, task: tuple[str, list[str]], progress: Progress) -> Layer:
    layer, keys = task
    options = {"layer": layer, "where": " OR ".join(f'"{key}" IS NOT NULL' for key in keys)}
    # The fast index needs nodes in order, which editors and Overpass do not keep.
    options |= {"CONFIG_FILE": str(settings), "USE_CUSTOM_INDEXING": str(path.suffix.lower() == ".pbf")}
    parts = []
    with open_batches(path, None, **options) as (meta, batches):
        for batch in batches:
            *fields, wkb = map(from_arrow, batch.children)
            parts.append([*fields, shapely.from_wkb(wkb, on_invalid="ignore")])
            progress(1 - 0.9 ** len(parts))
    *fields, shapes = (join_batches(column) for column in zip(*parts, strict=True))
    columns = {
        name: np.where(values.astype(bool), values, "")
        for name, values in zip(meta["fields"], fields, strict=True)
    }
    kind = {"points": "node/", "lines": "way/", "multipolygons": "relation/"}[layer]
    way = columns.pop("osm_way_id", np.full(len(shapes), "", object))
    columns["osm_id"] = np.where(way != "", "way/" + way, kind + columns["osm_id"])
    return Layer(path.name, shapes, WGS84, columns, path)
