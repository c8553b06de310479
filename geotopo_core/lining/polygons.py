"""Layers of buildings and of land, as users give them."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
import shapely

from ..defaults import frontage as defaults
from ..defaults.osm import STOREY_M
from ..errors import GeoTopoError
from ..files.layers import read_layer
from ..layer import Layer, LayerLike, fold_name
from ..options import check_choice
from ..osm.heights import metres, metres_of_storeys
from ..progress import Progress
from ..spatial.matching import check_crs
from ..words.lexicon import Lexicon
from ..words.modality import codes_of, spelling_key

_HEIGHT_FIELDS = ("height", "render_height", "height_m", "building_height")
_STOREY_FIELDS = ("building:levels", "levels", "storeys", "stories", "floors", "num_floors")
_USE_FIELDS = ("building", "use", "type", "class", "subtype")
_LAND_FIELDS = ("landuse", "land_use", "fclass", "class", "cover", "use", "type", "subtype")


@dataclass(frozen=True, eq=False)
class Buildings:
    """The outlines of buildings, from which each street's frontage is measured.

    Parameters
    ----------
    source : polygons.
    height, storeys, use : the fields that hold a building's height in metres, its number of storeys, and
        its use in OpenStreetMap's or plain English words. Fields with the usual names are found by
        themselves. A blank or a 0 is unknown, and so is the height that vector tiles give by default.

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
        heights = _heights(layer, self.height or _usual_field(layer, _HEIGHT_FIELDS), 1, metres)
        for placeholder in defaults.PLACEHOLDER_HEIGHTS_M:
            if (alike := np.abs(heights - placeholder) < 0.005).mean() > 0.5:
                heights[alike] = np.nan
        storeys = _heights(
            layer, self.storeys or _usual_field(layer, _STOREY_FIELDS), STOREY_M, metres_of_storeys
        )
        heights = np.where(np.isnan(heights), storeys, heights)
        uses = _meanings(layer, self.use or _usual_field(layer, _USE_FIELDS), defaults.BUILDING_USE_WORDS, {})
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
    field : the field that holds the land use, in OpenStreetMap's or plain English words. One with a usual
        name is found by itself.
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
        field = self.field or _usual_field(layer, _LAND_FIELDS)
        if not field:
            fields = ", ".join(layer.columns) or "none"
            raise GeoTopoError(
                f"Name the field of layer '{layer.name}' that holds the land use. Its fields are: {fields}."
            )
        covers = _meanings(layer, field, defaults.COVER_WORDS, self.covers or {})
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


def _usual_field(layer: Layer, names: tuple[str, ...]) -> str | None:
    fields = {fold_name(name): name for name in layer.columns}
    return next((fields[name] for name in names if name in fields), None)


def _heights(layer: Layer, field: str | None, unit_m: float, parse: Callable[[str], float]) -> np.ndarray:
    """Metres, from numbers as they are stored or as mappers type them ("12 m", "40 ft"); else NaN."""
    if field is None:
        return np.full(len(layer), np.nan)
    if layer.column(field).dtype.kind in "iuf":
        numbers = unit_m * layer.numbers(field)
    else:
        codes, texts = codes_of(layer.texts(field))
        numbers = np.array([*map(parse, texts), np.nan])[codes]
    return np.where((numbers > 0) & (numbers < defaults.TALLEST_M), numbers, np.nan)


def _meanings(
    layer: Layer, field: str | None, words: Mapping[str, str], own: Mapping[str, str]
) -> np.ndarray:
    if field is None:
        return np.full(len(layer), -1)
    codes, values = codes_of(layer.texts(field))
    lexicon = Lexicon.of({name: f"{name} {known}" for name, known in words.items()})
    index = {name: i for i, name in enumerate(words)}
    table = {spelling_key(str(value)): meaning for value, meaning in own.items()}
    meanings = [table.get(spelling_key(value)) or lexicon.meaning(value) or "" for value in values]
    return np.array([*(index.get(meaning, -1) for meaning in meanings), -1])[codes]
