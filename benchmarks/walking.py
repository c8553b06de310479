"""Footfall against pedestrian counts, and the speed of centrality beside cityseer.

    python -m benchmarks.walking DATA [--parts ranking calibration speed scale] [--cityseer-python PYTHON]

PYTHON is an interpreter that has cityseer and pyogrio.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import geotopo_core as gt
from benchmarks.harness.processes import measure
from benchmarks.harness.tables import print_table
from benchmarks.inputs.cities import City
from benchmarks.inputs.footfall import COUNTED, CountedCity
from benchmarks.tuning.footfall_model import INPUTS, fit
from geotopo_core.analysis.calibration import Calibration
from geotopo_core.analysis.footfall_model import feature_names
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.network.walking import WalkingNetwork
from geotopo_core.progress import QUIET

N_DRAWS = 20
# Prints the seconds of a footfall run on the westernmost part of a city, after one that loads the code.
SCALE_SCRIPT = """
import sys, time, numpy as np, geotopo_core as gt
folder, share = sys.argv[1], float(sys.argv[2])
streets = gt.read_layer(f"{folder}/streets.gpkg")
x = streets.centres()[:, 0]
layers = [gt.Categories(f"{folder}/venues.csv"), gt.Buildings(f"{folder}/buildings.gpkg")]
gt.estimate_footfall(streets.take(np.arange(500)))
start = time.perf_counter()
found = gt.estimate_footfall(streets.take(x <= np.quantile(x, share)), layers, radii=[800, 2000])
print(len(found), time.perf_counter() - start)
"""


def left_out(cities: list[CountedCity], city: CountedCity, names: list[str]) -> np.ndarray:
    return fit([other for other in cities if other is not city], names)


def ranking(cities: list[CountedCity]) -> None:
    print("Rank correlation with the counts, each city left out of the fit:\n")
    rows = []
    for inputs in INPUTS:
        names = feature_names(inputs)
        scores = {
            c.name: spearmanr(
                c.counts.streets @ c.measures.features(names) @ left_out(cities, c, names), c.counts.logs
            )[0]
            for c in cities
        }
        scores["mean"] = np.mean(list(scores.values()))
        rows.append({"Inputs": ", ".join(inputs)} | {key: f"{value:.3f}" for key, value in scores.items()})
    print_table(rows)


def calibration(cities: list[CountedCity]) -> None:
    print(f"Calibrated to some counts and scored on the others, in {N_DRAWS} draws, each city left out:\n")
    names, rng, rows = feature_names(INPUTS[0]), np.random.default_rng(0), []
    for city in cities:
        counts, graph, coefficients = (
            city.counts,
            city.measures.network.streets,
            left_out(cities, city, names),
        )
        near = np.unique(counts.streets.indices)
        features, points = city.measures.features(names)[near], graph.along(near, graph.lengths[near] / 2)
        sites, row = counts.streets[:, near], {"City": city.name}
        for n in (5, 20, len(counts.logs) // 2):
            scores = []
            for _ in range(N_DRAWS):
                given, others = np.split(rng.permutation(len(counts.logs)), [n])
                some = replace(counts, logs=counts.logs[given], points=counts.points[given])
                model = Calibration(some, sites[given] @ features, coefficients)
                estimate, low, high = np.log(model.predict(features, points, QUIET)) @ sites[others].T
                truth, before = counts.logs[others], sites[others] @ features @ coefficients
                gain = spearmanr(estimate, truth)[0] - spearmanr(before, truth)[0]
                scores.append([gain, np.mean((low <= truth) & (truth <= high))])
            gain, held = np.mean(scores, axis=0)
            row[f"{n if n <= 20 else 'Half'}: correlation, interval holds"] = f"{gain:+.3f}, {held:.0%}"
        rows.append(row)
    print_table(rows)


def speed(data: Path, cityseer_python: str | None) -> None:
    path, rows = City(data, "san_francisco").folder / "streets.gpkg", []
    for _ in range(2):  # The first run loads the kernels.
        start = time.perf_counter()
        network = WalkingNetwork(StreetGraph(gt.read_layer(path)))
        assert network.edge_shares.nnz
        built = time.perf_counter()
        network.centrality(network.streets.roads.lengths[:, None], [800, 2000], QUIET)
        times = {"GeoTopo": (time.perf_counter() - built, time.perf_counter() - start)}
    if cityseer_python:
        rival = Path(__file__).with_name("rivals") / "cityseer_rival.py"
        output = measure([cityseer_python, str(rival), str(path)]).output
        times["cityseer"] = tuple(map(float, output.split()[-2:]))
    for name, (step, whole) in times.items():
        rows.append(
            {
                "San Francisco, 800 and 2,000 m": name,
                "Centrality": f"{step:.2f} s",
                "From the file": f"{whole:.2f} s",
            }
        )
    print_table(rows)


def scale(data: Path) -> None:
    rows = []
    for share in (0.25, 0.5, 1):
        run = measure([sys.executable, "-c", SCALE_SCRIPT, str(City(data, "tokyo").folder), str(share)])
        n_rows, seconds = map(float, run.output.split()[-2:])
        rows.append(
            {
                "Segments of Tokyo": f"{n_rows:,.0f}",
                "Footfall": f"{seconds:.1f} s",
                "Peak": f"{run.megabytes:,.0f} MB",
            }
        )
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=["ranking", "calibration", "speed", "scale"])
    parser.add_argument("--cityseer-python")
    options = parser.parse_args()
    # First, since a child's peak memory begins at its parent's.
    if "scale" in options.parts:
        scale(options.data)
    if "speed" in options.parts:
        speed(options.data, options.cityseer_python)
    if parts := [part for part in (ranking, calibration) if part.__name__ in options.parts]:
        cities = [CountedCity.load(options.data, name) for name in COUNTED]
        for part in parts:
            part(cities)


if __name__ == "__main__":
    main()
