"""Read from a line layer's fields what each line carries, and which lines are no streets."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..data import read_table
from ..defaults.osm import NAMED_ONLY
from ..defaults.streets import MOVEMENTS
from ..io.layer import Layer, fields_named, name_field_in
from ..io.tags import PACKED_FIELDS, is_covered, map_tags
from ..io.values import labels_of, plain_text, structure

NOT_WALKABLE = ("railway", "ferry", "no road")
_MAX_CLASSES = 60
# "Non-Freeway" and "not a motorway" say what a street is not.
_DENIED = re.compile(r"\b(?:non|not|no|off|excl|excluding|except)\b(?: an?\b)? \w+")
# Of the classes of an edge that OSMnx merged from several ways, the first of these counts.
_MERGED_ORDER = ("main", "collector", "local", "motorway", "path", "parking aisle", *NOT_WALKABLE, "")
# A layer with one of these beside `highway` holds every kind of OpenStreetMap line.
_OTHER_LINE_FIELDS = ("barrier", "railway", "waterway", "aerialway", "boundary", "power", *PACKED_FIELDS)


def road_class_field(streets: Layer, fields: Sequence[str] = ()) -> str | None:
    """Return the first of `fields` that holds road classes, or else such a field with a usual name."""
    for field in [*fields, *fields_named(streets.columns, read_table("roads")["fields"])]:
        if streets.column(field).dtype.kind in "OUS":
            counts = Counter(filter(None, streets.texts(field)))
            # Names such as "Main Street" sound like classes, but there are too many of them.
            if sum(not value.startswith("[") for value in counts) <= _MAX_CLASSES:
                known = sum(count for value, count in counts.items() if _kind(value))
                if 2 * known > counts.total() or "motorway" in map(_kind, counts):
                    return field
    return None


def movement_of(streets: Layer, field: str | None) -> np.ndarray:
    """Return one of `MOVEMENTS` for each street, or None where its road class does not tell."""
    kinds = _kinds(streets, field)
    kinds[kinds == "path"] = "local"
    kinds[~np.isin(kinds, MOVEMENTS)] = None
    return kinds


def paths_among(streets: Layer, field: str | None) -> np.ndarray:
    """Return a mask of the footways, cycleways and tracks."""
    return np.asarray(_kinds(streets, field) == "path")


def non_streets(streets: Layer, field: str | None) -> np.ndarray:
    """Return "" for each street or path, and otherwise "tunnel", "parking aisle" or one of `NOT_WALKABLE`."""
    kinds = _kinds(streets, field)
    reasons = np.where(np.isin(kinds, ("parking aisle", *NOT_WALKABLE)), kinds, "")
    keys = "subtype", "tunnel", "indoor", "service", "subclass", "road_flags", "road_structure", "brunnel"
    reasons = np.where(reasons == "", map_tags(streets, _reason, *keys), reasons)
    if fields_named(streets.columns, ["highway"]) and fields_named(streets.columns, _OTHER_LINE_FIELDS):
        by_tags = map_tags(streets, _reason_without_highway, "highway", "railway", "route")
        reasons = np.where(by_tags != "", by_tags, reasons)
    # As in an extract, a service road of GDAL's or Overture's whole network needs a name.
    name = name_field_in(streets.columns)
    if field and name and fields_named(streets.columns, ["subtype", *PACKED_FIELDS]):
        is_unnamed = np.array(streets.texts(name), object) == ""
        is_service = np.isin(np.array(streets.texts(field), object), NAMED_ONLY)
        reasons[is_unnamed & is_service & (reasons == "")] = "parking aisle"
    # Whoever gives a layer of tunnels or railways alone wants them typed.
    return reasons if (reasons == "").any() else np.full(len(streets), "", object)


def _reason(
    subtype: str, tunnel: str, indoor: str, service: str, subclass: str, flags: str, *structures: str
) -> str:
    """Return why a line with these tags, or these fields of Overture or OS Open Roads, is no street."""
    if subtype in ("rail", "water"):
        return "railway" if subtype == "rail" else "ferry"
    if is_covered(tunnel, indoor) or "tunnel" in "".join(structures) or _tunnel_share(flags) > 0.5:
        return "tunnel"
    return "parking aisle" if {service, subclass} & {"parking_aisle", "driveway", "drive-through"} else ""


def _reason_without_highway(highway: str, railway: str, route: str) -> str:
    return "" if highway else "railway" if railway else "ferry" if route == "ferry" else "no road"


def _tunnel_share(road_flags: str) -> float:
    """Return the share of an Overture segment that is in a tunnel or indoors."""
    if not re.search("is_(tunnel|indoor)", road_flags):
        return 0
    rules = structure(road_flags.replace("none", "null"))
    covered = (rule for rule in rules if re.search("is_(tunnel|indoor)", str(rule)))
    spans = ((rule.get("between") if isinstance(rule, dict) else None) for rule in covered)
    numbers = (re.findall(r"\d[\d.]*(?:e-\d+)?", str(span)) for span in spans)
    return sum(float(span[-1]) - float(span[0]) if span else 1.0 for span in numbers)


def _kinds(streets: Layer, field: str | None) -> np.ndarray:
    texts = streets.texts(field) if field else [""] * len(streets)
    return np.fromiter(map(_kind, texts), object, len(texts))


@lru_cache(maxsize=1 << 10)
def _kind(road_class: str) -> str:
    """Return the kind in roads.toml of a class, or of a list of classes, or ""."""
    labels = labels_of(road_class) if road_class[:1] != "{" else []
    return min(map(_kind_of_label, labels), key=_MERGED_ORDER.index, default="")


def _kind_of_label(label: str) -> str:
    words = plain_text(label)
    affirmed = _DENIED.sub("", words)
    for rule in read_table("roads")["kinds"]:
        if any(f" {plain_text(phrase)} " in f" {affirmed} " for phrase in rule["phrases"].split(", ")):
            return str(rule["kind"])
    return "local" if affirmed.strip() != words else ""
