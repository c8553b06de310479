"""The parameters for streets and the layers that describe them, with the code that reads them."""

from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial
from typing import Any

import geotopo_core as gt
from geotopo_core.defaults.streets import MAX_RADIUS_M
from geotopo_core.defaults.themes import AUTHOR_FIELDS
from geotopo_core.defaults.venues import GROUPS, VENUE_FIELDS
from geotopo_core.progress import Progress

from ..base import LINES, POLYGONS, RARE, Job, form


def _is_typed(fields: Set[str]) -> bool:
    # An answer keeps its streets' gt_ fields, but is not offered as the input of the next analysis.
    return "gt_p1" in fields and fields.isdisjoint({"gt_rank", "gt_step", "gt_changed", "gt_actual"})


def _from_extract(*own: str) -> list[Callable[[Set[str]], bool]]:
    """Recognise one of an extract's layers by its own fields."""
    return [lambda fields: fields >= {*own} and "gt_type" not in fields]


STREETS = form.Layer("STREETS", "Streets", LINES, _from_extract("road_class", "osm_ids")).help(
    "Centrelines, in any coordinate system."
)
PREFERABLY_TYPED = replace(STREETS, opens_on=[_is_typed, *STREETS.opens_on])
TYPED = form.Layer("STREETS", "Street types", LINES, [_is_typed]).help(
    "An output of 'Discover street types'."
)
STREET_FIELDS = form.Fields(
    "STREET_FIELDS", "Street fields, such as the road class", "STREETS", optional=True
).help("Each describes the street itself.")

CATEGORY_OPTIONS = (
    form.Layer("GROUPS", "Table that puts your own categories into groups", **RARE).help(
        "With the fields 'category' and 'group', such as an earlier run's table of categories. The groups "
        f"are {', '.join(GROUPS)}, and 'no venue'."
    ),
    form.Choice(
        "HOLDS_VENUES",
        "Whether the layer of venues really holds venues",
        ["yes", "no"],
        keyword="venues",
        **RARE,
    ).help("Choose 'no' for trees or the like. Left blank, its categories and its name decide."),
)
FRONTAGE = (
    form.Layer("BUILDINGS", "Buildings", POLYGONS, _from_extract("building", "osm_id"), optional=True).help(
        "Outlines. They tell homes from industry and offices."
    ),
    form.Field("HEIGHT_FIELD", "Height field of the buildings", "BUILDINGS", **RARE).help(
        "Left blank, a field such as 'height' or 'levels' is found."
    ),
    form.Choice("HEIGHT_UNIT", "Unit of the heights", ["m", "ft"], keyword="unit", **RARE).help(
        "Left blank, it is metres, unless the field's name or its values show feet."
    ),
    form.Layer("LAND", "Land use", POLYGONS, _from_extract("landuse", "osm_id"), optional=True).help(
        "Parks, water, industry, campuses and the like."
    ),
    form.Field("LAND_FIELD", "Land use field", "LAND", **RARE).help(
        "OpenStreetMap's or English words, Urban Atlas or CORINE. Left blank, a usual field is found."
    ),
)
VENUES_AND_FRONTAGE = (
    form.Layer("VENUES", "Venues", opens_on=_from_extract("category", "osm_tag"), optional=True).help(
        "Shops, schools, offices or other places, each with a category. Points, polygons, or a table with "
        "longitude and latitude."
    ),
    form.Field("VENUE_FIELD", "Category field of the venues", "VENUES", "category", optional=True).help(
        "Tags, the categories of Overture, Foursquare or Yelp, a register's codes or titles (NAICS, NACE, "
        "ISIC, SIC), or everyday names in most languages."
    ),
    *CATEGORY_OPTIONS,
    *FRONTAGE,
)
AUTHOR_FIELD = form.Field("AUTHOR_FIELD", "Author field of the texts", "TEXT", optional=True).help(
    "One author then makes no type or theme. Left blank, a field such as 'user_id' is found."
)
TEXTS = (
    form.Layer("TEXT", "Texts", optional=True).help(
        "Posts, reviews or listings in any language. Points, or a table with longitude and latitude."
    ),
    form.Field("TEXT_FIELD", "Text field", "TEXT", "text", optional=True).help(
        "Links, handles and stop words are dropped."
    ),
    AUTHOR_FIELD,
)
PHOTO_RADIUS = form.Number(
    "MAX_RADIUS", "Largest radius of a located photo, in metres", MAX_RADIUS_M, advanced=True
).help(
    "A photo from 'Locate photos' is shared among the streets inside its radius, or left out if the radius "
    "is larger than this."
)
ALL_DATA = (
    *VENUES_AND_FRONTAGE,
    *TEXTS,
    form.Layer("PHOTOS", "Photos", optional=True).help(
        "Street photos as a layer from 'Describe photos' or 'Locate photos'."
    ),
    PHOTO_RADIUS,
)
WORDS = form.Layers("WORDS", "Tables of street words", optional=True).help(
    "Any number of tables that 'Street words' made from the same streets."
)


def data_layers(job: Job) -> list[Any]:
    """The layers that describe the streets, as functions that the library calls when it needs each."""
    items = [partial(_items, job, name) for name in ("TEXT", "VENUES", "PHOTOS") if job.has(name)]
    tables = map(gt.StreetWords.from_layer, job["WORDS"]) if job.has("WORDS") else ()
    polygons = [partial(_polygons, job, name) for name in ("BUILDINGS", "LAND") if job.has(name)]
    return [*items, *tables, *polygons]


def _polygons(job: Job, name: str, progress: Progress) -> Any:
    layer = job.layer(name, progress=progress)
    if name == "LAND":
        return gt.Land(layer, job["LAND_FIELD"])
    return gt.Buildings(layer, job["HEIGHT_FIELD"], unit=job["HEIGHT_UNIT"])


def _items(job: Job, name: str, progress: Progress) -> Any:
    radius = job["MAX_RADIUS"] if "MAX_RADIUS" in job.form else MAX_RADIUS_M
    if name == "TEXT":
        return texts(job, name, job["TEXT_FIELD"], progress, max_radius=radius)
    if name == "VENUES":
        return venues(job, name, job["VENUE_FIELD"], progress, max_radius=radius)
    source = job.source(name)
    # Given the path, the library streams the vectors, which are too large to read at once.
    if source.is_plain_file() and source.address.path.lower().endswith(".gpkg"):
        path = f"{source.address.path}|layername={source.address.layername or ''}"
        return gt.Photos(path, name=source.name, crs=source.address.crs, max_radius=radius)
    return gt.Photos(job.layer(name, progress=progress), max_radius=radius)


def texts(job: Job, items: str, field: str | None, progress: Progress | None, **options: Any) -> "gt.Text":
    """Read a layer of texts. With a blank `field`, all fields are read, since a saved model may name any."""
    author = job["AUTHOR_FIELD"]
    layer = job.layer(items, field and [field, author or AUTHOR_FIELDS], progress=progress)
    return gt.Text(layer, field or gt.Text.field, author=author, **options)


def venues(
    job: Job, items: str, field: str | None, progress: Progress | None, **options: Any
) -> "gt.Categories":
    """Read a layer of venues, with the `CATEGORY_OPTIONS`."""
    layer = job.layer(items, field and [field, VENUE_FIELDS], progress=progress)
    options |= {"groups": job["GROUPS"], "venues": {"yes": True, "no": False}.get(job["HOLDS_VENUES"])}
    return gt.Categories(layer, field or gt.Categories.field, **options)
