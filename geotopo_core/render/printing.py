"""Work out what a printed map needs from its layer: a projection, an extent, a title and a credit."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..defaults.maps import PRINT_SUBJECTS
from ..errors import GeoTopoError
from ..geodesy.ground import read_crs, to_ecef
from ..geodesy.plane import LocalPlane
from ..io.layer import Layer
from .report.captions import credit_of, titled
from .wording import FADE_LABEL, UNTYPED_LABEL

_MARGIN_M = 10.0


class PrintPlan(NamedTuple):
    """`crs` is a PROJ definition in metres that is true at the map's centre, and `bounds` are in it."""

    crs: str
    bounds: list[float]
    layer_crs: str  # as WKT
    title: str
    credit: str
    unlisted: list[str]  # labels that the legend can do without


def plan_print(
    layer: Layer,
    extent: str | None = None,
    extent_crs: Any = None,
    *,
    styled_by: Collection[str] = (),
    fields_below: Collection[str] = (),
    is_whole: bool = True,
) -> PrintPlan:
    """Plan a map of a whole layer, or of the `extent`, which is a polygon as WKT.

    The fields that it is `styled_by` can set the title. Those of the layers below it can call for a credit.
    Unless it `is_whole`, the map shows other features too, so the legend keeps its entry for no type.
    """
    shapes = layer.shapes() if extent is None else shapely.from_wkt([extent])
    points = to_ecef(shapely.get_coordinates(shapes), extent_crs or layer.crs)
    if not len(points := points[np.isfinite(points[:, 0])]):
        raise GeoTopoError(f"Layer '{layer.name}' has nothing to draw. Check its filter and the selection.")
    plane = LocalPlane.around(points)
    xy = plane.project(points)
    bounds = [*(xy.min(axis=0) - _MARGIN_M).tolist(), *(xy.max(axis=0) + _MARGIN_M).tolist()]
    if extent is not None:
        projected = shapely.transform(layer.shapes(), lambda own: plane.project(to_ecef(own, layer.crs)))
        if not shapely.intersects(shapely.box(*bounds), projected).any():
            raise GeoTopoError(f"Nothing of '{layer.name}' lies within the extent.")
    subject = next((words for field, words in PRINT_SUBJECTS.items() if field in layer.columns), "The area")
    subject = "Street themes" if "gt_theme" in styled_by else subject
    credit = credit_of(layer) or credit_of(Layer("", columns=dict.fromkeys(fields_below, np.empty(0))))
    all_typed = is_whole and "gt_type" in layer.columns and (layer.numbers("gt_type") > 0).all()
    unused = [UNTYPED_LABEL] if all_typed else []
    layer_crs = read_crs(layer.crs).to_wkt()
    return PrintPlan(plane.crs, bounds, layer_crs, titled(subject, layer), credit, [FADE_LABEL, *unused])
