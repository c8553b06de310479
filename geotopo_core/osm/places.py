"""The shops, offices, schools, parks and other places of an extract, each with its category and group."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely

from ..defaults.osm import FURNITURE, PLACE_GROUPS, PLACE_KEYS
from ..errors import GeoTopoError
from ..io.layer import Layer
from ..progress import Progress
from ..utils.arrays import objects
from .extract import Extract
from .outlines import may_be_areas, outline, polygons

# OpenStreetMap's own precision, about a centimetre.
_SPECK_DEGREES = 1e-7


class Groups:
    """The built-in table from tags to groups, with the user's changes."""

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
        """The category, group and tag of a place with these values of the keys, or None if it is no place."""
        options = []
        for key, text in zip(self.keys, values, strict=True):
            value = text.partition(";")[0].strip().lower()
            group = self._table.get(f"{key}={value}", self._table.get(f"{key}=*"))
            if value not in ("", "no") and group is not None:
                category = key if value == "yes" else f"{value} office" if key == "office" else value
                options.append((category.replace("_", " "), group, f"{key}={value}"))
        return min(options, key=lambda option: (not option[1], option[1] == FURNITURE), default=None)


def places_of(extract: Extract, groups: Groups, furniture: bool, progress: Progress) -> Layer:
    rows = extract.having(*groups.keys)
    kinds, shapes = extract.each(rows, groups.classify, *groups.keys), extract.points(rows)
    is_area = may_be_areas(extract, rows)
    # A line, such as a city wall, is no place. Overpass's centre of one is not told from that of an area.
    kept = kinds.astype(bool) & (is_area | (~shapely.is_missing(shapes) & ~extract.drawn(rows)))
    rows, kinds, shapes, is_area = rows[kept], kinds[kept], shapes[kept], is_area[kept]

    def reason(kind: tuple[str, str, str], access: str, name: str) -> str:
        _, group, tag = kind
        if not group:
            return "without a group"
        if group == FURNITURE and not furniture:
            return f"of {FURNITURE}"
        private = access == "private" and not name and tag.startswith("leisure=")
        return "private gardens, pools and the like" if private else ""

    reasons = objects(list(map(reason, kinds, extract.tag(rows, "access"), extract.tag(rows, "name"))))
    areas = np.flatnonzero(is_area & (reasons == ""))
    for at, polygon in zip(areas, polygons(extract, rows[areas], progress.part(0.2, 0.9)), strict=True):
        shapes[at] = polygon or _remains(extract, rows[at]) or shapes[at]
    reasons[(reasons == "") & shapely.is_missing(shapes)] = "with a broken outline"
    shapes[reasons != ""] = None
    fields = enumerate(("category", "group", "osm_tag"))
    places = extract.layer(
        "places", rows, shapes, {name: objects([kind[i] for kind in kinds]) for i, name in fields}
    )
    causes = ", ".join(f"{count:,} {why}" for why, count in Counter(reasons[reasons != ""]).most_common())
    progress.log(f"Found {len(places):,} places." + (f" Left out {causes}." if causes else ""))
    return places


def _remains(extract: Extract, area: int) -> shapely.MultiLineString:
    """Distances are measured from a place's outline, so what the file has of it will do."""
    return shapely.MultiLineString(list(outline(extract, area)[0]))


def as_polygons(places: Layer) -> Layer:
    """The places with each point as a speck, so that every distance stays what it was.

    QGIS takes one kind of shape a layer, and would hide the other.
    """
    shapes = places.shapes().copy()
    thin = shapely.get_dimensions(shapes) < 2
    shapes[thin] = shapely.buffer(shapes[thin], _SPECK_DEGREES, quad_segs=1)
    return replace(places, geometry=shapes)
