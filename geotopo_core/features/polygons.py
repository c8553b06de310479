"""Layers of buildings and of land, as users give them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
import shapely

from ..data import read_table
from ..defaults import frontage as defaults
from ..defaults.osm import STOREY_M
from ..errors import GeoTopoError, Message, Option
from ..geodesy.ground import ground_lengths, read_crs
from ..io.layer import Layer, LayerLike, fields_named
from ..io.layers import read_layer
from ..io.tags import FOOT_M, is_building, is_set, map_tags, metres, metres_of_storeys, tag_values
from ..network.matching import check_crs
from ..progress import Progress
from ..utils.options import check_choice
from .vocabulary.land import building_uses, land_covers
from .words.modality import codes_of, spelling_key

_US_HEIGHT_FIELDS = ("height_ft", "heightroof", "height_roof")
_HEIGHT_FIELDS = ("height", "render_height", "height_m", "building_height", *_US_HEIGHT_FIELDS)
_UNIT_IN_NAME = re.compile(r"[ _(](?:(?P<ft>ft|feet)|m|met(?:re|er)s)\)?$", re.IGNORECASE)
_STOREY_FIELDS = ("building:levels", "levels", "storeys", "stories", "floors", "num_floors", "numfloors")
_USE_FIELDS = ("building", "use", "type", "class", "subtype")
# A layer with one of these beside `building` holds every kind of OpenStreetMap area.
_OTHER_AREA_FIELDS = ("landuse", "leisure", "natural", "boundary")
_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Buildings:
    """The outlines of buildings, from which each street's frontage is measured.

    Parameters
    ----------
    source : polygons. Roofs, underground halls and areas that are no buildings are left out.
    height, storeys, use : the fields that hold a building's height, its number of storeys, and its use in
        OpenStreetMap's values or plain words. Fields with the usual names are found by themselves. A blank
        or a 0 is unknown, and so is the height that vector tiles give by default.
    unit : "m" or "ft". By default heights are metres, unless the field's name or its values show feet.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> town = gt.read_osm(TOWN)
    >>> result = gt.discover(town.streets, [gt.Categories(town.places), gt.Buildings(town.buildings)])
    """

    source: LayerLike
    height: str | None = None
    _: KW_ONLY
    storeys: str | None = None
    use: str | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        check_choice("unit", self.unit or "m", ("m", "ft"))

    def read(self, progress: Progress) -> Layer:
        """Return the buildings with `height` (metres or NaN) and `use` (index in `BUILDING_USES` or -1)."""
        layer = _only_buildings(_read_polygons(self.source, "buildings", progress), progress)
        if not len(layer):
            return layer
        fields = _fields(layer, self.storeys, _STOREY_FIELDS)
        storeys_m = _numbers(layer, fields, "building:levels", STOREY_M, metres_of_storeys)
        heights = self._heights_m(layer, storeys_m / STOREY_M, progress)
        heights = np.where(heights < defaults.TALLEST_M, heights, storeys_m)
        heights[heights >= defaults.TALLEST_M] = np.nan
        fields = _fields(layer, self.use, _USE_FIELDS)
        uses = _classify(layer, fields, building_uses, defaults.BUILDING_USES, {})
        progress.log(
            f"'{layer.name}': {len(layer):,} buildings, {np.isfinite(heights).mean():.0%} with a height "
            f"and {(uses >= 0).mean():.0%} with a use."
        )
        return replace(layer, columns={"height": heights, "use": uses})

    def _heights_m(self, layer: Layer, storeys: np.ndarray, progress: Progress) -> np.ndarray:
        fields = _fields(layer, self.height, _HEIGHT_FIELDS)
        heights = _numbers(layer, fields, "height", 1, metres)
        named = fields and _UNIT_IN_NAME.search(fields[0])
        unit = self.unit or (("ft" if named["ft"] else "m") if named else None)
        for placeholder in defaults.PLACEHOLDER_HEIGHTS_M:
            if (alike := np.abs(heights - placeholder) < 0.005).mean() > 0.5:
                heights[alike] = np.nan
        # OpenStreetMap's heights are metres unless a value says otherwise.
        is_osm = not fields or (fields[0] == "height" and "building" in layer.columns)
        if unit is None and not is_osm and _are_feet(layer, heights, storeys):
            unit = "ft"
            told = f"Field '{fields[0]}' of '{layer.name}' is read as feet. If it holds metres, say so with "
            progress.warn(Message(told, Option("unit"), "."))
        if unit == "ft" and fields:
            return _numbers(
                layer, fields, "height", FOOT_M, lambda text: metres(re.sub(r"(?<=\d)$", " ft", text))
            )
        return heights


@dataclass(frozen=True, eq=False)
class Land:
    """Parks, water, industry, campuses and other land beside the streets.

    Parameters
    ----------
    source : polygons, which may overlap.
    field : the field that holds the land use: OpenStreetMap's values, plain words in the main languages, or
        the classes of Urban Atlas or CORINE. Fields with the usual names are found by themselves.
    covers : what your own values mean, such as {"M-1": "industry"}. The covers are campus, hospital, civic,
        school, attraction, water, park, industry, railway, retail, commercial, nature, farmland, housing
        and verge.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> town = gt.read_osm(TOWN)
    >>> result = gt.discover(town.streets, [gt.Categories(town.places), gt.Land(town.land, "landuse")])
    >>> "green" in result.uses
    True
    """

    source: LayerLike
    field: str | None = None
    _: KW_ONLY
    covers: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        for value, cover in (self.covers or {}).items():
            check_choice(f"The cover of '{value}'", cover, defaults.COVERS)

    def read(self, progress: Progress) -> Layer:
        """Return the polygons whose use is understood, with their `cover`."""
        layer = _read_polygons(self.source, "land", progress)
        if not len(layer):
            return layer
        fields = _fields(layer, self.field, read_table("land")["fields"])
        if not fields:
            listed = ", ".join(layer.columns) or "none"
            raise GeoTopoError(
                f"Name the field of layer '{layer.name}' that holds the land use. Its fields are: {listed}."
            )
        classes = (*defaults.COVERS, "none")
        field, covers = fields[0], _classify(layer, fields, land_covers, classes, self.covers or {})
        unknown = np.array(layer.texts(field), object)[covers < 0]
        values, counts = np.unique(unknown[unknown != ""].astype(str), return_counts=True)
        commonest = ", ".join(values[np.argsort(-counts, kind="stable")[:5]])
        if len(values) and len(unknown) == len(layer):
            raise GeoTopoError(
                f"No value in field '{field}' of layer '{layer.name}' is a land use that GeoTopo knows: "
                f"{commonest}. Use words such as park, water, industrial and university, or say what yours "
                "mean with `covers`."
            )
        left_out = f" Not understood: {commonest}." if len(values) else ""
        used = (covers >= 0) & (covers < len(defaults.COVERS))
        progress.log(f"'{layer.name}': {used.sum():,} of {len(layer):,} areas of land used.{left_out}")
        return replace(layer, columns={"cover": np.array(classes, object)[covers]}).take(used)


def _read_polygons(source: LayerLike, what: str, progress: Progress) -> Layer:
    layer = read_layer(source, progress=progress)
    if not len(layer):
        # A town may well have no land mapped, and a model that runs on any town must go on without it.
        progress.warn(f"Layer '{layer.name}' has no features, so there is nothing to read {what} from.")
        return layer
    check_crs(layer)
    areas = shapely.get_dimensions(layer.shapes()) == 2
    if not areas.any():
        raise GeoTopoError(f"Layer '{layer.name}' has no polygons, and {what} must be outlines.")
    return layer if areas.all() else layer.take(areas)


def _fields(layer: Layer, named: str | None, usual: Sequence[str]) -> list[str]:
    """Return the field that the user named, or else those with a usual name, the likeliest first."""
    return [named] if named else fields_named(layer.columns, usual)


def _only_buildings(layer: Layer, progress: Progress) -> Layer:
    """Leave out what an extract's buildings do not include, by OpenStreetMap's tags or Overture's fields."""
    is_mixed = fields_named(layer.columns, ["building"]) and fields_named(layer.columns, _OTHER_AREA_FIELDS)

    def stands(building: str, kind: str, geofabrik_type: str, underground: str, *tags: str) -> bool:
        is_other_area = is_mixed and not building
        has_walls = is_building(building or kind or geofabrik_type, *tags)
        return has_walls and not is_other_area and not is_set(underground)

    keys = "building", "class", "type", "is_underground", "location", "parking", "layer", "building:levels"
    kept = map_tags(layer, stands, *keys).astype(bool)
    if kept.all():
        return layer
    progress.log(
        f"'{layer.name}': left out {(~kept).sum():,} roofs, underground halls and other non-buildings."
    )
    return layer.take(kept)


