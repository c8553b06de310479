"""Convert the top levels of the tree of places to `Regions`."""

import numpy as np

from ...defaults.ghbdbn import Priors
from ...defaults.locator import REGION_LEVELS
from ...geodesy import sphere
from ..regions.tags import characteristic_tags
from ..regions.tree import Regions, fit_regions
from .index import PlaceIndex


def top_regions(index: PlaceIndex, terms: list[str]) -> Regions:
    tree, photos = index.tree, index.photos
    upwards = [tree.leaf]
    while upwards[-1].any():
        upwards.append(np.maximum(tree.parent[upwards[-1]], 0))
    paths, depth = np.array(upwards), np.count_nonzero(upwards, axis=0)
    parents, nodes = [-1], np.zeros(len(depth), int)
    for level in range(1, REGION_LEVELS + 1):
        # A place that is not divided stands for itself on the levels below it.
        places = paths[np.maximum(depth - level, 0), np.arange(len(depth))]
        _, first, codes = np.unique(places, return_index=True, return_inverse=True)
        parents, nodes = [*parents, *nodes[first]], codes + len(parents)
    regions, leaves = fit_regions(np.array(parents), nodes, sphere.to_vectors(photos.lonlat), Priors())
    regions.tags = characteristic_tags(regions, leaves, photos.as_collection(terms))
    return regions
