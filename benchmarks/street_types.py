"""How good the default model's street types are, beside the baselines, and what each part adds.

python -m benchmarks.street_types DATA [--only targets baselines ablation]
"""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.preprocessing import StandardScaler

import geotopo_core as gt
from benchmarks.planted import PlantedCity
from benchmarks.san_francisco import SanFrancisco
from benchmarks.tables import print_table
from geotopo_core.evaluation.agreement import plan_agreement, seed_agreements
from geotopo_core.evaluation.outcome import CrossValidation, Features
from geotopo_core.spatial.roads import Roads
from geotopo_core.street_types.profiles import em, mixture, profile

Fit = Callable[[Sequence[str], int], np.ndarray]

SEEDS = range(5)
PLAN_TITLES = ("plan, no street fields", "plan, with `road_class`", "between seeds")
CLASS = ("road_class",)
PLANTED = {"in districts": PlantedCity(districts=True), "at random": PlantedCity()}
ABLATIONS: dict[str, list[tuple[Any, str, Any]]] = {
    "nothing": [],
    "densities": [(profile, "_BUSY_FROM", 1e9)],
    "form": [(profile, "_FORM_SCALES", {"run": 0.0})],
    "word themes": [(profile, "_THEME_WEIGHT", 0.0)],
    "neighbours' words": [(profile, "_MOST_BORROWED_ITEMS", 1e-9)],
    "neighbours' pull": [(mixture, "_FULL_PULL", 0.0)],
    "the search": [(em, "_SWAPS", 0)],
}


class Trials(SanFrancisco):
    def gathered(self, fields: Sequence[str], modalities: Sequence[Any] = ()) -> list[gt.StreetWords]:
        return [gt.street_words(self.streets, m, street_fields=fields) for m in modalities or self.modalities]

    @cached_property
    def words_by_fields(self) -> dict[Sequence[str], list[gt.StreetWords]]:
        return {(): self.words, CLASS: self.gathered(CLASS)}

    def fit(self, fields: Sequence[str], seed: int, words: Any = None, **options: Any) -> gt.Result:
        words = words or self.words_by_fields[fields]
        return gt.discover(self.streets, words, street_fields=fields, random_state=seed, **options)

    def scores(self, typings: Iterable[np.ndarray]) -> tuple[float, float]:
        """The mean agreement with the plan, and between the runs."""
        runs = list(typings)
        return np.mean([plan_agreement(types, self.plan).ami for types in runs]), np.mean(
            seed_agreements(runs)
        )

    def resampled(self, fields: Sequence[str], seed: int) -> float:
        """Agreement between fits on two independent 80% samples of the items."""
        rng, layers = np.random.default_rng(seed), [gt.read_layer(m.source) for m in self.modalities]
        types = []
        for half in range(2):
            kept = [layer.take(rng.random(len(layer)) < 0.8) for layer in layers]
            words = self.gathered(
                fields, [replace(m, source=k) for m, k in zip(self.modalities, kept, strict=True)]
            )
            types.append(self.fit(fields, 2 * seed + half, words).types)
        return ami(*types)

    def hidden(self, fields: Sequence[str], full: gt.Result, seed: int) -> tuple[float, float]:
        """With a fifth of the roads' items hidden: how often inferring, and copying, gives the full type."""
        road = self.graph.road
        hidden = (np.random.default_rng(seed).random(road.max() + 1) < 0.2)[road]
        shown = sparse.diags((~hidden).astype(np.float32))
        words = [replace(w, evidence=shown @ w.evidence) for w in self.words_by_fields[fields]]
        inferred = gt.apply_street_types(full.model, self.streets, words).types
        nearest = cKDTree(self.places[~hidden]).query(self.places[hidden])[1]
        truth = full.types[hidden]
        return np.mean(inferred[hidden] == truth), np.mean(full.types[~hidden][nearest] == truth)

    @cached_property
    def places(self) -> np.ndarray:
        return self.graph.along(np.arange(len(self.streets)), self.graph.lengths / 2)

    @cached_property
    def validations(self) -> list[CrossValidation]:
        return [self.validation(random_state=seed) for seed in SEEDS]

    def assault_rmse(self, seed: int, *blocks: np.ndarray) -> float:
        features = Features([block[self.subset] for block in (self.demographics, *blocks)])
        return self.validations[seed].score(features)["spatial"].rmse

    def clustered(self, fields: Sequence[str]) -> np.ndarray:
        """Densities, street form and ten word components, standardised: the k-means baseline's input."""
        roads, graph = Roads(self.graph), self.graph
        columns = [
            np.log(graph.lengths + 1),
            graph.straightness,
            graph.junctions @ graph.junctions.getnnz(axis=0),
        ]
        for words in self.words:
            items = roads.members @ np.asarray(words.counts.sum(axis=1)).ravel()
            columns += [
                np.log1p(100 * roads.density(items, m, turning=True))[graph.road] for m in (1, 100, 300)
            ]
        counts = TfidfTransformer(sublinear_tf=True).fit_transform(
            sparse.hstack([w.counts for w in self.words])
        )
        themes = TruncatedSVD(10, random_state=0).fit_transform(counts)
        classes = [
            2.0 * (np.array(self.streets.texts(f))[:, None] == np.unique(self.streets.texts(f)))
            for f in fields
        ]
        return np.hstack([StandardScaler().fit_transform(np.column_stack(columns)), themes, *classes])


