"""What an extract says of a town."""

from dataclasses import dataclass

from ..layer import Layer


@dataclass(frozen=True, eq=False)
class Town:
    """The four layers that `read_osm` makes, in WGS 84."""

    streets: Layer
    places: Layer
    buildings: Layer
    land: Layer
