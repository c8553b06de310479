"""The places of an extract as a map layer. QGIS takes one kind of shape a layer, and would hide the other."""

from dataclasses import replace

import shapely

from ..layer import Layer

# OpenStreetMap's own precision, about a centimetre.
_SPECK_DEGREES = 1e-7


def as_polygons(places: Layer) -> Layer:
    """The places with each point as a speck, so that every distance stays what it was."""
    shapes = places.shapes().copy()
    # The edge of an extract leaves some outlines invalid, or a mere line, which databases refuse.
    odd = (shapely.get_dimensions(shapes) < 2) | ~shapely.is_valid(shapes)
    shapes[odd] = shapely.buffer(shapely.make_valid(shapes[odd]), _SPECK_DEGREES, quad_segs=1)
    return replace(places, geometry=shapes)
