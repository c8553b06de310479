"""The streets of an extract, from junction to junction, and the other ways that may be walked."""

from collections import Counter
from functools import partial
from itertools import pairwise

import numpy as np
import shapely

from ..defaults.osm import MOTOR_ONLY_CLASSES, NAMED_ONLY, PATHS_FIELD, WALKABLE_CLASSES
from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, ground_lengths
from ..io.layer import Layer
from ..io.tags import is_covered
from ..progress import Progress
from ..utils.arrays import count_up, objects
from .areas import build_polygons
from .centre_lines import centre_lines
from .extract import NODE, RELATION, WAY, Extract
from .formats import Bounds
from .town import encode_paths

OVERPASS_SELECTORS = ('way["highway"]', 'rel["highway"]')


def make_streets(
    extract: Extract, classes: set[str], tunnels: bool, progress: Progress
) -> tuple[Layer, Layer]:
    """Make `Town.streets` and `Town.paths`."""
    rows = extract.rows_with("highway")
    rows = rows[extract.kinds[rows] != NODE]
    highway, names = extract.tag(rows, "highway"), extract.tag(rows, "name")
    reasons = extract.map_tags(rows, partial(_why_dropped, classes, tunnels), "highway", "tunnel", "indoor")
    for unnamed in NAMED_ONLY:
        reasons[(highway == unnamed) & (names == "") & (reasons == "")] = f"unnamed {unnamed}"
    walkable = extract.map_tags(rows, _is_walkable, "highway", "foot", "access", "motorroad", dtype=bool)
    is_way = extract.kinds[rows] == WAY
    # A closed highway is a ring road unless it says that it is an area, whatever else it is tagged as.
    areas = extract.is_area[rows] & (~is_way | (extract.tag(rows, "area") == "yes"))
    paths = _make_paths(extract, rows[walkable & (areas | (is_way & (reasons != "")))])

    # `owner` is each line's position in `rows`.
    ways = np.flatnonzero(is_way & ~areas)
    lines, way = _clip(extract, *extract.lines(rows[ways]))
    owner, lengths = ways[way], ground_lengths(lines, WGS84)
    dropped_km = {why: lengths[reasons[owner] == why].sum() / 1000 for why in set(reasons[owner]) - {""}}
    kept = (reasons[owner] == "") & (lengths > 0)
    lines, owner = lines[kept], owner[kept]

    # Unnamed areas are pavements and yards.
    paved = areas & (highway == "pedestrian") & (reasons == "") & (names != "")
    paved = np.flatnonzero(paved & (extract.tag(rows, "place") != "square"))
    centres, sources = _lines_of_areas(extract, rows[paved], lines, progress)
    incomplete = ~extract.is_complete[rows[ways[reasons[ways] == ""]]]
    if not len(lines) + len(centres):
        raise _no_streets_error(extract, classes, incomplete)
    ids = [*extract.osm_ids(rows[owner]), *(";".join(extract.osm_ids(rows[paved[some]])) for some in sources)]
    owner = np.append(owner, np.array([paved[some[0]] for some in sources], int))

    # A motorway, or a way that is closed to walkers, must stay so along its whole segment.
    access = 2 * np.isin(highway, ["motorway", "motorway_link"]) + walkable
    labels = access.astype(str).astype(object) + names
    segments, along, longest = _split_at_junctions(np.append(lines, centres), labels[owner], progress)
    main = owner[longest]
    columns = {
        "segment_id": np.arange(1, len(segments) + 1),
        "name": extract.tag(rows[main], "name", None),
        "road_class": highway[main],
        "foot": objects(["no", "yes"])[walkable[main].astype(int)],
        "osm_ids": objects([";".join(dict.fromkeys(ids[line] for line in some)) for some in along]),
        PATHS_FIELD: encode_paths(paths, segments),
    }
    km = ground_lengths(segments, WGS84).sum() / 1000
    cut = f" The file lacks nodes of {incomplete.sum():,} ways, which stop where it does."
    progress.log(
        f"Made {len(segments):,} street segments, {km:,.1f} km in all. "
        f"Lines that stand for pedestrian areas: {len(centres):,}.{cut if incomplete.any() else ''}"
    )
    if dropped_km:
        causes = ", ".join(f"{why} {km:,.1f}" for why, km in Counter(dropped_km).most_common() if km >= 0.05)
        total = f"Left out {sum(dropped_km.values()):,.1f} km of ways"
        progress.log(f"{total}: {causes}." if causes else f"{total}.")
    return Layer("streets", segments, WGS84, columns, extract.path), paths


def _why_dropped(classes: set[str], tunnels: bool, highway: str, tunnel: str, indoor: str) -> str:
    if highway not in classes and highway.removesuffix("_link") not in classes:
        return highway or "no highway"
    return "tunnel or indoors" if is_covered(tunnel, indoor) and not tunnels else ""


def _is_walkable(highway: str, foot: str, access: str, motorroad: str) -> bool:
    road_class = highway.removesuffix("_link")
    if foot in ("yes", "designated", "permissive", "destination"):
        return road_class in WALKABLE_CLASSES + MOTOR_ONLY_CLASSES
    is_closed = foot in ("no", "private", "use_sidepath") or access in ("no", "private") or motorroad == "yes"
    return road_class in WALKABLE_CLASSES and not is_closed


