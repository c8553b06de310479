"""The streets of an extract, from junction to junction."""

from collections import Counter
from functools import partial

import numpy as np
import shapely

from ..defaults.osm import NAMED_ONLY
from ..errors import GeoTopoError
from ..geodesy.ground import WGS84, ground_lengths
from ..io.layer import Layer
from ..progress import Progress
from ..utils.arrays import objects
from .centre_lines import lines_for_areas
from .extract import Extract
from .junctions import split_at_junctions
from .outlines import may_be_areas, polygons
from .reading.elements import Bounds, Kind

KEYS = ("tunnel", "indoor", "place")


def streets_of(extract: Extract, classes: set[str], tunnels: bool, progress: Progress) -> Layer:
    rows = extract.having("highway")
    rows = rows[extract.kinds[rows] != Kind.NODE]
    highway, names = extract.tag(rows, "highway"), extract.tag(rows, "name")
    reasons = extract.each(rows, partial(_why_dropped, classes, tunnels), "highway", "tunnel", "indoor")
    for unnamed in NAMED_ONLY:
        reasons[(highway == unnamed) & (names == "") & (reasons == "")] = f"unnamed {unnamed}"
    is_way = extract.kinds[rows] == Kind.WAY
    # A closed highway is a ring road unless it says that it is an area, whatever else it is tagged as.
    is_area = may_be_areas(extract, rows) & (~is_way | (extract.tag(rows, "area") == "yes"))
    ways = np.flatnonzero(is_way & ~is_area)
    lines, way = extract.lines(rows[ways])
    lines, way = _inside(extract, lines, ways[way])
    progress(0.1)
    lengths = ground_lengths(lines, WGS84)
    kept = (reasons[way] == "") & (lengths > 0)
    dropped = {reason: lengths[reasons[way] == reason].sum() / 1000 for reason in set(reasons[way]) - {""}}
    lines, way = lines[kept], way[kept]

    # Unnamed areas are pavements and yards.
    paved = is_area & (highway == "pedestrian") & (reasons == "") & (names != "")
    areas = np.flatnonzero(paved & (extract.tag(rows, "place") != "square"))
    shapes = polygons(extract, rows[areas], progress.part(0.2, 0.25))
    areas, shapes = areas[shapes.astype(bool)], shapes[shapes.astype(bool)]
    centres, sources = lines_for_areas(shapes, names[areas], lines, progress.part(0.25, 0.6))
    middles, centre = _inside(extract, objects(centres), np.arange(len(centres)))
    cut = ~extract.whole(rows[ways[reasons[ways] == ""]])
    if not len(lines) + len(middles):
        raise _no_streets(extract, classes, cut)

    behind = [areas[sources[one]] for one in centre]
    ids = [*extract.osm_ids(rows[way]), *(";".join(extract.osm_ids(rows[some])) for some in behind)]
    way = np.append(way, np.array([some[0] for some in behind], int))
    segments, along, main = split_at_junctions(np.append(lines, middles), names[way], progress.part(0.6, 0.9))
    progress(0.9)
    columns = {
        "segment_id": np.arange(1, len(segments) + 1),
        "name": extract.tag(rows, "name", None)[way[main]],
        "road_class": highway[way[main]],
        "osm_ids": objects([";".join(dict.fromkeys(ids[row] for row in some)) for some in along]),
    }
    progress.log(
        f"Made {len(segments):,} street segments, {ground_lengths(segments, WGS84).sum() / 1000:,.1f} km in "
        f"all. {len(middles):,} lines stand for pedestrian areas."
        + (f" The file lacks nodes of {cut.sum():,} ways, which stop where it does." if cut.any() else "")
    )
    if dropped:
        causes = ", ".join(f"{why} {km:,.1f}" for why, km in Counter(dropped).most_common() if km >= 0.05)
        progress.log(
            f"Left out {sum(dropped.values()):,.1f} km of ways" + (f": {causes}." if causes else ".")
        )
    return Layer("streets", segments, WGS84, columns, extract.path)


def _why_dropped(classes: set[str], tunnels: bool, highway: str, tunnel: str, indoor: str) -> str:
    if highway not in classes and highway.removesuffix("_link") not in classes:
        return highway or "no highway"
    covered = tunnel not in ("", "no", "building_passage") or indoor not in ("", "no")
    return "tunnel or indoors" if covered and not tunnels else ""


def _inside(extract: Extract, lines: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts of the lines that are in the extent, and whose they are."""
    if not extract.extent:
        return lines, owners
    parts, line = shapely.get_parts(shapely.clip_by_rect(lines, *extract.extent), return_index=True)
    real = shapely.length(parts) > 0
    return parts[real], owners[line[real]]


def _no_streets(extract: Extract, classes: set[str], cut: np.ndarray) -> GeoTopoError:
    if len(cut) and cut.all() and not extract.extent:
        return GeoTopoError(
            f"'{extract.path.name}' lists streets but not where their nodes are. If it comes from Overpass, "
            "end the query with 'out geom;'."
        )
    lacking = f"no streets of the classes {', '.join(sorted(classes)) or '(none chosen)'}"
    if not extract.extent:
        return GeoTopoError(
            f"'{extract.path.name}' has {lacking}. Choose other road classes, or an extract that holds roads."
        )
    covers = f" '{extract.path.name}' covers {_degrees(extract.bounds)}." if extract.bounds else ""
    return GeoTopoError(
        f"The extent {_degrees(extract.extent)} (west, south, east, north) has {lacking}.{covers} "
        "Choose another extent, or other road classes."
    )


def _degrees(box: Bounds) -> str:
    return ", ".join(f"{side:.4f}" for side in box)
