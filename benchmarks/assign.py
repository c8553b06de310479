"""Assignment beside shapely's STRtree, and its worst cases.

python -m benchmarks.assign [FOLDER] [--scale 1] [--native]

The first row is a shuffled town. For the others, FOLDER holds a generated city, which is made if it is not
there. The kernels are held to AVX2 unless --native is given.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

import geotopo_core as gt
from benchmarks.city import city
from benchmarks.harness.processes import hold_to_avx2
from benchmarks.harness.tables import print_table
from geotopo_core.io.tables import located

LIMIT_M = 20.0
SIDE_M = 12_000
HOT_SPOTS = 30


def best(job: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        outcome = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), outcome


def row(job: str, seconds: float, rival: str = "", theirs: float = 0, **more: object) -> dict[str, object]:
    beside = {"beside": rival, "its s": f"{theirs:.2f}", "ratio": f"{theirs / seconds:.1f}"} if rival else {}
    return {"job": job, "s": f"{seconds:.3f}", **beside, **more}


def beside_shapely(job: str, xy: np.ndarray, lines: np.ndarray, crs: Any) -> dict[str, object]:
    """Both build their index within the timing. shapely is handed its points ready made."""
    points = shapely.points(xy)
    theirs, found = best(lambda: shapely.STRtree(lines).query(points, "dwithin", LIMIT_M), 2)
    seconds, pairs = best(lambda: gt.assign(xy, lines, crs, LIMIT_M), 7)
    return row(job, seconds, "STRtree", theirs, pairs=f"{len(pairs):,}", its_pairs=f"{found.shape[1]:,}")


def shuffled_town(scale: float) -> tuple[np.ndarray, np.ndarray, str]:
    """Points, two thirds of them in hot spots, and lines of three vertices, all in random order."""
    random = np.random.default_rng(0)
    n_lines, n_points, side = round(250_000 * scale), round(750_000 * scale), SIDE_M * scale**0.5
    corner = np.array([545_000, 4_175_000])
    headings = random.uniform(0, 2 * np.pi, (n_lines, 1)) + random.normal(0, 0.3, (n_lines, 2))
    steps = np.stack([np.cos(headings), np.sin(headings)], axis=2) * random.uniform(10, 50, (n_lines, 2, 1))
    starts = random.uniform(0, side, (n_lines, 1, 2))
    lines = shapely.linestrings(corner + np.concatenate([starts, steps], axis=1).cumsum(axis=1))
    spots = random.uniform(0, side, (HOT_SPOTS, 2))
    crowded = random.normal(random.choice(spots, n_points * 2 // 3), side / 40)
    scattered = random.uniform(0, side, (n_points - len(crowded), 2))
    return corner + random.permutation(np.vstack([crowded, scattered])), lines, "EPSG:32610"


def assignment(folder: Path) -> list[dict[str, object]]:
    streets, texts = gt.read_layer(folder / "streets.gpkg"), located(gt.read_layer(folder / "texts.csv"))
    lines, crs, lonlat = streets.shapes(), streets.crs, np.asarray(texts.geometry)
    xy = np.column_stack(pyproj.Transformer.from_crs(texts.crs, crs, always_xy=True).transform(*lonlat.T))
    low, high = shapely.total_bounds(lines).reshape(2, 2)
    random = np.random.default_rng(0)
    rows = [
        beside_shapely(f"{len(xy):,} texts, {len(lines):,} streets", xy, lines, crs),
        beside_shapely("as many points, spread evenly", random.uniform(low, high, xy.shape), lines, crs),
    ]
    ends = random.uniform(low, high, (100, 2, 2))
    diagonals = np.concatenate([lines, shapely.linestrings(ends)])
    spot, buildings = np.repeat(xy[:1], 1_000_000, axis=0), shapely.box(*xy[::10].T, *(xy[::10] + 25).T)
    around = random.uniform(low - 15_000, high + 15_000, (100_000, 2))
    jobs: dict[str, Callable[[], Any]] = {
        "texts in degrees": lambda: gt.assign(lonlat, lines, crs, item_crs=texts.crs),
        "nearest street within 2,000 m": lambda: gt.assign(xy, lines, crs, 2000, nearest=True),
        "100,000 points up to 15 km outside, nearest within 20,000 m": lambda: gt.assign(
            around, lines, crs, 20_000, nearest=True
        ),
        "100 more streets across the whole city": lambda: gt.assign(xy, diagonals, crs),
        "a million points on one spot": lambda: gt.assign(spot, lines, crs),
        f"{len(buildings):,} buildings": lambda: gt.assign(buildings, lines, crs),
    }
    for name, job in jobs.items():
        seconds, pairs = best(job, 3)
        rows.append(row(name, seconds, pairs=f"{len(pairs):,}"))
    return [*rows, row("refusing 20,000 m", best(lambda: refuse(xy, lines, crs), 1)[0])]


def refuse(xy: np.ndarray, lines: np.ndarray, crs: Any) -> None:
    try:
        gt.assign(xy, lines, crs, 20_000)
    except gt.GeoTopoError:
        return
    raise RuntimeError("20,000 m was not refused")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--native", action="store_true", help="use all of this processor's instructions")
    options = parser.parse_args()
    if not options.native:
        hold_to_avx2()
    xy, lines, crs = shuffled_town(options.scale)
    rows = [beside_shapely(f"{len(xy):,} points, {len(lines):,} lines, in random order", xy, lines, crs)]
    print_table(rows + (assignment(city(options.folder, options.scale)) if options.folder else []))


if __name__ == "__main__":
    main()
