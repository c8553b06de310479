"""Prepare what routes, footfall and access need: the walking network, and amounts on each road."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ..defaults.osm import PATHS_FIELD, STOREY_M
from ..errors import GeoTopoError, Option
from ..features.street_data import StreetData
from ..io.addresses import input_files
from ..io.layer import Layer, LayerLike, fields_named
from ..io.layers import read_layer
from ..network.matching import check_overlap, check_streets, match_layers
from ..network.street_graph import StreetGraph
from ..network.walking import WalkingNetwork
from ..osm.town import Town, stored_paths
from ..progress import Progress
from ..street_types.loading import LazySource, Source, is_extract, load_street_data
from ..street_types.result import Result
from ..utils.options import listed
from .profile import counts_on_roads

# The height of a building that has none in the data.
_DEFAULT_STOREYS = 2
# A stop, or a new venue, belongs to the nearest street within this distance.
_NEAREST_STREET_M = 100.0


def load_walking_network(
    streets: LayerLike | Town | Result,
    layers: Sequence[Source | LazySource],
    paths: LayerLike | None,
    progress: Progress,
) -> tuple[StreetData, WalkingNetwork]:
    """Return the data of a result, or else of `load_street_data`, and its walking network.

    `layers` replace a result's own, and `paths` the paths and stops that the streets came with.
    """
    loading, joining = progress.stages("Reading the layers", "Building the walking network")
    if isinstance(streets, Result):
        data = streets.data
        if listed(layers):
            new = load_street_data(streets.streets, layers, street_fields=data.graph.fields, progress=loading)
            data = replace(
                new, paths=data.paths, stops=data.stops or new.stops, files=[*data.files, *new.files]
            )
        data.graph.prepare(loading.paused())  # first, so that the copy shares it
        # The answer keeps the gt_ fields.
        data = replace(data, graph=data.graph.with_layer(streets.layer()))
    elif isinstance(streets, Town) or is_extract(streets, alone=False):
        data = load_street_data(streets, layers, progress=loading)
    else:
        layer = read_layer(streets, progress=loading.paused())
        fields = fields_named(layer.columns, ["gt_movement"])
        data = load_street_data(layer, layers, street_fields=fields, progress=loading)
    lines, stops = read_paths(paths, loading.paused())
    data = replace(data, stops=stops or data.stops, files=input_files([*data.files, paths]))
    return data, walking_network(data.graph, lines or data.paths, joining)


def read_paths(paths: LayerLike | None, progress: Progress) -> tuple[Layer | None, Layer | None]:
    """Read a layer of paths, or the paths and the transit stops of an extract."""
    if paths is None:
        return None, None
    if is_extract(paths, alone=False):
        from ..osm.from_osm import read_osm

        town = read_osm(str(paths), progress=progress.muted())
        return town.paths, town.stops
    layer = read_layer(paths, progress=progress)
    check_streets(layer)
    return StreetGraph(layer).without_stray_vertices(progress).streets, None


def walking_network(graph: StreetGraph, paths: Layer | None, progress: Progress) -> WalkingNetwork:
    """Build the network, by default with the paths stored in the layer. Warn about what it lacks."""
    paths, columns = paths or stored_paths(graph.streets), graph.streets.columns
    if not paths and "osm_ids" in columns and PATHS_FIELD not in columns:
        progress.warn(
            f"'{graph.streets.name}' lacks its extract's footways and tunnels, so walks may be too long. "
            "Give the extract too, or make the layer again as a GeoPackage."
        )
    if not graph.road_class:
        progress.warn(
            f"'{graph.streets.name}' has no road class, so a motorway cannot be told from a street."
        )
    if paths:
        check_overlap(graph.streets, paths)
    network = WalkingNetwork(graph, paths)
    network.lines.prepare(progress)
    return network


def nearest_roads(graph: StreetGraph, items: Layer, progress: Progress) -> sparse.csr_matrix:
    """Shape (n_roads, n_items): 1 at each item's nearest road that is no motorway."""
    walkable = (graph.movement != "motorway")[graph.pieces.row]
    lines = graph.piece_lines.take(walkable)
    pairs = match_layers(lines, items, _NEAREST_STREET_M, nearest=True, progress=progress)
    return graph.piece_roads[walkable][pairs.street].T @ sparse.identity(len(items), format="csr")[pairs.item]


def venues_on_roads(data: StreetData) -> np.ndarray:
    """Return the venues on each road: from the layers, or else from a saved layer's `gt_venues`."""
    graph = data.graph
    if data.venue_counts.any() or "gt_venues" not in graph.streets.columns:
        return data.venue_counts
    return counts_on_roads(graph, graph.streets.numbers("gt_venues"))


def floor_area(data: StreetData) -> np.ndarray:
    """Estimate the m² of floor along each road: built frontage times depth times storeys.

    A building's depth is taken as the square root of its footprint.
    """
    if (front := data.frontage) is None:
        return np.zeros(len(data.graph.roads))
    storeys = np.nan_to_num(front.measured * np.maximum(front.height / STOREY_M, 1))
    storeys += (front.built - front.measured) * _DEFAULT_STOREYS
    return 2 * data.graph.roads.lengths * np.nan_to_num(np.sqrt(front.footprint)) * storeys


def take_or_null(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Take these rows of a field, with NULL where the row is -1."""
    if (rows >= 0).all():
        return values[rows]
    if values.dtype.kind in "biu":
        return np.ma.masked_where(rows < 0, values[rows])
    null = {"f": np.nan, "M": np.datetime64("NaT", "D")}.get(values.dtype.kind)
    return np.where(rows < 0, np.array(null), values[rows])


def number_field(layer: Layer, field: str | None, option: str, usual: Sequence[str]) -> str:
    """Return `field`, or else the field with one of the `usual` names. Its numbers must not be negative."""
    found = field or next(iter(fields_named(layer.columns, usual)), None)
    if not found:
        fields = ", ".join(layer.columns) or "none"
        raise GeoTopoError(
            f"Name the field of '{layer.name}' as ", Option(option), f". Its fields are: {fields}."
        )
    if (numbers := layer.numbers(found))[numbers < 0].size:
        raise GeoTopoError(
            f"Field '{found}' of layer '{layer.name}' has negative numbers, such as {np.nanmin(numbers):g}. "
            "If that means unknown, make it NULL."
        )
    return found
