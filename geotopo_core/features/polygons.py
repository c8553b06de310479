"""Layers of buildings and of land, as users give them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
import shapely

from ..defaults import frontage as defaults
from ..defaults.osm import STOREY_M
from ..errors import GeoTopoError
from ..io.layer import Layer, LayerLike, fields_named
from ..io.layers import read_layer
from ..network.matching import check_crs
from ..osm.heights import FOOT_M, metres, metres_of_storeys
from ..progress import Progress
from ..utils.options import check_choice
from .words.lexicon import Lexicon
from .words.modality import codes_of, spelling_key

_HEIGHT_FIELDS = ("height", "render_height", "height_m", "building_height", "height_ft")
_IN_FEET = re.compile(r"[ _(](ft|feet)\)?$", re.IGNORECASE)
_STOREY_FIELDS = ("building:levels", "levels", "storeys", "stories", "floors", "num_floors")
_USE_FIELDS = ("building", "use", "type", "class", "subtype")
_LAND_FIELDS = (
    *("landuse", "land_use", "fclass", "class", "cover", "use", "type", "subtype"),
    # OSMnx and GDAL give each of OpenStreetMap's keys a field of its own.
    *("leisure", "natural", "amenity", "tourism"),
)


@dataclass(frozen=True, eq=False)
class Buildings:
    """The outlines of buildings, from which each street's frontage is measured.

    Parameters
    ----------
    source : polygons.
    height, storeys, use : the fields that hold a building's height in metres, its number of storeys, and
        its use in OpenStreetMap's or plain English words. Fields with the usual names are found by
        themselves. A blank or a 0 is unknown, and so is the height that vector tiles give by default. A
        field whose name ends in _ft is in feet.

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

    def read(self, progress: Progress) -> Layer:
        """With `height` in metres or NaN, and `use` as an index into `BUILDING_USES` or -1."""
        layer = _polygons(self.source, "buildings", progress)
        if not len(layer):
            return layer
        heights = _heights(layer, _fields(layer, self.height, _HEIGHT_FIELDS), 1, metres)
        for placeholder in defaults.PLACEHOLDER_HEIGHTS_M:
            if (alike := np.abs(heights - placeholder) < 0.005).mean() > 0.5:
                heights[alike] = np.nan
        storeys = _heights(layer, _fields(layer, self.storeys, _STOREY_FIELDS), STOREY_M, metres_of_storeys)
        heights = np.where(np.isnan(heights), storeys, heights)
        uses = _meanings(layer, _fields(layer, self.use, _USE_FIELDS), defaults.BUILDING_USE_WORDS, {})
        progress.log(
            f"'{layer.name}': {len(layer):,} buildings, {np.isfinite(heights).mean():.0%} with a height "
            f"and {(uses >= 0).mean():.0%} with a use."
        )
        return replace(layer, columns={"height": heights, "use": uses})


@dataclass(frozen=True, eq=False)
class Land:
    """Parks, water, industry, campuses and other land beside the streets.

    Parameters
    ----------
    source : polygons, which may overlap.
    field : the field that holds the land use, in OpenStreetMap's or plain English words. Those with usual
        names are found by themselves.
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
        """The polygons whose use is understood, with their `cover`."""
        layer = _polygons(self.source, "land", progress)
        if not len(layer):
            return layer
        fields = _fields(layer, self.field, _LAND_FIELDS)
        if not fields:
            listed = ", ".join(layer.columns) or "none"
            raise GeoTopoError(
                f"Name the field of layer '{layer.name}' that holds the land use. Its fields are: {listed}."
            )
        field, covers = fields[0], _meanings(layer, fields, defaults.COVER_WORDS, self.covers or {})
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
        progress.log(
            f"'{layer.name}': {(covers >= 0).sum():,} of {len(layer):,} areas of land used.{left_out}"
        )
        return replace(layer, columns={"cover": np.array(defaults.COVERS, object)[covers]}).take(covers >= 0)


def _polygons(source: LayerLike, what: str, progress: Progress) -> Layer:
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
    """The field that the user named, or else those with a usual name, the likeliest first."""
    return [named] if named else fields_named(layer.columns, usual)


def _heights(layer: Layer, fields: Sequence[str], unit_m: float, parse: Callable[[str], float]) -> np.ndarray:
    """Metres, from numbers as they are stored or as mappers type them ("12 m", "40 ft"); else NaN."""
    if not fields:
        return np.full(len(layer), np.nan)
    in_feet = _IN_FEET.search(field := fields[0])
    if layer.column(field).dtype.kind in "iuf":
        numbers = (FOOT_M if in_feet else unit_m) * layer.numbers(field)
    else:
        codes, texts = codes_of(layer.texts(field))
        texts = [f"{text} ft" if in_feet and text[-1:].isdigit() else text for text in texts]
        numbers = np.array([*map(parse, texts), np.nan])[codes]
    return np.where((numbers > 0) & (numbers < defaults.TALLEST_M), numbers, np.nan)


def _meanings(
    layer: Layer, fields: Sequence[str], words: Mapping[str, str], own: Mapping[str, str]
) -> np.ndarray:
    """For each row, its place among `words` by the first field that is understood, or -1."""
    lexicon = Lexicon.of({name: f"{name} {known}" for name, known in words.items()})
    index = {name: i for i, name in enumerate(words)}
    table = {spelling_key(str(value)): meaning for value, meaning in own.items()}
    found = np.full(len(layer), -1)
    for field in fields:
        codes, values = codes_of(layer.texts(field))
        meanings = [table.get(spelling_key(value)) or lexicon.meaning(value) or "" for value in values]
        found = np.where(found < 0, np.array([*(index.get(each, -1) for each in meanings), -1])[codes], found)
    return found