def _numbers(
    layer: Layer, fields: Sequence[str], tag: str, unit_m: float, parse: Callable[[str], float]
) -> np.ndarray:
    """Return metres or NaN, from the first field or else a packed tag. `parse` reads a text."""
    if fields and layer.column(fields[0]).dtype.kind in "iuf":
        numbers = unit_m * layer.numbers(fields[0])
        return np.where(numbers > 0, numbers, np.nan)
    codes, texts = codes_of(layer.texts(fields[0]) if fields else tag_values(layer, tag))
    return np.array([*map(parse, texts), np.nan])[codes] if texts else np.full(len(layer), np.nan)


def _are_feet(layer: Layer, heights: np.ndarray, storeys: np.ndarray) -> bool:
    """Return whether heights are too great for their storeys, or for their footprints, to be metres."""
    per_storey, known = heights / storeys, np.flatnonzero(np.isfinite(heights))
    if np.isfinite(per_storey).sum() >= 10:
        return bool(np.nanmedian(per_storey) >= defaults.MIN_FEET_PER_STOREY)
    if len(known) < 20 or np.percentile(heights[known], 5) < defaults.MIN_HEIGHT_FT:
        return False
    if re.search("f(oo|ee)t", read_crs(layer.crs).axis_info[0].unit_name):
        return bool(np.median(heights[known]) >= defaults.MEDIAN_HEIGHTS_FT[0])
    outlines = shapely.boundary(layer.shapes()[known[:: len(known) // _SAMPLE + 1]])
    are_houses = np.median(ground_lengths(outlines, layer.crs)) <= defaults.HOUSE_PERIMETER_M
    return bool(are_houses and np.median(heights[known]) >= defaults.MEDIAN_HEIGHTS_FT[1])


def _classify(
    layer: Layer,
    fields: Sequence[str],
    interpret: Callable[[list[str]], list[str]],
    classes: Sequence[str],
    own: Mapping[str, str],
) -> np.ndarray:
    """Return each row's index in `classes` by the first field that is understood, or -1."""
    index = {name: number for number, name in enumerate(classes)}
    table = {spelling_key(str(value)): meaning for value, meaning in own.items()}
    found = np.full(len(layer), -1)
    for field in fields:
        codes, values = codes_of(layer.texts(field))
        pairs = zip(values, interpret(values), strict=True)
        numbers = [index.get(table.get(spelling_key(value), meaning), -1) for value, meaning in pairs]
        by_field = np.array([*numbers, -1])[codes]
        is_open = (found < 0) | (found == index.get("none"))
        found = np.where(is_open & (by_field >= 0), by_field, found)
    return found