def planted_ami(city: PlantedCity, seeds: Iterable[int]) -> float:
    scores = []
    for seed in seeds:
        streets, modalities, truth = replace(city, seed=seed).build()
        scores.append(ami(truth, gt.discover(streets, modalities, random_state=seed).types))
    return float(np.mean(scores))


def with_and_without(trials: Trials, fit: Fit) -> list[tuple[float, float]]:
    """The scores of three seeds, without street fields and with the road class."""
    return [trials.scores(fit(fields, seed) for seed in SEEDS[:3]) for fields in trials.words_by_fields]


def print_rows(titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    cells = ([f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows)
    print_table([dict(zip(titles, row, strict=False)) for row in cells])


def targets(trials: Trials) -> None:
    fits = {fields: [trials.fit(fields, seed) for seed in SEEDS] for fields in trials.words_by_fields}

    def line(
        label: str, target: str, measure: Callable[[Sequence[str], int], Any], style: str = ".3f"
    ) -> None:
        means = (np.mean([measure(fields, seed) for seed in SEEDS]) for fields in fits)
        rows.append((label, *(format(mean, style) for mean in means), target))

    def assault_gain(n_types: int, method: str) -> Callable[[Sequence[str], int], float]:
        def gain(fields: Sequence[str], seed: int) -> float:
            shares = trials.fit(fields, seed, n_types=n_types, method=method).shares
            return 1 - trials.assault_rmse(seed, shares) / alone[seed]

        return gain

    plan, seeds = zip(*(trials.scores(fit.types for fit in runs) for runs in fits.values()), strict=True)
    rows = [("AMI with the plan", *plan, "0.22 and 0.30"), ("AMI between seeds", *seeds, "0.85")]
    line("AMI between two 80% samples", "0.7", trials.resampled)
    line("streets typed", "all that connect to data", lambda f, s: np.mean(fits[f][s].types > 0), ".1%")
    line(
        "hidden streets: type inferred",
        "above copying",
        lambda f, s: trials.hidden(f, fits[f][s], s)[0],
        ".1%",
    )
    line("hidden streets: nearest copied", "", lambda f, s: trials.hidden(f, fits[f][s], s)[1], ".1%")
    alone = [trials.assault_rmse(seed) for seed in SEEDS]
    line("assault RMSE lower by, 10 types", "15%", assault_gain(10, "geotopo"), ".1%")
    line("the same, 50 types", "15%", assault_gain(50, "geotopo"), ".1%")
    line("the same, 50 types of WM-LDA", "", assault_gain(50, "wmlda"), ".1%")
    print_rows(("", "no street fields", "with `road_class`", "target"), rows)
    print(f"Assault RMSE from demographics alone: {np.mean(alone):.2f}")
    for label, city in PLANTED.items():
        print(f"Generated city, types {label}: AMI {planted_ami(city, SEEDS):.3f} (target 0.9)")
    print()


def speed(trials: Trials) -> None:
    seconds: dict[str, float] = {}
    for method in ("geotopo", "wmlda") * 3:
        start = time.perf_counter()
        gt.discover(trials.file("streets.gpkg"), trials.modalities, street_fields=CLASS, method=method)
        seconds[method] = min(time.perf_counter() - start, seconds.get(method, np.inf))
    ratio = seconds["geotopo"] / seconds["wmlda"]
    print(f"\nFiles to types: {seconds['geotopo']:.2f} s, {ratio:.2f}x WM-LDA's time (target: at most 2x)")


def baselines(trials: Trials) -> None:
    methods: dict[str, Fit] = {
        "WM-LDA": lambda f, s: trials.fit(f, s, method="wmlda").types,
        "combined LDA": lambda f, s: trials.fit(f, s, method="clda").types,
        "k-means on coordinates": lambda f, s: (
            KMeans(10, n_init=3, random_state=s).fit_predict(trials.places) + 1
        ),
        "k-means on densities, form and words": lambda f, s: (
            KMeans(10, n_init=3, random_state=s).fit_predict(trials.clustered(f)) + 1
        ),
    }
    rows = []
    for label, fit in methods.items():
        without, given = with_and_without(trials, fit)
        rows.append((label, without[0], given[0], without[1]))
    classes = np.unique(trials.streets.texts(*CLASS), return_inverse=True)[1] + 1
    rows.append(("`road_class` alone", "", plan_agreement(classes, trials.plan).ami))
    print_rows(("AMI", *PLAN_TITLES), rows)


def ablation(trials: Trials) -> None:
    def scores(words: Any = None) -> tuple[float, float, float]:
        without, given = with_and_without(trials, lambda fields, seed: trials.fit(fields, seed, words).types)
        return without[0], given[0], (without[1] + given[1]) / 2

    sparse_city, rows = PlantedCity(districts=True, items_per_street=1.5), []
    for label, changes in ABLATIONS.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            rows.append((label, *scores(), planted_ami(sparse_city, SEEDS[:3])))
    raw = [replace(words, evidence=words.counts.astype(np.float32)) for words in trials.words]
    rows.append(("damping, sharing and the 50 m fallback", *scores(raw)))
    print_rows(("Without", *PLAN_TITLES, "sparse generated city"), rows)


def main() -> None:
    parts = {part.__name__: part for part in (targets, baselines, ablation, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    trials = Trials(arguments.data)
    for name in arguments.only:
        parts[name](trials)


if __name__ == "__main__":
    main()
