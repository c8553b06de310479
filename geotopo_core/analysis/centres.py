"""Group the roads of high streets into centres, by Ward's clustering along the network."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from ..defaults import answers as defaults
from ..io.layer import Layer
from ..progress import Progress
from ..utils.arrays import group_argmax, membership, top_indices
from .stretches import StreetLinks, Stretches

# The most that a merge may add to the sum of squared distances of venues from their centre's middle, in m².
# It is that of two halves of 700 m with ten venues every 100 m, so a centre is a walk of some 20 minutes.
_MAX_MERGE_COST = 1.7e7
# A dense old town would otherwise be one centre.
_MAX_LENGTH_M = 3_500.0
# Joining two different streets waits as if it cost this many times as much, so that streets stay whole.
_SIDE_STREET_COST = 3.0
# A road without venues weighs as much as one with this many.
_MIN_WEIGHT = 0.05
# So many of the nearest centres are measured exactly, to give them other colours.
_N_NEIGHBOURS = 16
# In comparing centres, the weight of the logarithms of their size and density beside their mix of venues.
_SIZE_WEIGHT, _KERNEL_SCALE = 0.15, 0.4


def find_centres(
    links: StreetLinks, selected: np.ndarray, venues: np.ndarray, max_gap: float, progress: Progress
) -> Stretches:
    """Return the centres, the one with most `venues` first.

    The `selected` roads are joined across gaps of up to `max_gap` metres. A short gap in one street becomes
    part of its centre.
    """
    roads = links.graph.roads
    inside = links.bridge_gaps(selected, np.ones(len(roads), bool), min(max_gap, defaults.CORRIDOR_GAP_M))
    progress.check()
    first, second = _near_pairs(links, inside, max_gap)
    street = links.find_stretches(inside).of_road
    factors = np.where(street[first] == street[second], 1, _SIDE_STREET_COST)
    pairs = list(zip(first.tolist(), second.tolist(), factors.tolist(), strict=True))
    clusters = _ward_clusters(roads.middles, venues + _MIN_WEIGHT, roads.lengths, pairs, progress)
    found = Stretches(links.graph, np.where(inside, clusters, -1))
    totals = found.members @ venues
    return found.take(top_indices(totals, (totals >= defaults.MIN_CENTRE_VENUES).sum()))


def _ward_clusters(
    points: np.ndarray,
    weights: np.ndarray,
    lengths: np.ndarray,
    links: list[tuple[int, int, float]],
    progress: Progress,
) -> np.ndarray:
    """Merge linked clusters, the cheapest first, and return one member of each point's cluster as its label.

    A link is two points and a factor that delays their merge. scikit-learn takes neither that nor weights.
    """
    # Lists, since numpy is slow with single numbers.
    middles, sizes, metres = points.tolist(), weights.tolist(), lengths.tolist()
    neighbours: dict[int, dict[int, float]] = defaultdict(dict)
    heap: list[tuple[float, int, int]] = []

    def cost(a: int, b: int) -> float:
        return math.dist(middles[a], middles[b]) ** 2 / (1 / sizes[a] + 1 / sizes[b])

    def link(a: int, b: int, factor: float) -> None:
        if a != b:
            neighbours[a][b] = neighbours[b][a] = min(factor, neighbours[a].get(b, factor))
            if (added := cost(a, b)) <= _MAX_MERGE_COST and metres[a] + metres[b] <= _MAX_LENGTH_M:
                heapq.heappush(heap, (neighbours[a][b] * added, a, b))

    for a, b, factor in progress.each(links, every=10_000):
        link(a, b, factor)
    merges = []
    while heap:
        if len(heap) % 1000 == 0:
            progress.check()
        listed_cost, a, b = heapq.heappop(heap)
        # An entry is stale if either cluster has changed since.
        if b in neighbours[a] and listed_cost == neighbours[a][b] * cost(a, b):
            size, axes = sizes[a] + sizes[b], zip(middles[a], middles[b], strict=True)
            middles[a] = [(sizes[a] * x + sizes[b] * y) / size for x, y in axes]
            sizes[a], metres[a] = size, metres[a] + metres[b]
            merges.append((a, b))
            for other in neighbours[b]:
                del neighbours[other][b]
            for other, factor in [*neighbours[a].items(), *neighbours.pop(b).items()]:
                link(a, other, factor)
    label = np.arange(len(points))
    for a, b in reversed(merges):
        label[b] = label[a]
    return label


def _near_pairs(links: StreetLinks, inside: np.ndarray, max_gap: float) -> np.ndarray:
    """Return the pairs of `inside` roads that lie within `max_gap` metres, shape (2, n_pairs)."""
    graph = links.graph
    ends, road = graph.segments.ends, graph.roads.of_segment
    # Each junction is given to the nearest inside road. A segment between two of them measures their gap.
    meeting = graph.roads.junctions[inside].tocoo()
    members, owner = np.flatnonzero(inside)[meeting.row], np.full(ends.max() + 1, -1)
    owner[meeting.col] = members
    shortest = group_argmax(ends[:, 0] * len(owner) + ends[:, 1], -graph.segments.lengths)
    network = sparse.csr_matrix((graph.segments.lengths[shortest], ends[shortest].T), (len(owner),) * 2)
    metres, _, nearest = dijkstra(
        network, False, np.flatnonzero(owner >= 0), True, limit=max_gap, min_only=True
    )
    gap_m = metres[ends].sum(axis=1) + graph.segments.lengths
    is_gap = (gap_m <= max_gap) & ~inside[road]
    same_street = links.pairs[:, inside[links.pairs].all(axis=0)]
    touching = np.hstack([[members, owner[meeting.col]], same_street])
    return np.hstack([owner[nearest[ends[is_gap]]].T, touching])


def name_centres(links: StreetLinks, centres: Stretches, venues: np.ndarray) -> dict[str, np.ndarray]:
    """Return each centre's `name` and, in `gt_streets`, its streets by descending venues.

    A centre is named after its main street, and the next if that has a good part of the venues too. Where two
    would share a name, the cross street at the busiest block tells them apart.
    """
    (codes, names), junctions = links.road_names, links.graph.roads.junctions
    at_junction, found, streets, crossings = junctions.T.tocsr(), [], [], []
    for number in range(len(centres)):
        roads = np.flatnonzero((centres.of_road == number) & (codes >= 0))
        totals = np.bincount(codes[roads], venues[roads])
        ranked = sorted(np.unique(codes[roads]), key=lambda code: -totals[code])
        leading = [code for code in ranked[:2] if code == ranked[0] or totals[code] > totals[ranked[0]] / 2]
        found.append(" and ".join(names[leading]) or "Unnamed centre")
        streets.append(", ".join(names[ranked]) or None)
        main = roads[np.isin(codes[roads], ranked[:1])]
        met = codes[at_junction[junctions[main[np.argsort(-venues[main])]].indices].indices]
        crossings.append(next((f" at {names[code]}" for code in met if code not in (-1, *leading)), ""))
    found = _disambiguate(_disambiguate(found, crossings), [f" ({n + 1})" for n in range(len(found))])
    return {"name": np.array(found, object), "gt_streets": np.array(streets, object)}


def _disambiguate(names: list[str], suffixes: list[str]) -> list[str]:
    """Add its suffix to each name that occurs more than once."""
    counts = Counter(names)
    return [name + suffix * (counts[name] > 1) for name, suffix in zip(names, suffixes, strict=True)]


def centre_distances(centres: Stretches) -> np.ndarray:
    """Return the metres between each two centres, shape (n_centres, n_centres).

    Neighbours are measured between their nearest junctions, and the others between their middles.
    """
    graph = centres.graph
    owner = np.tile(centres.of_road[graph.roads.of_segment], 2)
    junctions = [graph.segments.end_points[rows] for rows in membership(owner, len(centres)).tolil().rows]
    middles = np.reshape([points.mean(axis=0) for points in junctions], (-1, 3))
    distances = cdist(middles, middles)
    for own, row in zip(junctions, distances, strict=True):
        for other in top_indices(-row, _N_NEIGHBOURS):
            row[other] = cdist(own, junctions[other]).min()
    return distances


def centre_similarities(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return how alike each pair of centres is, from 0 to 1, by the fields that `high_streets` gave them."""
    centres = Layer("centres", columns=columns)
    venues = centres.numbers("gt_venues")
    sizes = [_SIZE_WEIGHT * np.log1p(own) for own in (venues, centres.numbers("gt_activity"))]
    # Between the square roots of shares, Euclidean distance is the Hellinger distance.
    mix = [np.sqrt(centres.numbers(name) / venues) for name in defaults.VENUE_FIELDS if name in columns]
    features = np.nan_to_num(np.column_stack(sizes + mix))
    return np.exp(-cdist(features, features, "sqeuclidean") / _KERNEL_SCALE)
