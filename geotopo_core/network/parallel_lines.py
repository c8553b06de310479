"""Find the lines that run side by side as one street: carriageways, service lanes, tram lanes and pavements.

The lines may be cut at different points, so they are compared in cross-sections. Each segment is sampled at
stations, and the lines in a station's cross-section share its length.
"""

import numpy as np

from ..geodesy.plane import LocalPlane
from ..utils.arrays import component_labels, group_argmax, kd_tree, row_dots, unit_rows
from .segments import Segments

_STATION_SPACING_M = 20.0
# A line's direction is taken over this length, since carriageways bend together at each junction.
_HEADING_WINDOW_M = 90.0
# Lines whose directions differ by less than this are parallel.
_PARALLEL_COSINE = np.cos(np.radians(28))
# No row of buildings fits between two centrelines this close.
_NARROW_GAP_M = 15.0
# The widest median, for lines that share a name or are both main roads.
_WIDE_GAP_M = 35.0
# On the outside of a bend the cross-sections fan out, so each widens by this much per metre sideways.
_FAN = 0.1
_MAX_LINES_EACH_SIDE = 8
# Pairs of stations are compared in blocks that fit the processor's cache.
_PAIRS_PER_BLOCK = 30_000
# An unnamed line weighs this much beside a named one, and a path beside a street. The street's own rows so
# keep its whole length.
_MINOR_WEIGHT = 1e-4


