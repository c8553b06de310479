"""The shops, offices, schools, artworks and transit stops of an extract."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely

from ..defaults.osm import ARTWORK_TAGS, DETAIL_FIELDS, FURNITURE, PLACE_GROUPS, PLACE_KEYS, STOP_TAGS
from ..errors import GeoTopoError
from ..io.layer import Layer
from ..progress import Progress
from .areas import build_polygons, outline
from .extract import Extract

# The fields that are not simply the tag of their name.
_DETAIL_KEYS = {field: field for field in DETAIL_FIELDS} | {"genre": "theatre:genre"}
_DIETS = ("kosher", "halal", "vegan")
STOP_KEYS = tuple(dict.fromkeys(tag.partition("=")[0] for tag in STOP_TAGS))
STOP_SELECTORS = tuple('nwr["{}"="{}"]'.format(*tag.split("=")) for tag in STOP_TAGS)
# OpenStreetMap's own precision, about a centimetre.
_POINT_RADIUS_DEG = 1e-7


class PlaceGroups:
    """The built-in table from tags to groups, with the user's changes. `keys` are those that make a place."""

    def __init__(self, changes: Mapping[str, str | None]) -> None:
        self._table, built_in = dict(PLACE_GROUPS), set(PLACE_GROUPS.values())
        for tag, group in changes.items():
            parts = re.fullmatch(r"\s*([a-z_:]+)\s*=\s*(\S.*?)\s*", tag.lower())
            if not parts:
                raise GeoTopoError(
                    f"{tag!r} in the table of groups is not a tag. Write it like shop=books or shop=*."
                )
            name = (group or "").strip()
            self._table["=".join(parts.groups())] = name.lower() if name.lower() in built_in else name
        self.keys = list(dict.fromkeys([*PLACE_KEYS, *(tag.partition("=")[0] for tag in self._table)]))

    def classify(self, *values: str) -> tuple[str, str, str] | None:
        """Return the category, group and tag for these values of `keys`, or None if they make no place."""
        options = []
        for key, text in zip(self.keys, values, strict=True):
            value = text.partition(";")[0].strip().lower()
            group = self._table.get(f"{key}={value}", self._table.get(f"{key}=*"))
            if value not in ("", "no") and group is not None:
                category = key if value == "yes" else f"{value} office" if key == "office" else value
                options.append((category.replace("_", " "), group, f"{key}={value}"))
        return min(options, key=lambda option: (not option[1], option[1] == FURNITURE), default=None)


def make_places(
    extract: Extract, groups: PlaceGroups, furniture: bool, progress: Progress
) -> tuple[Layer, Layer]:
    """Make `Town.places` and `Town.artworks`."""
    rows = extract.rows_with(*groups.keys)
    classes, shapes = extract.map_tags(rows, groups.classify, *groups.keys), extract.points(rows)
    areas = extract.is_area[rows]
    # A line, such as a city wall, is no place. Overpass's centre of one is not told from that of an area.
    kept = classes.astype(bool) & (areas | (~shapely.is_missing(shapes) & ~extract.has_members[rows]))
    rows, shapes, areas = rows[kept], shapes[kept], areas[kept]
    category, group, tag = np.array(classes[kept].tolist(), object).reshape(-1, 3).T

    reasons = np.full(len(rows), "", object)
    private = (extract.tag(rows, "access") == "private") & (extract.tag(rows, "name") == "")
    reasons[private & np.char.startswith(tag.astype(str), "leisure=")] = "private gardens, pools and the like"
    reasons[(group == FURNITURE) & (not furniture)] = f"of {FURNITURE}"
    reasons[group == ""] = "without a group"
    is_artwork = (reasons == f"of {FURNITURE}") & np.isin(tag, ARTWORK_TAGS)

    areas = np.flatnonzero(areas & ((reasons == "") | is_artwork))
    for at, polygon in zip(areas, build_polygons(extract, rows[areas], progress), strict=True):
        # Distances are measured from a place's outline, so what the file has of it will do.
        shapes[at] = polygon or shapely.MultiLineString(list(outline(extract, rows[at])[0])) or shapes[at]
    reasons[(reasons == "") & shapely.is_missing(shapes)] = "with a broken outline"
    columns = {"category": category, "group": group, "osm_tag": tag, **_details(extract, rows)}
    places, artworks = (
        extract.layer(name, 0, rows, np.where(chosen, shapes, np.array(None)), columns)
        for name, chosen in [("places", reasons == ""), ("artworks", is_artwork)]
    )
    causes = ", ".join(f"{count:,} {why}" for why, count in Counter(reasons[reasons != ""]).most_common())
    progress.log(f"Found {len(places):,} places." + (f" Left out {causes}." if causes else ""))
    return places, artworks


def make_stops(extract: Extract, progress: Progress) -> Layer:
    """Make `Town.stops`. A station that is mapped as an area becomes its centroid."""

    def category(*values: str) -> str | None:
        tags = (f"{key}={value}" for key, value in zip(STOP_KEYS, values, strict=True))
        return next((STOP_TAGS[tag] for tag in tags if tag in STOP_TAGS), None)

    rows = extract.rows_with(*STOP_KEYS)
    categories = extract.map_tags(rows, category, *STOP_KEYS)
    rows, categories = rows[categories.astype(bool)], categories[categories.astype(bool)]
    points, areas = extract.points(rows), extract.is_area[rows]
    points[areas] = shapely.centroid(build_polygons(extract, rows[areas], progress))
    return extract.layer("stops", 0, rows, points, {"category": categories})


def _details(extract: Extract, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Return the field `brand` and the `DETAIL_FIELDS`."""
    columns = {field: extract.tag(rows, key, None) for field, key in _DETAIL_KEYS.items()}
    columns["cuisine"] = extract.map_tags(rows, _cuisine, "cuisine", *(f"diet:{diet}" for diet in _DIETS))
    columns["lgbtq"] = extract.map_tags(rows, {"primary": "lgbtq", "only": "lgbtq"}.get, "lgbtq")
    brands = extract.map_tags(rows, lambda name, code: name or code or None, "brand", "brand:wikidata")
    return {"brand": brands, **columns}


def _cuisine(stated: str, *diets: str) -> str | None:
    """Add the diets that a place caters for. Most have some vegan dish, so that counts only as "only"."""
    tags = zip(_DIETS, diets, strict=True)
    kept = [diet for diet, value in tags if value == "only" or (value == "yes" and diet != "vegan")]
    return ";".join(filter(None, [stated, *kept])) or None


def as_polygons(places: Layer) -> Layer:
    """Turn points and lines into tiny polygons, since a QGIS layer shows one geometry type only."""
    shapes = places.shapes().copy()
    thin = shapely.get_dimensions(shapes) < 2
    shapes[thin] = shapely.buffer(shapes[thin], _POINT_RADIUS_DEG, quad_segs=1)
    return replace(places, geometry=shapes)
