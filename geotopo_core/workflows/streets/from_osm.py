"""The job of making streets and places from an OpenStreetMap extract."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import shapely

from ...arrays import objects
from ...defaults.osm import FURNITURE, NAMED_ONLY, PLACE_GROUPS, PLACE_KEYS, ROAD_CLASSES
from ...errors import GeoTopoError
from ...files.atomic import PathLike
from ...files.layers import read_layer
from ...layer import Layer
from ...options import listed
from ...osm import areas as outlines
from ...osm.centre_lines import lines_for_areas
from ...osm.extract import Extract, read_extract
from ...osm.junctions import split_at_junctions
from ...osm.town import Town
from ...progress import QUIET, Progress
from ...spatial.ground import WGS84, ground_lengths

_PLACE_FIELDS = ("name", "category", "group", "osm_tag", "osm_id")
_ROWS_PER_REPORT = 20_000


def streets_from_osm(
    path: PathLike,
    *,
    road_classes: Iterable[str] = ROAD_CLASSES,
    tunnels: bool = False,
    groups: Any = None,
    furniture: bool = False,
    progress: Progress = QUIET,
) -> tuple[Layer, Layer]:
    """Streets that run from junction to junction, and places, from an .osm.pbf or .osm file.

    `road_classes` are values of the highway tag. `groups` changes the table of groups: it maps tags such
    as "shop=books" or "craft=*" to a group, or to "" to leave them out. It may also be a table with the
    fields `tag` and `group`. Street furniture is left out unless `furniture` is set.
    """
    table = PLACE_GROUPS | _read_groups(groups)
    keys = list(dict.fromkeys([*PLACE_KEYS, *(tag.partition("=")[0] for tag in table)]))
    classes = {name.strip() for name in listed(road_classes)}
    extract = read_extract(path, keys, progress.part(0, 0.7))
    streets = _streets(extract, classes, tunnels, progress.part(0.7, 0.9))
    return streets, _places(extract, keys, table, furniture, progress.part(0.9, 1))


def read_osm(
    path: PathLike,
    extent: None = None,
    *,
    road_classes: Iterable[str] = ROAD_CLASSES,
    tunnels: bool = False,
    groups: Any = None,
    furniture: bool = False,
    progress: Progress = QUIET,
) -> Town:
    """Streets, places, buildings and land from an extract. The options are those of `streets_from_osm`."""
    table = PLACE_GROUPS | _read_groups(groups)
    keys = list(dict.fromkeys([*PLACE_KEYS, *(tag.partition("=")[0] for tag in table)]))
    classes = {name.strip() for name in listed(road_classes)}
    extract = read_extract(path, list(dict.fromkeys([*keys, *outlines.KEYS])), progress.part(0, 0.7))
    streets = _streets(extract, classes, tunnels, progress.part(0.7, 0.9))
    places = _places(extract, keys, table, furniture, progress.part(0.9, 1))
    return Town(streets, places, outlines.buildings(extract), outlines.land(extract))


def _read_groups(groups: Any) -> dict[str, str]:
    if groups is None:
        return {}
    if not isinstance(groups, Mapping):
        layer = read_layer(groups, columns=["tag", "group"])
        groups = dict(zip(layer.texts("tag"), layer.texts("group"), strict=True))
    table = {}
    for tag, group in groups.items():
        parts = re.fullmatch(r"\s*([a-z_:]+)\s*=\s*(\S.*?)\s*", tag.lower())
        if not parts:
            raise GeoTopoError(
                f"{tag!r} in the table of groups is not a tag. Write it like shop=books or shop=*."
            )
        table["=".join(parts.groups())] = (group or "").strip()
    return table


def _why_dropped(ways: Layer, classes: set[str], tunnels: bool) -> np.ndarray:
    def reason(highway: str, name: str, tunnel: str, indoor: str) -> str:
        if highway not in classes and highway.removesuffix("_link") not in classes:
            return highway or "no highway"
        if not tunnels and (tunnel not in ("", "no", "building_passage") or indoor not in ("", "no")):
            return "tunnel or indoors"
        return f"unnamed {highway}" if highway in NAMED_ONLY and not name else ""

    return objects(list(map(reason, *(ways.columns[key] for key in ("highway", "name", "tunnel", "indoor")))))


def _streets(extract: Extract, classes: set[str], tunnels: bool, progress: Progress) -> Layer:
    ways = extract.lines.take(extract.lines.columns["highway"] != "")
    areas = extract.areas.take(extract.areas.columns["highway"] == "pedestrian")
    lengths, reasons = ground_lengths(ways.shapes(), WGS84), _why_dropped(ways, classes, tunnels)
    dropped = {reason: lengths[reasons == reason].sum() / 1000 for reason in set(reasons) - {""}}
    ways = ways.take((reasons == "") & (lengths > 0))
    # Unnamed areas are pavements and yards.
    street = (areas.columns["name"] != "") & (areas.columns["place"] != "square")
    areas = areas.take(
        street & (shapely.area(areas.shapes()) > 0) & (_why_dropped(areas, classes, tunnels) == "")
    )

    lines = ways.shapes().copy()
    centres, sources = lines_for_areas(areas.shapes(), areas.columns["name"], lines, progress.part(0.1, 0.7))
    lines = np.concatenate([lines, objects(centres)])
    if not len(lines):
        raise GeoTopoError(
            f"'{ways.name}' has no streets of the classes {', '.join(sorted(classes)) or '(none chosen)'}. "
            "Choose other road classes, or an extract that holds roads."
        )
    names = objects([*ways.columns["name"], *(areas.columns["name"][rows[0]] for rows in sources)])
    highway = [*ways.columns["highway"], *["pedestrian"] * len(centres)]
    ids = [*ways.columns["osm_id"], *(";".join(areas.columns["osm_id"][rows]) for rows in sources)]
    segments, along, main = split_at_junctions(lines, names)
    progress(0.9)
    columns = {
        "segment_id": np.arange(1, len(segments) + 1),
        "name": objects([names[row] or None for row in main]),
        "road_class": objects([highway[row] for row in main]),
        "osm_ids": objects([";".join(dict.fromkeys(ids[row] for row in rows)) for rows in along]),
    }
    progress.log(
        f"Made {len(segments):,} street segments, {ground_lengths(segments, WGS84).sum() / 1000:,.1f} km in "
        f"all. {len(centres):,} lines stand for pedestrian areas."
    )
    if dropped:
        causes = ", ".join(
            f"{reason} {km:,.1f}" for reason, km in Counter(dropped).most_common() if km >= 0.05
        )
        progress.log(
            f"Left out {sum(dropped.values()):,.1f} km of ways" + (f": {causes}." if causes else ".")
        )
    return Layer("streets", segments, WGS84, columns, ways.path)


def _places(
    extract: Extract, keys: list[str], table: dict[str, str], furniture: bool, progress: Progress
) -> Layer:
    rows, shapes = [], []
    left_out: Counter[str] = Counter()
    known: dict[tuple[str, ...], tuple[str, str, str] | None] = {}
    for step, layer in enumerate([extract.points, extract.areas]):
        fields = (layer.columns[key] for key in ("name", "osm_id", "access"))
        tags = zip(*(layer.columns[key] for key in keys), strict=True)
        for row, (shape, values, name, osm_id, access) in enumerate(
            zip(layer.shapes(), tags, *fields, strict=True)
        ):
            if row % _ROWS_PER_REPORT == 0:
                progress((step + row / len(layer)) / 2)
            if values not in known:
                known[values] = _classify(keys, values, table)
            if (kind := known[values]) is None:
                continue
            _, group, tag = kind
            if not group:
                left_out["without a group"] += 1
            elif group == FURNITURE and not furniture:
                left_out[f"of {FURNITURE}"] += 1
            elif access == "private" and not name and tag.startswith("leisure="):
                left_out["private gardens, pools and the like"] += 1
            elif shape is None or shape.is_empty:
                left_out["with a broken outline"] += 1
            else:
                rows.append((name or None, *kind, osm_id))
                shapes.append(shape)
    causes = ", ".join(f"{count:,} {reason}" for reason, count in left_out.most_common())
    progress.log(f"Found {len(rows):,} places." + (f" Left out {causes}." if causes else ""))
    columns = {name: objects([row[index] for row in rows]) for index, name in enumerate(_PLACE_FIELDS)}
    return Layer("places", objects(shapes), WGS84, columns, extract.points.path)


def _classify(keys: list[str], values: tuple[str, ...], table: dict[str, str]) -> tuple[str, str, str] | None:
    """The category, group and tag of a place, or None if the tags make no place."""
    options = []
    for key, text in zip(keys, values, strict=True):
        value = text.partition(";")[0].strip().lower()
        group = table.get(f"{key}={value}", table.get(f"{key}=*"))
        if value not in ("", "no") and group is not None:
            category = key if value == "yes" else f"{value} office" if key == "office" else value
            options.append((category.replace("_", " "), group, f"{key}={value}"))
    return min(options, key=lambda option: (not option[1], option[1] == FURNITURE), default=None)
