"""The figures of docs/answers.md.

python -m benchmarks.answers DATA [--only similar corridors change outcome speed]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.cities import City
from benchmarks.inputs.san_francisco import SanFrancisco
from geotopo_core.analysis.predict_outcome import Prediction
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.io.tables import located
from geotopo_core.network.overlay import lonlat_at

QUERIES = 120
HIGH_STREETS = ("College Avenue", "Piedmont Avenue", "Telegraph Avenue", "International Boulevard")


@cache
def typed(city: City) -> gt.Result:
    return gt.discover(city.town.streets, city.layers, street_fields=["road_class"])


def similar(data: Path) -> None:
    city = City(data, "oakland")
    result, labels = typed(city), city.labels["official"]
    zoning = np.full(len(result.types), "", object)
    zoning[labels.rows] = labels.classes
    layer = result.layer()
    layer = replace(layer, columns={**layer.columns, "zoning": zoning})
    zoned = np.flatnonzero(np.isin(zoning, ["commercial", "centre", "industrial"]))
    queries, rows = np.random.default_rng(0).choice(zoned, QUERIES, replace=False), []
    for metres in (0, 500):
        found = np.array([gt.similar_streets(layer, q, min_distance=metres).texts("zoning") for q in queries])
        same = found == zoning[queries, None]
        rows.append(
            {
                "Least distance": f"{metres} m",
                "Same zoning": f"{same.mean():.0%}",
                "Of those that have one": f"{same.sum() / (found != '').sum():.0%}",
            }
        )
    print_table(rows)


def corridors(data: Path) -> None:
    found = gt.corridors(typed(City(data, "oakland")), "shopping")
    names = found.texts("name")
    print(f"{found}\n\nRanks: { {name: names.index(name) + 1 for name in HIGH_STREETS if name in names} }\n")


def change(data: Path) -> None:
    rows = []
    for name in ("oakland", "cambridge_ma", "san_francisco", "amsterdam"):
        city = City(data, name)
        result, venues = typed(city), located(city.town.places)

        def changed(later: gt.Layer, city: City = city, result: gt.Result = result) -> np.ndarray:
            layers = [gt.Categories(later, name="venues"), *city.layers[1:]]
            after = gt.apply_street_types(result.model, result.streets, layers)
            return gt.compare_types(result, after).numbers("gt_changed") == 1

        # The three busiest high streets lose every venue within 40 m.
        busiest = gt.corridors(result, "shopping").take(np.arange(3))
        near = gt.assign(venues.shapes(), busiest.shapes(), busiest.crs, 40, item_crs=venues.crs).item
        closing = np.isin(np.arange(len(venues)), near)
        on = gt.assign(
            lonlat_at(result.graph, 0.5), busiest.shapes(), busiest.crs, 1, item_crs="EPSG:4326"
        ).item
        garages = {"category": np.where(closing, "car_repair", venues.column("category"))}
        kept = np.random.default_rng(0).random(len(venues)) >= 0.1
        rows.append(
            {
                "Streets that change": name,
                "A tenth of the venues dropped": f"{changed(venues.take(kept)).mean():.2%}",
                "Of closed high streets": f"{changed(venues.take(~closing))[on].mean():.0%}",
                "Of those turned to garages": f"{changed(replace(venues, columns=garages))[on].mean():.0%}",
            }
        )
    print_table(rows)


def outcome(data: Path) -> None:
    city, tokyo = SanFrancisco(data), City(data, "tokyo")
    result, rows = typed(City(data, "san_francisco")), []
    profile = gt.street_profile(result)
    for crime in ("assault", "burglary", "robbery"):
        counts = np.where(city.subset, city.crimes(crime).count(profile), np.nan)
        streets = replace(profile, columns={**profile.columns, crime: counts})
        found = gt.predict_outcome(streets, crime, areas=city.tracts, area_fields=city.demographic_fields)
        rows.append(_errors(found, "covariates + "))
    prices = gt.Events(tokyo.folder / "land_prices.csv", mean_of="land_price_yen_m2", max_distance=50)
    rows.append(_errors(gt.predict_outcome(typed(tokyo), prices), ""))
    print_table(rows)


def _errors(found: Prediction, beside: str) -> dict[str, str]:
    print(f"{found.finding}\n")
    errors = {features: scores["spatial"].rmse for features, scores in found.scores.items()}
    labels = {"Mean": "mean", "Nearest streets": "nearest streets", "Demographics": "covariates"}
    labels |= {"With types": f"{beside}the layer's 10 types", "With the profile": f"{beside}profile"}
    cells = {column: f"{errors[label]:.4g}" if label in errors else "" for column, label in labels.items()}
    return {"RMSE, spatial folds": found.name, "Streets": f"{found.used.sum():,}", **cells}


def speed(data: Path) -> None:
    """QGIS's shortest path and the walk are both run as algorithms in one QGIS, from file to file."""
    from qgis.analysis import QgsNativeAlgorithms
    from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback, QgsProject

    from plugin.algorithms.walking import RouteByType

    application, provider = QgsApplication([], False), QgsNativeAlgorithms()
    application.initQgis()
    application.processingRegistry().addProvider(provider)

    def run(algorithm: object, **parameters: object) -> None:
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        algorithm.create().run(parameters, context, QgsProcessingFeedback(), {}, False)

    result, rows = typed(City(data, "tokyo")), []
    places = lonlat_at(result.graph, 0.5)[result.movement == "main"]
    with tempfile.TemporaryDirectory() as folder:
        result.to_file(path := f"{folder}/typed.gpkg")
        layer, rng = gt.read_layer(path), np.random.default_rng(0)
        for km in (1, 2, 3, 5):
            start = places[rng.integers(len(places))]
            end = places[np.abs(great_circle_m(places, start) - 1000 * km).argmin()]
            a, b = (f"{lon},{lat} [EPSG:4326]" for lon, lat in (start, end))
            ours = partial(run, RouteByType(), STREETS=path, START=a, END=b, OUTPUT=f"{folder}/walk.gpkg")
            shortest = provider.algorithm("shortestpathpointtopoint")
            theirs = partial(
                run, shortest, INPUT=path, START_POINT=a, END_POINT=b, OUTPUT=f"{folder}/qgis.gpkg"
            )
            seconds = [_seconds(job) for job in (partial(gt.route, layer, start, end), ours, theirs)]
            cells = dict(
                zip(["Once read", "File to file", "QGIS"], (f"{s:.3f}" for s in seconds), strict=True)
            )
            rows.append(
                {"Walk, seconds": f"{km} km", **cells, "Times as fast": f"{seconds[2] / seconds[1]:.1f}"}
            )
    print_table(rows)
    print(f"Similar streets, once read: {_seconds(partial(gt.similar_streets, layer, 0)):.2f} s.\n")


def _seconds(job: Callable[[], object]) -> float:
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parts = {part.__name__: part for part in (similar, corridors, change, outcome, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds san_francisco/ and cities/")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.only:
        print(f"## {name}\n", flush=True)
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
