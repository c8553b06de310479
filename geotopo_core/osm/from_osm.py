"""`read_osm` and `streets_from_osm`: a town's layers from an OpenStreetMap file or a download."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

import pyarrow as pa

from ..defaults.osm import LAND_TAGS, ROAD_CLASSES
from ..errors import GeoTopoError
from ..io.addresses import PathLike, existing, input_files
from ..io.layer import Layer, LayerLike
from ..io.layers import read_layer
from ..progress import QUIET, Progress
from ..utils.options import listed
from . import places, polygons, streets
from .extract import Extract
from .formats import Bounds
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
    """Read a town's streets, places, buildings and land from an OpenStreetMap file or a download.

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
    stages = progress.stages(
        "Reading OpenStreetMap", "Making streets", "Making buildings", "Making land and places"
    )
    table, classes = _place_groups(groups), {name.strip() for name in listed(road_classes)}
    with _open_extract(path, extent, table, True, server, proxy, stages[0]) as extract:
        lines, paths = streets.make_streets(extract, classes, tunnels, stages[1])
    built = polygons.make_buildings(extract, stages[2])
    areas = polygons.make_land(extract, lines, stages[3])
    venues, artworks = places.make_places(extract, table, furniture, progress.paused())
    stops = places.make_stops(extract, progress.paused())
    del extract
    pa.default_memory_pool().release_unused()
    progress(1)
    return Town(lines, replace(venues, other_files=input_files(groups)), built, areas, paths, stops, artworks)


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
    """Read only the streets and places of `read_osm`, which is quicker.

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
    reading, making = progress.stages("Reading OpenStreetMap", "Making streets and places")
    table, classes = _place_groups(groups), {name.strip() for name in listed(road_classes)}
    with _open_extract(path, extent, table, False, server, proxy, reading) as extract:
        lines = streets.make_streets(extract, classes, tunnels, making)[0]
    venues = places.make_places(extract, table, furniture, making.paused())[0]
    return lines, replace(venues, other_files=input_files(groups))


@contextmanager
def _open_extract(
    path: PathLike | None,
    extent: Sequence[float] | None,
    groups: places.PlaceGroups,
    whole_town: bool,
    server: str | None,
    proxy: str | None,
    progress: Progress,
) -> Iterator[Extract]:
    """Read the file, or else download the extent. A download is not cached if the block refuses it."""
    box = None if extent is None else _check_extent(extent)
    keys = ["highway", *groups.keys]
    selectors = [*streets.OVERPASS_SELECTORS, *(f'nwr["{key}"]' for key in groups.keys)]
    if whole_town:
        keys += ["building", *LAND_TAGS, *places.STOP_KEYS]
        selectors += [*polygons.OVERPASS_SELECTORS, *places.STOP_SELECTORS]
    if path is not None:
        extract = Extract(existing(path), keys, box, progress)
        pa.default_memory_pool().release_unused()
        yield extract
    elif box is None:
        raise GeoTopoError("Give an OpenStreetMap file, or an extent to download.")
    else:
        # Importing `requests` takes a tenth of a second.
        from .overpass import download

        with download(box, selectors, server, proxy, progress) as file:
            yield Extract(file, keys, box, progress.paused())


def _check_extent(extent: Sequence[float]) -> Bounds:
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


def _place_groups(changes: GroupChanges) -> places.PlaceGroups:
    if changes is None or isinstance(changes, Mapping):
        return places.PlaceGroups(changes or {})
    table = read_layer(changes, columns=["tag", "group"])
    return places.PlaceGroups(dict(zip(table.texts("tag"), table.texts("group"), strict=True)))