def merge_parallel_lines(
    segments: Segments, names: np.ndarray, movement: np.ndarray, is_path: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each segment's road, numbered from 0, and the metres of street that the segment counts for.

    The arrays hold each segment's name or "", its movement class, and whether it is a footway or the like.
    """
    codes: dict[str, int] = {"": 0}
    name = np.array([codes.setdefault(text, len(codes)) for text in names], int) * ~is_path
    weight = _MINOR_WEIGHT ** ((name == 0) + 1.0 * is_path)
    segment, points, headings, drawn_m, forward_m = _sample_stations(segments)

    station, other, sideways_m = _find_abreast(segment, points, headings, drawn_m)
    near = np.abs(sideways_m) <= _widest_gap(segment[station], segment[other], name, movement)
    station, beside = _cross_sections(station[near], other[near], sideways_m[near], segment, headings, name)

    own = weight[segment]
    share = own / (own + np.bincount(station, weight[beside], len(segment)))
    counted_m = np.bincount(segment, np.where(share < 0.9, share * forward_m, drawn_m), len(segments))
    return _group_segments(segments, segment, station, beside, weight), counted_m


def _sample_stations(segments: Segments) -> tuple[np.ndarray, ...]:
    """Divide the segments into equal steps, with a station at the middle of each.

    Return each step's segment, station, heading, drawn length, and length in the direction of its heading.
    """
    segment, middle, step = segments.divide(_STATION_SPACING_M)
    first, last = segments.along(middle - step / 2, segment), segments.along(middle + step / 2, segment)
    length = segments.lengths[segment]
    window = np.minimum(length, _HEADING_WINDOW_M)
    behind = np.clip(middle - window / 2, 0, length - window)
    headings = unit_rows(segments.along(behind + window, segment) - segments.along(behind, segment))
    return (
        segment,
        (first + last) / 2,
        headings,
        step,
        np.maximum(row_dots(last - first, headings), step / 10),
    )


def _find_abreast(
    segment: np.ndarray, points: np.ndarray, headings: np.ndarray, step_m: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Pair each station with those abreast of it on parallel segments, with their offset to its left."""
    # Rotated so that two axes lie along the ground, where the tree's boxes fit a city far better.
    tree = kd_tree(np.einsum("ij,kj->ik", points, LocalPlane.around(points).axes))
    pairs = tree.query_pairs(np.hypot(_WIDE_GAP_M, _STATION_SPACING_M / 2), output_type="ndarray")
    left, found = np.cross(unit_rows(points), headings), []
    for block in np.array_split(pairs, len(pairs) // _PAIRS_PER_BLOCK + 1):
        a, b = block[segment[block[:, 0]] != segment[block[:, 1]]].T
        parallel = np.abs(row_dots(headings.take(a, axis=0), headings.take(b, axis=0))) > _PARALLEL_COSINE
        station, other = np.append(a[parallel], b[parallel]), np.append(b[parallel], a[parallel])
        offsets = points.take(other, axis=0) - points.take(station, axis=0)
        sideways_m = row_dots(offsets, left.take(station, axis=0))
        ahead_m = np.abs(row_dots(offsets, headings.take(other, axis=0)))
        abreast = ahead_m <= step_m[other] / 2 + _FAN * np.abs(sideways_m)
        found.append((station[abreast], other[abreast], sideways_m[abreast]))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def _widest_gap(a: np.ndarray, b: np.ndarray, name: np.ndarray, movement: np.ndarray) -> np.ndarray:
    """Return the largest distance at which segments `a` and `b` are one street, or -1 if they never are."""
    both_named = (name[a] > 0) & (name[b] > 0)
    is_motorway, is_major = movement == "motorway", movement.astype(bool) & (movement != "local")
    different = (both_named & (name[a] != name[b])) | (is_motorway[a] != is_motorway[b])
    same = both_named | (is_major[a] & (movement[a] == movement[b]))
    return np.select([different, same], [-1, _WIDE_GAP_M], _NARROW_GAP_M)


def _cross_sections(
    station: np.ndarray,
    other: np.ndarray,
    sideways_m: np.ndarray,
    segment: np.ndarray,
    headings: np.ndarray,
    name: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Step outwards from line to line. Return pairs of a station and a segment in its cross-section."""
    # Entry 2i is the nearest station to the left of station i, and entry 2i + 1 to its right.
    nearest = np.full(2 * len(segment), -1)
    sides = 2 * station + (sideways_m < 0)
    closest = group_argmax(sides, -np.abs(sideways_m))
    sides = sides[closest]
    nearest[sides] = other[closest]

    origin, found = sides // 2, []
    for _ in range(_MAX_LINES_EACH_SIDE):
        reached = nearest[sides]
        # An unnamed lane between two streets does not make them one.
        own_name, other_name = name[segment[origin]], name[segment[reached]]
        same_street = (own_name == other_name) | (own_name == 0) | (other_name == 0)
        kept = (reached >= 0) & same_street & (segment[reached] != segment[origin])
        origin, sides, reached = origin[kept], sides[kept], reached[kept]
        found.append(origin * len(name) + segment[reached])
        sides = 2 * reached + (sides % 2 ^ (row_dots(headings[sides // 2], headings[reached]) < 0))
    return np.divmod(np.unique(np.concatenate(found)), max(len(name), 1))


def _group_segments(
    segments: Segments, segment: np.ndarray, station: np.ndarray, beside: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Join each segment that mostly runs beside more important ones to one of those. Return the groups.

    Importance goes by weight, then by length. Joining upwards only keeps a group about one block long.
    """
    n = len(segments)
    rank = np.argsort(np.lexsort((np.round(segments.lengths, 2), weight)))
    upwards = rank[beside] > rank[segment[station]]
    station, beside = station[upwards], beside[upwards]
    n_stations = np.bincount(segment, minlength=n)
    mostly_beside = 2 * np.bincount(segment[np.unique(station)], minlength=n) >= n_stations
    pairs, overlap = np.unique(segment[station] * n + beside, return_counts=True)
    minor, major = np.divmod(pairs, max(n, 1))
    order = np.lexsort((rank[major], np.minimum(overlap / n_stations[minor], 0.6), minor))
    best = order[np.diff(minor[order], append=n) > 0]
    best = best[mostly_beside[minor[best]]]
    return component_labels(minor[best], major[best], n)
