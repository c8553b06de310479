"""Build a gazetteer from a user's named layers, such as an extract's places and streets."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely

from ...errors import GeoTopoError
from ...features.words.tokens import without_addresses
from ...geodesy import sphere
from ...geodesy.ground import to_lonlat
from ...io.layer import Layer, LayerLike, fold_name
from ...io.layers import read_layer
from ...io.tables import located
from ...network.matching import check_crs
from ...progress import Progress
from ...utils.arrays import component_labels, kd_tree, membership
from .table import DEGREE, LOCAL, Gazetteer, key_of

_NAME_FIELDS = (
    *("name", "names", "alt_name", "short_name", "title", "label"),
    *("nom", "nombre", "nome", "naam", "nimi"),
)
# Pieces of a street, and a venue that two sources list, are one place if gaps are below this distance.
_MERGE_DISTANCE_M = 700
_MIN_SPREAD_M, _MIN_NAME_BYTES, _MAX_NAMESAKES = 60, 4, 40


def local_names(layers: LayerLike | Sequence[LayerLike] | None, progress: Progress) -> Gazetteer | None:
    """Build a gazetteer from the named features of the user's layers. Return None without layers."""
    sources = [] if layers is None else layers if isinstance(layers, list | tuple) else [layers]
    if not sources:
        return None
    keys, boxes = [], []
    for source, step in progress.steps(sources):
        layer = located(read_layer(source, progress=step))  # type: ignore[arg-type]
        check_crs(layer)
        # Two opposite corners of each feature's bounding box, as unit vectors.
        lonlat = to_lonlat(shapely.bounds(layer.shapes()).reshape(-1, 2), layer.crs)
        corners = sphere.to_vectors(lonlat).reshape(-1, 2, 3)
        is_placed = np.isfinite(corners).all(axis=(1, 2))
        for field in _name_fields(layer):
            for row, text in enumerate(layer.texts(field)):
                for key in (key_of(without_addresses(name)) for name in text.split(";")):
                    if len(key.encode()) >= _MIN_NAME_BYTES and is_placed[row]:
                        keys.append(key)
                        boxes.append(corners[row])
    if not keys:
        raise GeoTopoError("The layers of place names have no feature with both a name and a location.")
    gazetteer = _merge_namesakes(keys, np.array(boxes))
    progress.log(f"{len(gazetteer.n_places):,} local names are added to the world's.")
    return gazetteer


def _name_fields(layer: Layer) -> list[str]:
    found = [
        name
        for name in layer.columns
        if fold_name(name) in _NAME_FIELDS or fold_name(name).startswith(("name:", "name_"))
    ]
    if not found:
        raise GeoTopoError(
            f"Layer '{layer.name}' has no field called name. "
            f"Its fields are: {', '.join(layer.columns) or 'none'}."
        )
    return found


def _merge_namesakes(keys: list[str], corners: np.ndarray) -> Gazetteer:
    """Make one place of the nearby features that share a name (single-linkage clustering)."""
    distinct, codes = np.unique(np.array(keys, object), return_inverse=True)
    # A fourth axis keeps different names apart, and a grid keeps thousands on one spot from pairing up.
    middles = np.round(corners.mean(axis=1) * sphere.EARTH_RADIUS_M / 100) * 100
    cells, cell_of = np.unique(
        np.column_stack([middles, codes * 2.0 * _MERGE_DISTANCE_M]), axis=0, return_inverse=True
    )
    first, second = kd_tree(cells).query_pairs(_MERGE_DISTANCE_M, output_type="ndarray").T
    labels = component_labels(first, second, len(cells))[cell_of.ravel()]
    sizes = np.bincount(labels)
    centres = membership(labels, len(sizes)) @ corners.mean(axis=1) / sizes[:, None]
    squares = ((corners - centres[labels, None]) ** 2).sum(axis=2).mean(axis=1)
    spread_m = np.sqrt(np.bincount(labels, squares) / sizes) * sphere.EARTH_RADIUS_M
    entries, key_of_place = defaultdict(list), distinct[codes[np.unique(labels, return_index=True)[1]]]
    for place in np.argsort(-sizes, kind="stable").tolist():
        entries[key_of_place[place]].append((place, True))
    places = {
        "lonlat": sphere.to_lonlat(centres) * DEGREE,
        "spread_m": np.hypot(spread_m, _MIN_SPREAD_M),
        "kind": np.full_like(sizes, LOCAL),
        "population": sizes,
        "region": np.full_like(sizes, -1),
        "country": np.full_like(sizes, -1),
        "n_names": sizes,
    }
    return Gazetteer.of(places, {key: own[:_MAX_NAMESAKES] for key, own in entries.items()})
