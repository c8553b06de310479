"""How good the default model's street types are, beside the baselines, and what each part adds.

python -m benchmarks.street_types DATA [--only scores behaviour redrawn baselines ablation]
"""

import argparse
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score as ami

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.cities import LABELLED, OTHERS, City, mean_f1, naming, separation
from benchmarks.inputs.planted import PlantedCity
from benchmarks.inputs.redrawn import REDRAWINGS, kept_types
from benchmarks.inputs.san_francisco import SanFrancisco
from benchmarks.tuning import tune_uses
from geotopo_core.defaults import profiles
from geotopo_core.defaults.frontage import COVERS
from geotopo_core.evaluation.agreement import plan_agreement
from geotopo_core.street_types.profiles import method
from geotopo_core.street_types.profiles.cues import city_scales, cues_of

BUSY_PER_100_M = 3
EXAMPLES_PER_CLASS = 40
# Of the sets and weightings of the default model's cues, k-means does best on these, unweighted.
BEST_FOR_K_MEANS = [
    *profiles.FAMILIES,
    *("trade around", "built", "size", "height", "skyline"),
    *(f"{cover} land" for cover in COVERS if cover not in ("hospital", "civic", "housing", "verge")),
]


@dataclass(frozen=True)
class Trials:
    data: Path

    @cached_property
    def cities(self) -> dict[str, City]:
        return {name: City(self.data, name) for name in LABELLED + OTHERS}

    @cached_property
    def results(self) -> dict[str, gt.Result]:
        return {name: self.fit(name) for name in self.cities}

    @cached_property
    def left_out(self) -> dict[str, np.ndarray]:
        """For each city, the weights that the other cities give."""
        examples = [each for city in self.cities.values() for each in tune_uses.examples_of(city)]
        return {name: tune_uses.fitted(examples, without=name) for name in self.cities}

    def fit(
        self, name: str, *, unseen: bool = False, classed: bool = True, layers: Any = None, **options: Any
    ) -> gt.Result:
        streets = self.cities[name].town.streets
        if not classed:
            streets = replace(streets, columns={"name": streets.column("name")})
        with ExitStack() as stack:
            if unseen:
                stack.enter_context(patch.object(method, "weight_matrix", lambda: self.left_out[name]))
            return gt.discover(streets, layers or self.cities[name].layers, **options)

    def separations(self, types: dict[str, np.ndarray]) -> list[float]:
        official = {name: self.cities[name].labels["official"] for name in LABELLED}
        return [separation(labels.classes, types[name][labels.rows]) for name, labels in official.items()]

    def namings(self, results: dict[str, gt.Result], kind: str = "official") -> list[float]:
        labelled = {
            name: self.cities[name].labels[kind] for name in results if kind in self.cities[name].labels
        }
        return [
            naming(labels.classes, uses_of(results[name])[labels.rows]) for name, labels in labelled.items()
        ]

    def means(self, results: dict[str, gt.Result]) -> tuple[float, float]:
        types = {name: result.types for name, result in results.items()}
        return float(np.mean(self.separations(types))), float(np.mean(self.namings(results)))

    def plan_ami(self, **options: Any) -> float:
        return plan_agreement(
            self.fit("san_francisco", classed=False, **options).types, SanFrancisco(self.data).plan
        ).ami


def uses_of(result: gt.Result) -> np.ndarray:
    return np.array(["unknown", *result.uses], object)[result.types]


