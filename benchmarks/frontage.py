"""Frontage beside momepy's `street_profile`, and Tokyo's whole job beside reading its files with geopandas.

    python -m benchmarks.frontage DATA [--city tokyo] [--cpu]

Both start from shapes in memory and build their own index. Times are the best of a few runs in one process.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import geopandas
import momepy
import numpy as np
import pandas as pd

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.cities import City
from geotopo_core.defaults.frontage import REACH_M, SPACING_M
from geotopo_core.features.frontage import measure_frontage
from geotopo_core.network.frontage import place_stations
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.progress import QUIET

Clock = Callable[[], float]
POLYGONS = ("buildings.gpkg", "landuse.gpkg")


def best(job: Callable[[], Any], clock: Clock, runs: int = 3) -> tuple[float, Any]:
    times = []
    for _ in range(runs):
        start = clock()
        outcome = job()
        times.append(clock() - start)
    return min(times), outcome


def frontage(folder: Path, clock: Clock) -> None:
    streets = geopandas.read_file(folder / "streets.gpkg")
    streets = streets.to_crs(streets.estimate_utm_crs())
    outlines = geopandas.read_file(folder / POLYGONS[0]).to_crs(streets.crs).explode(ignore_index=True)
    outlines = outlines[outlines.geom_type == "Polygon"].reset_index(drop=True)
    lines, buildings = gt.read_layer(streets), gt.Buildings(outlines).read(QUIET)
    heights = pd.Series(buildings.columns["height"])

    def ours() -> dict[str, np.ndarray]:
        graph = StreetGraph(lines)
        stations = place_stations(graph.segments, SPACING_M)
        measured = measure_frontage(graph.roads, stations, buildings, QUIET)
        return {name: graph.on_rows(getattr(measured, name)) for name in ("width", "height")}

    seconds, found = best(ours, clock)
    their_seconds, theirs = best(
        lambda: momepy.street_profile(streets, outlines, SPACING_M, 2 * REACH_M, heights), clock, 1
    )
    km = streets.length.sum() / 1000
    row = {"Frontage": f"{km:,.0f} km", "Seconds": f"{seconds:.2f}", "momepy": f"{their_seconds:.1f}"}
    row["Times as fast"] = f"{their_seconds / seconds:.1f}"
    print_table(
        [row | {f"r of {name}": f"{theirs[name].corr(pd.Series(found[name])):.3f}" for name in found}]
    )


def whole_job(folder: Path, clock: Clock) -> None:
    streets, venues, (buildings, land) = folder / "streets.gpkg", folder / "venues.csv", POLYGONS

    def ours() -> None:
        layers = gt.Categories(venues), gt.Buildings(folder / buildings), gt.Land(folder / land)
        with tempfile.TemporaryDirectory() as out:
            gt.discover(streets, layers, street_fields=["road_class"]).to_file(Path(out, "types.gpkg"))

    def read(use_arrow: bool) -> None:
        for path in streets, folder / buildings, folder / land:
            geopandas.read_file(path, use_arrow=use_arrow)
        table = pd.read_csv(venues)
        geopandas.points_from_xy(table.lon, table.lat)

    seconds, rows = best(ours, clock)[0], []
    for label, use_arrow in ("geopandas", False), ("geopandas with use_arrow", True):
        reading = best(lambda use_arrow=use_arrow: read(use_arrow), clock)[0]
        cells = {"Its seconds": f"{reading:.2f}", "Times as long": f"{seconds / reading:.1f}"}
        rows.append({"Files to a typed layer": f"{seconds:.2f} s", "Beside reading with": label, **cells})
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds san_francisco/ and cities/")
    parser.add_argument("--city", default="tokyo")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine")
    options = parser.parse_args()
    for part in frontage, whole_job:
        part(City(options.data, options.city).folder, time.process_time if options.cpu else time.perf_counter)


if __name__ == "__main__":
    main()
