"""What OpenStreetMap says of a town."""

from dataclasses import dataclass

from ..io.layer import Layer


@dataclass(frozen=True, eq=False)
class Town:
    """The four layers that `read_osm` makes, in WGS 84. `discover` takes it whole.

    Attributes
    ----------
    streets : Layer
        Lines from junction to junction, with `segment_id`, `name`, `road_class` and `osm_ids`.
    places : Layer
        Points and outlines, with `name`, `category`, `group`, `osm_tag` and `osm_id`.
    buildings : Layer
        Polygons, with `name`, `building` (the use), `height` (metres, NaN if unknown) and `osm_id`.
    land : Layer
        Polygons, with `name`, `landuse` and `osm_id`. They may overlap, and the larger come first.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> town = gt.read_osm(TOWN)
    >>> "Esplanadinpuisto" in town.land.texts("name")
    True
    """

    streets: Layer
    places: Layer
    buildings: Layer
    land: Layer