def _make_paths(extract: Extract, rows: np.ndarray) -> Layer:
    """Make a layer of the lines of ways, and of the outlines of areas."""
    is_relation = extract.kinds[rows] == RELATION
    members, _, relation = extract.members(rows[is_relation])
    ways = np.append(rows[~is_relation], members[members >= 0])
    owners = np.append(rows[~is_relation], rows[is_relation][relation[members >= 0]])
    lines, way = _clip(extract, *extract.lines(ways))
    return extract.layer("paths", 1, owners[way], lines, {"road_class": extract.tag(owners[way], "highway")})


def _lines_of_areas(
    extract: Extract, areas: np.ndarray, streets: np.ndarray, progress: Progress
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return centre lines for pedestrian areas, and for each the positions in `areas` that it stands for."""
    shapes = build_polygons(extract, areas, progress.paused())
    built = np.flatnonzero(shapes.astype(bool))
    lines, sources = centre_lines(shapes[built], extract.tag(areas[built], "name"), streets, progress)
    parts, line = _clip(extract, objects(lines), np.arange(len(lines)))
    return parts, [built[sources[one]] for one in line]


def _clip(extract: Extract, lines: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the parts of the lines that are in the extent, and each part's owner."""
    if not extract.extent:
        return lines, owners
    parts, line = shapely.get_parts(shapely.clip_by_rect(lines, *extract.extent), return_index=True)
    real = shapely.length(parts) > 0
    return parts[real], owners[line[real]]


def _no_streets_error(extract: Extract, classes: set[str], incomplete: np.ndarray) -> GeoTopoError:
    if len(incomplete) and incomplete.all() and not extract.extent:
        return GeoTopoError(
            f"'{extract.path.name}' lists streets but not where their nodes are. If it comes from Overpass, "
            "end the query with 'out geom;'."
        )
    lacking = f"no streets of the classes {', '.join(sorted(classes)) or '(none chosen)'}"
    if not extract.extent:
        return GeoTopoError(
            f"'{extract.path.name}' has {lacking}. Choose other road classes, or an extract that holds roads."
        )
    covers = f" '{extract.path.name}' covers {_format_box(extract.bounds)}." if extract.bounds else ""
    return GeoTopoError(
        f"The extent {_format_box(extract.extent)} (west, south, east, north) has {lacking}.{covers} "
        "Choose another extent, or other road classes."
    )


def _format_box(box: Bounds) -> str:
    return ", ".join(f"{side:.4f}" for side in box)


def _split_at_junctions(
    ways: np.ndarray, labels: np.ndarray, progress: Progress
) -> tuple[np.ndarray, list[list[int]], list[int]]:
    """Return the segments, each one's ways in order, and the way that it follows longest.

    Ways are in degrees, and meet only where they share a vertex, so a bridge cuts nothing. Where just two
    ends meet, ways with equal labels are merged.
    """
    xy, way = shapely.get_coordinates(ways, return_index=True)
    node = np.unique(np.round(xy * 1e7).astype(np.int64) @ np.array([1 << 31, 1]), return_inverse=True)[1]
    progress.check()
    is_new = (np.diff(node, prepend=-1) != 0) | (np.diff(way, prepend=-1) != 0)
    xy, way, node = xy[is_new], way[is_new], node[is_new]
    has_next, has_previous = np.diff(way, append=-1) == 0, np.diff(way, prepend=-1) == 0
    degree = np.bincount(node, has_next.astype(int) + has_previous)[node]
    # A piece is the part of a way from its `first` vertex to its `last`, with no junction between.
    first = np.flatnonzero(has_next & (~has_previous | (degree > 2)))
    last = np.flatnonzero(has_previous & (~has_next | (degree > 2)))

    # End 2p is the start of piece p, and 2p + 1 its finish.
    vertex = np.column_stack([first, last]).ravel()
    mergeable = np.flatnonzero(degree[vertex] == 2)
    a, b = mergeable[np.argsort(node[vertex[mergeable]], kind="stable")].reshape(-1, 2).T
    alike = labels[way[vertex[a]]] == labels[way[vertex[b]]]
    partner = np.full(len(vertex), -1)
    partner[a[alike]], partner[b[alike]] = b[alike], a[alike]
    entries, starts = _chains(partner.tolist())
    progress.check()

    # Each piece but a chain's first leaves out the vertex that it shares with the one before.
    follows = np.ones(len(entries), int)
    follows[starts[:-1]] = 0
    step = 1 - 2 * (entries & 1)
    counts = (last - first + 1)[entries >> 1] - follows
    piece, within = count_up(counts)
    path = vertex[entries][piece] + step[piece] * (within + follows[piece])
    chain = np.cumsum(1 - follows) - 1
    segments = shapely.linestrings(xy[path], indices=chain[piece])
    along = way[vertex[entries]]
    distance = np.cumsum(np.linalg.norm(np.diff(xy, axis=0, prepend=xy[:1]), axis=1))
    longest_first = np.lexsort(((distance[first] - distance[last])[entries >> 1], chain))
    listed = along.tolist()
    return segments, [listed[a:b] for a, b in pairwise(starts)], along[longest_first[starts[:-1]]].tolist()


def _chains(partner: list[int]) -> tuple[np.ndarray, list[int]]:
    """Chain pieces whose ends are partners. Return each piece's entry end, and where each chain starts."""
    entries: list[int] = []
    starts, seen = [0], [False] * (len(partner) // 2)
    # What is left after the chains with a free end are rings.
    for end in [*(end for end, other in enumerate(partner) if other < 0), *range(0, len(partner), 2)]:
        while end >= 0 and not seen[end >> 1]:
            seen[end >> 1] = True
            entries.append(end)
            end = partner[end ^ 1]
        if len(entries) > starts[-1]:
            starts.append(len(entries))
    return np.array(entries, int), starts
