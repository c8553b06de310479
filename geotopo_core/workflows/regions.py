"""A locator's region tree as a layer of nested polygons."""

import numpy as np
import shapely

from ..defaults import ghbdbn as defaults
from ..geodesy.ground import WGS84
from ..geodesy.sphere import merged, on_the_map
from ..io.layer import Layer
from ..locator.regions.tree import Regions, from_plane, principal_axes, to_plane
from ..render.style.qml import categorised_qml

_CORNERS = 32
_TAGS_IN_LEGEND = 3
# As chords of the unit sphere. Within 80 degrees of its mean, a region cannot hold both poles.
_MAX_REACH, _MAX_EDGE = 1.28, 0.01


def region_layer(regions: Regions) -> Layer:
    """One multipolygon per region in WGS 84, the root first, cut at 180 degrees.

    A leaf is the ellipse that holds most of its Gaussian, a higher region the convex hull of its children,
    and the root the union of its own.
    """
    spreads, axes = principal_axes(regions.covariance)
    reach = np.minimum(spreads * np.sqrt(-2 * np.log(1 - defaults.REGION_COVERAGE)), _MAX_REACH)
    angles = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    outlines, shapes = np.empty((2, len(regions)), object)
    for node in range(len(regions) - 1, 0, -1):
        children, mean = np.flatnonzero(regions.parent == node), regions.mean[node]
        corners = circle * reach[node]
        if len(children):
            corners = to_plane(np.concatenate(list(outlines[children])), mean) @ axes[node].T
            corners *= np.minimum(1, _MAX_REACH / np.linalg.norm(corners, axis=1, keepdims=True))
        ring = shapely.segmentize(shapely.multipoints(corners).convex_hull.exterior, _MAX_EDGE)
        outlines[node] = from_plane(shapely.get_coordinates(ring) @ axes[node], mean)
        # Straight edges in the plane bend on the map, so the union is what makes the nesting exact.
        shapes[node] = merged([*on_the_map(outlines[node], north=mean[2] > 0), *shapes[children]])
    shapes[0] = merged(list(shapes[regions.at(1)]))
    branch = np.arange(len(regions))
    for _ in range(regions.depth):
        branch = np.where(regions.level[branch] > 1, regions.parent[branch], branch)
    columns = {
        "gt_region": np.arange(len(regions)),
        "gt_parent": np.ma.masked_less(regions.parent, 0),
        "gt_level": regions.level,
        "gt_branch": branch,
        "gt_photos": regions.count,
        "gt_tags": np.array([", ".join(tags) for tags in regions.tags], object),
    }
    return Layer("Regions", shapes, WGS84, columns)


def region_style(layer: Layer) -> str:
    """QML for `region_layer`: a translucent colour per branch, so that nested regions come out darker."""
    branches = layer.take(layer.column("gt_level") == 1)
    branches = branches.take(np.argsort(-branches.column("gt_photos"), kind="stable"))
    labels = list(map(_label, branches.texts("gt_tags"), branches.column("gt_photos")))
    values = branches.column("gt_region").tolist()
    return categorised_qml("polygon", "gt_branch", values, labels=labels, opacity=0.18)


def _label(tags: str, photos: int) -> str:
    count = "1 photo" if photos == 1 else f"{photos:,} photos"
    return f"{', '.join(tags.split(', ')[:_TAGS_IN_LEGEND])} ({count})".strip()
