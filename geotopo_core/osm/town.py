"""The layers that are read from OpenStreetMap."""

from dataclasses import dataclass

from ..io.layer import Layer


@dataclass(frozen=True, eq=False)
class Town:
    """The layers that `read_osm` makes, in WGS 84. `discover` takes it whole.

    Attributes
    ----------
    streets : Layer
        Lines from junction to junction, with `segment_id`, `name`, `road_class`, `foot` ("yes" or "no"),
        `osm_ids` and `osm_paths`, which holds the nearby `paths` as text, for walks on a saved layer.
    places : Layer
        Points and outlines, with `name`, `category`, `group`, `osm_tag`, `brand`, finer tags such as
        `cuisine` and `religion`, and `osm_id`.
    buildings : Layer
        Polygons, with `name`, `building` (the use), `height` (metres, NaN if unknown) and `osm_id`.
    land : Layer
        Polygons, with `name`, `landuse` and `osm_id`. They may overlap, and the larger come first.
    paths : Layer, optional
        The other ways that may be walked, not split at junctions, with `name`, `road_class` and `osm_id`.
    stops : Layer, optional
        Points, with `name`, `category` ("bus stop", "tram stop" or "station") and `osm_id`.
    artworks : Layer, optional
        The artworks and memorials that are not among the places, with the same fields.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> town = gt.read_osm(TOWN)
    >>> "Esplanadinpuisto" in town.land.texts("name"), "steps" in town.paths.texts("road_class")
    (True, True)
    """

    streets: Layer
    places: Layer
    buildings: Layer
    land: Layer
    paths: Layer | None = None
    stops: Layer | None = None
    artworks: Layer | None = None