def print_rows(titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    cells = ([f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows)
    print_table([dict(zip(titles, row, strict=False)) for row in cells])


def scores(trials: Trials) -> None:
    unseen = {name: trials.fit(name, unseen=True) for name in trials.cities}
    rows = []
    for label, results in ("as shipped", trials.results), ("city left out of the tuning", unseen):
        separated = trials.separations({name: result.types for name, result in results.items()})
        rows.append((f"separation, {label}", *separated, np.mean(separated), "0.60"))
        rows.append((f"naming, {label}", *(named := trials.namings(results)), np.mean(named), "0.60"))
    print_rows(("", *LABELLED, "mean", "target"), rows)
    known = [np.mean(trials.namings(results, "known")) for results in (trials.results, unseen)]
    print_rows(
        ("", "as shipped", "city left out", "target"),
        [
            ("naming of the known streets", *known, "0.55"),
            (
                "AMI with San Francisco's plan, without road class",
                trials.plan_ami(),
                trials.plan_ami(unseen=True),
                "0.30",
            ),
        ],
    )


def behaviour(trials: Trials) -> None:
    city, result = trials.cities["san_francisco"], trials.results["san_francisco"]
    busy, categories = result.activity >= BUSY_PER_100_M, np.array(city.town.places.texts("category"), object)
    pairs = gt.assign(city.town.places.geometry, result.streets.shapes()[busy], result.streets.crs, 50)
    garages = np.where(np.isin(np.arange(len(categories)), pairs.item), "car_repair", categories)

    def changed(values: np.ndarray) -> float:
        venues = gt.Categories(replace(city.town.places, columns={"category": values}), name="venues")
        applied = gt.apply_street_types(result.model, result.streets, [venues, *city.layers[1:]])
        return float(np.mean(applied.types[busy] != result.types[busy]))

    sure_errors, other_errors = np.mean([_errors(trials, name) for name in LABELLED[:3]], axis=0)
    rows = [
        ("AMI between seeds", ami(result.types, trials.fit("san_francisco", random_state=1).types), "0.90"),
        (
            "busy streets that change type when categories are shuffled",
            changed(np.random.default_rng(0).permutation(categories)),
            "0.20",
        ),
        ("the same, when their venues turn to garages", changed(garages), "0.80"),
        (
            "generated city whose types differ in words alone, in districts",
            planted_ami(PlantedCity(districts=True)),
            "0.9",
        ),
        ("the same, at random", planted_ami(PlantedCity()), "0.9"),
        (
            "wrong with a share of 0.9 or more, over wrong otherwise",
            sure_errors / other_errors,
            "at most 0.5",
        ),
    ]
    for label, n_types in ("as many types as classes", 0), ("ten types", 10):
        f1 = [from_examples(trials, name, n_types) for name in LABELLED[:3]]
        rows.append(
            (
                f"mean F1 from 40 examples a class, {label} ({', '.join(f'{x:.2f}' for x in f1)})",
                np.mean(f1),
                "0.75",
            )
        )
    print_rows(("", "measured", "target"), rows)


def _errors(trials: Trials, name: str) -> tuple[float, float]:
    labels, result = trials.cities[name].labels["official"], trials.results[name]
    truth = np.where(labels.classes == "centre", "commercial", labels.classes)
    said = uses_of(result)[labels.rows]
    wrong = np.where(np.isin(said, profiles.BUSINESS), "commercial", said) != truth
    sure = result.shares.max(axis=1)[labels.rows] >= 0.9
    return wrong[sure].mean(), wrong[~sure].mean()


def from_examples(trials: Trials, name: str, n_types: int) -> float:
    """On the labelled streets that were not examples."""
    labels, scored = trials.cities[name].labels["official"], []
    classes = [
        c for c in sorted(set(labels.classes)) if np.sum(labels.classes == c) >= 2 * EXAMPLES_PER_CLASS
    ]
    for rng in map(np.random.default_rng, range(3)):
        guides = [
            gt.Guide(
                c, streets=rng.choice(labels.rows[labels.classes == c], EXAMPLES_PER_CLASS, replace=False)
            )
            for c in classes
        ]
        result = trials.fit(name, guides=guides, n_types=n_types or len(classes))
        rest = np.isin(labels.classes, classes) & ~np.isin(labels.rows, [guide.streets for guide in guides])
        scored.append(
            mean_f1(
                labels.classes[rest], np.array(["", *result.names], object)[result.types[labels.rows[rest]]]
            )
        )
    return float(np.mean(scored))


def planted_ami(city: PlantedCity) -> float:
    built = [replace(city, seed=seed).build() for seed in range(3)]
    return float(
        np.mean([ami(truth, gt.discover(streets, layers).types) for streets, layers, truth in built])
    )


def redrawn(trials: Trials) -> None:
    names = ("san_francisco", "oakland", "cambridge_ma", "amsterdam", "helsinki", "monaco")

    def kept(name: str, redraw: Any) -> float:
        city = trials.cities[name]
        return kept_types(trials.results[name], gt.discover(redraw(city.town.streets), city.layers))

    print_rows(
        ("Types kept", *names),
        [(label, *(kept(name, redraw) for name in names)) for label, redraw in REDRAWINGS.items()],
    )


def baselines(trials: Trials) -> None:
    def clustered(features: np.ndarray, result: gt.Result) -> np.ndarray:
        return KMeans(10, n_init=10, random_state=0).fit_predict(features)[result.graph.main_road]

    def on_cues(result: gt.Result) -> np.ndarray:
        cues = cues_of(result.data, city_scales(result.data))
        return clustered(np.column_stack([cues[cue] for cue in BEST_FOR_K_MEANS]).astype(float), result)

    methods = {
        "k-means on coordinates": lambda name: clustered(
            trials.results[name].graph.roads.middles, trials.results[name]
        ),
        "WM-LDA on the venues and road class": lambda name: (
            trials.fit(name, method="wmlda", street_fields=["road_class"]).types
        ),
        "k-means on venues, buildings and land": lambda name: on_cues(trials.results[name]),
        "the default model": lambda name: trials.results[name].types,
    }
    separated = {
        label: trials.separations({name: types(name) for name in LABELLED})
        for label, types in methods.items()
    }
    print_rows(
        ("Separation", *LABELLED, "mean"), [(label, *row, np.mean(row)) for label, row in separated.items()]
    )


def ablation(trials: Trials) -> None:
    def choices(city: City) -> list[Any]:
        return [*city.layers, gt.Buildings(replace(city.town.buildings, columns={}))]

    def row(
        label: str, kept: Sequence[int] = (0, 1, 2), classed: bool = True, **constants: Any
    ) -> tuple[Any, ...]:
        with patch.multiple(profiles, __doc__=profiles.__doc__, **constants):
            layers = {name: [choices(trials.cities[name])[index] for index in kept] for name in LABELLED}
            return label, *trials.means(
                {
                    name: trials.fit(name, unseen=True, layers=layers[name], classed=classed)
                    for name in LABELLED
                }
            )

    rows = [
        row("nothing"),  # first, so that the weights are fitted with every part in place
        row("venues", (1, 2)),
        row("buildings", (0, 2)),
        row("the buildings' heights", (0, 3, 2)),
        row("land", (0, 1)),
        row("buildings and land", (0,)),
        row("the road class", classed=False),
        row("venues spreading along the street", ALONG_M=1.0, AHEAD_M=1.0),
        row("the side streets and the district", AROUND_M=1.0, DISTRICT_M=1.0),
        row("the city's own scales", OWN_DENSITY=0.0, OWN_BUILDINGS=0.0, LISTED_RANGE=(1.0, 1.0)),
        row("the skyline", FEW_HEIGHTS=np.inf),
        row("the neighbours' say on a use", NEIGHBOURS_SAY=0.0),
        row("telling the centre from the rest", BALANCE=profiles.BALANCE | {"centre": 0.0}),
        row("small uses first", SMALL_USES_FIRST=0.0),
    ]
    print_rows(("Left out of the tuning, and without", "separation", "naming"), rows)


def main() -> None:
    parts = {part.__name__: part for part in (scores, behaviour, redrawn, baselines, ablation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    trials = Trials(arguments.data)
    for name in arguments.only:
        parts[name](trials)


if __name__ == "__main__":
    main()
