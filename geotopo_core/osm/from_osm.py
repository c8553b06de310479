"""The job of making streets and what lines them from OpenStreetMap."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from ..defaults.osm import ROAD_CLASSES
from ..errors import GeoTopoError
from ..io.addresses import existing
from ..io.atomic import PathLike
from ..io.layer import Layer, LayerLike
from ..io.layers import read_layer
from ..progress import QUIET, Progress
from ..utils.options import listed
from ..utils.parallel import Background
from . import buildings, land, places, streets
from .extract import Extract
from .reading.elements import Bounds
from .town import Town

GroupChanges: TypeAlias = Mapping[str, str | None] | LayerLike | None


def read_osm(
    path: PathLike | None = None,
    extent: Sequence[float] | None = None,
    *,
    road_classes: Iterable[str] = ROAD_CLASSES,
    tunnels: bool = False,
    groups: GroupChanges = None,
    furniture: bool = False,
    server: str | None = None,
    proxy: str | None = None,
    progress: Progress = QUIET,
) -> Town:
    """A town's streets, places, buildings and land, from an OpenStreetMap file or a download.

    Parameters
    ----------
    path : path, optional
        An .osm.pbf file, or XML or JSON from Overpass or an editor, compressed or not. Without it, `extent`
        is downloaded from Overpass.
    extent : (west, south, east, north), optional
        Degrees of longitude and latitude. It cuts a town out of a file of any size.
    road_classes : list of str
        Values of the highway tag. A class brings its slip roads with it.
    tunnels : bool
        Keep tunnels and indoor ways.
    groups : mapping or table, optional
        Changes to the groups of places: from tags such as "shop=books" or "craft=*" to a group, or to "" to
        leave them out. A table has the fields `tag` and `group`.
    furniture : bool
        Keep benches, bins, parking and the like as places.
    server : str, optional
        The Overpass server's address. By default, the variable GEOTOPO_OVERPASS, or else the public one.
    proxy : str, optional
        Such as "http://proxy:8080", or "" for none. By default, the system's.
    progress : Progress
        Its log says what was left out, and why.

    Returns
    -------
    Town

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> town = gt.read_osm(TOWN, extent=(24.940, 60.167, 24.950, 60.171))
    >>> "Aleksanterinkatu" in town.streets.texts("name"), "Stockmann" in town.places.texts("name")
    (True, True)
    """
    table, classes = _groups(groups), _classes(road_classes)
    extract = _extract(path, extent, table, True, server, proxy, progress.part(0, 0.5))
    with Background(progress) as background:
        progress, built = background.progress, background.start(partial(buildings.buildings_of, extract))
        lines = streets.streets_of(extract, classes, tunnels, progress.part(0.5, 0.75))
        venues = places.places_of(extract, table, furniture, progress.part(0.75, 0.8))
        areas = land.land_of(extract, lines, progress.part(0.8, 0.85))
        return Town(lines, venues, built(progress.part(0.85, 1)), areas)


def streets_from_osm(
    path: PathLike | None = None,
    extent: Sequence[float] | None = None,
    *,
    road_classes: Iterable[str] = ROAD_CLASSES,
    tunnels: bool = False,
    groups: GroupChanges = None,
    furniture: bool = False,
    server: str | None = None,
    proxy: str | None = None,
    progress: Progress = QUIET,
) -> tuple[Layer, Layer]:
    """The streets and places of `read_osm` alone, which is quicker.

    Parameters
    ----------
    path, extent, road_classes, tunnels, groups, furniture, server, proxy, progress
        As for `read_osm`.

    Returns
    -------
    streets, places : Layer
        As in `Town`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> streets, places = gt.streets_from_osm(TOWN, groups={"shop=books": "culture"})
    >>> places.take(places.column("category") == "books").texts("group")[0]
    'culture'
    """
    table, classes = _groups(groups), _classes(road_classes)
    extract = _extract(path, extent, table, False, server, proxy, progress.part(0, 0.6))
    lines = streets.streets_of(extract, classes, tunnels, progress.part(0.6, 0.9))
    return lines, places.places_of(extract, table, furniture, progress.part(0.9, 1))


def _extract(
    path: PathLike | None,
    extent: Sequence[float] | None,
    groups: places.Groups,
    with_areas: bool,
    server: str | None,
    proxy: str | None,
    progress: Progress,
) -> Extract:
    box = None if extent is None else _box(extent)
    keys = [*streets.KEYS, "access", *groups.keys, *((*buildings.KEYS, *land.KEYS) if with_areas else ())]
    if path is not None:
        return Extract(existing(path), keys, box, progress)
    if box is None:
        raise GeoTopoError("Give an OpenStreetMap file, or an extent to download.")
    from .reading.overpass import downloaded

    selectors = ['way["highway"]', 'rel["highway"]', *(f'nwr["{key}"]' for key in groups.keys)]
    if with_areas:
        selectors += [*buildings.SELECTORS, *land.SELECTORS]
    with downloaded(box, selectors, server, proxy, progress.part(0, 0.7)) as file:
        return Extract(file, keys, box, progress.part(0.7, 1))


def _box(extent: Sequence[float]) -> Bounds:
    try:
        west, south, east, north = map(float, extent.split(",") if isinstance(extent, str) else extent)
        if -180 <= west < east <= 180 and -90 <= south < north <= 90:
            return west, south, east, north
    except (TypeError, ValueError):
        pass
    raise GeoTopoError(
        "The extent must be (west, south, east, north) in degrees of longitude and latitude, such as "
        f"(24.93, 60.16, 24.96, 60.18), not {extent!r}."
    )


def _classes(road_classes: Iterable[str]) -> set[str]:
    return {name.strip() for name in listed(road_classes)}


def _groups(changes: GroupChanges) -> places.Groups:
    if changes is None or isinstance(changes, Mapping):
        return places.Groups(changes or {})
    table = read_layer(changes, columns=["tag", "group"])
    return places.Groups(dict(zip(table.texts("tag"), table.texts("group"), strict=True)))
