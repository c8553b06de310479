"""How well the default model names streets, how it takes corrections, and how stable it is.

python -m benchmarks.street_types DATA [--only scores corrections stability words examples redrawn baselines]
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.cluster import KMeans

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.cities import LABELLED, OTHERS, City, mean_f1, naming, separation, uses_of
from benchmarks.inputs.redrawn import REDRAWINGS, in_pieces, kept_types
from benchmarks.inputs.san_francisco import SanFrancisco
from benchmarks.tuning.tune_uses import labelled_roads, trained
from geotopo_core.defaults.frontage import COVERS
from geotopo_core.defaults.use_model import FAMILIES
from geotopo_core.street_types.corrections import corrections_in, with_corrections
from geotopo_core.street_types.discover import apply_types, fit_types
from geotopo_core.street_types.method import Options
from geotopo_core.street_types.use_model.classifier import UseWeights
from geotopo_core.street_types.use_model.features import use_features

CENTRES = {"oakland": (-122.271, 37.805), "san_francisco": (-122.405, 37.788), "vienna": (16.355, 48.203)}
# Of the sets and weightings of the classifier's features, k-means does best on these, unweighted.
BEST_FOR_K_MEANS = [
    *FAMILIES,
    *("trade around", "built", "size", "height", "skyline"),
    *(f"{cover} land" for cover in COVERS if cover not in ("hospital", "civic", "housing", "verge")),
]
SILENT = gt.Progress(warn=len)


@dataclass(frozen=True)
class Trials:
    data: Path

    @cached_property
    def cities(self) -> dict[str, City]:
        return {name: City(self.data, name) for name in LABELLED + OTHERS}

    @cached_property
    def shipped(self) -> dict[str, gt.Result]:
        return {name: self.fit(name) for name in LABELLED}

    @cached_property
    def left_out(self) -> dict[str, gt.Result]:
        """Each city, typed with weights that were trained on the others."""
        samples, results = {name: list(labelled_roads(city)) for name, city in self.cities.items()}, {}
        for name in LABELLED:
            weights = trained([sample for other in samples if other != name for sample in samples[other]])
            with patch.object(UseWeights, "shipped", return_value=weights):
                results[name] = self.fit(name)
        return results

    def fit(self, name: str, **options: Any) -> gt.Result:
        data = self.cities[name].street_data
        return gt.Result.from_fit(data, fit_types(data, Options(**options), SILENT))

    def naming(self, name: str, uses: np.ndarray, skipped: Any = ()) -> float:
        labels = self.cities[name].labels["official"]
        kept = ~np.isin(labels.rows, skipped)
        return naming(labels.classes[kept], uses[labels.rows[kept]])

    def separation(self, name: str, types: np.ndarray) -> float:
        labels = self.cities[name].labels["official"]
        return separation(labels.classes, types[labels.rows])

    def answers(self, name: str) -> np.ndarray:
        """The use that a planner who believes the labels would give each street; "" where there is none."""
        labels, result = self.cities[name].labels["official"], self.left_out[name]
        answers, classes = np.full(len(result.types), "", object), set(labels.classes)
        named = {use for label in classes for use in uses_of(label, classes)}
        for row, label in zip(labels.rows, labels.classes, strict=True):
            own = result.street_uses[row]
            fitting = (
                (own if own not in named else "residential",)
                if label == "outside"
                else uses_of(label, classes)
            )
            answers[row] = own if own in fitting else fitting[0]
        return answers

    def corrected(self, name: str, rows: np.ndarray) -> gt.Result:
        result = self.left_out[name]
        layer = replace(result.streets.take(rows), columns={"gt_use": self.answers(name)[rows]})
        fit = apply_types(
            with_corrections(result.model, corrections_in(layer)), result.data, None, False, SILENT
        )
        return gt.Result.from_fit(result.data, fit)


def print_rows(titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    cells = ([f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows)
    print_table([dict(zip(titles, row, strict=False)) for row in cells])


def print_cities(rows: dict[str, Sequence[float]], names: Sequence[str] = LABELLED) -> None:
    print_rows(("", *names, "mean"), [(label, *row, float(np.mean(row))) for label, row in rows.items()])


def scores(trials: Trials) -> None:
    """Target: naming of 0.63 in cities that took no part in the training."""
    rows = {}
    for label, results in ("as shipped", trials.shipped), ("city left out", trials.left_out):
        rows[f"naming, {label}"] = [trials.naming(name, results[name].street_uses) for name in LABELLED]
        rows[f"separation, {label}"] = [trials.separation(name, results[name].types) for name in LABELLED]
    print_cities(rows)


def corrections(trials: Trials) -> None:
    """Targets: 30 corrections all hold, change at most 5% and lower no score; 100 answers add 0.04."""
    figures = []
    for name, before in trials.left_out.items():
        answers, rng, city = trials.answers(name), np.random.default_rng(0), trials.cities[name]
        wrong = rng.choice(
            np.flatnonzero((answers != "") & (answers != before.street_uses) & (before.types > 0)), 30, False
        )
        after = trials.corrected(name, wrong)
        places = city.town.places
        venues = gt.Categories(places.take(rng.random(len(places)) < 0.9), name="venues")
        numbered = replace(before.streets, columns={**before.streets.columns, "row": np.arange(len(answers))})
        redrawn = gt.apply_street_types(
            after.model, in_pieces(numbered, 40), [venues, *city.layers[1:]], progress=SILENT
        )
        origin = redrawn.streets.numbers("row")

        # Only labelled streets can be answered, so the suggestions are made among those.
        labelled = np.flatnonzero(answers != "")
        offered = before.with_fields({"row": np.arange(len(answers))}).layer().take(labelled)
        asked = gt.streets_to_check(offered, 100, progress=SILENT).numbers("row").astype(int)
        taught = trials.corrected(name, asked).street_uses
        figures.append(
            {
                "30 corrections: held": np.mean(after.street_uses[wrong] == answers[wrong]),
                "held on redrawn streets with fewer venues": np.mean(
                    [np.all(redrawn.street_uses[origin == row] == answers[row]) for row in wrong]
                ),
                "other streets that change type": np.delete(after.types != before.types, wrong).mean(),
                "gain in their naming": trials.naming(name, after.street_uses, wrong)
                - trials.naming(name, before.street_uses, wrong),
                "100 suggested answers: gain in naming": trials.naming(name, taught)
                - trials.naming(name, before.street_uses),
                "gain on the other streets": trials.naming(name, taught, asked)
                - trials.naming(name, before.street_uses, asked),
            }
        )
    print_cities({label: [float(row[label]) for row in figures] for label in figures[0]})


def stability(trials: Trials) -> None:
    """Targets: a cut changes at most 5% of uses, n_types none; at most 15 sure mistakes on thin data."""
    rows = []
    for name, centre in CENTRES.items():
        town, whole = trials.cities[name].town, trials.shipped[name].street_uses

        def metres(layer: gt.Layer, centre: Any = centre) -> np.ndarray:
            return np.abs((layer.centres() - centre) * 111_000 * [np.cos(np.radians(centre[1])), 1]).max(
                axis=1
            )

        streets, places, buildings = (
            layer.take(metres(layer) < 1000) for layer in (town.streets, town.places, town.buildings)
        )
        cut = gt.discover(
            streets, [gt.Categories(places), gt.Buildings(buildings), gt.Land(town.land)], progress=SILENT
        )
        changed = cut.street_uses[metres(streets) < 800] != whole[metres(town.streets) < 800]
        rows.append(
            (f"uses that change over 200 m inside a 2 km square cut out of {name}", float(changed.mean()))
        )
    city, whole = trials.cities["oakland"], trials.shipped["oakland"].street_uses
    rows += [
        (
            f"uses that change in oakland with {n} types",
            int(np.sum(trials.fit("oakland", n_types=n).street_uses != whole)),
        )
        for n in (4, 20)
    ]
    fifth = gt.Categories(city.town.places.take(np.random.default_rng(0).random(len(city.town.places)) < 0.2))
    thin = gt.discover(city.town.streets, [fifth, *city.layers[1:]], progress=SILENT)
    sure = (whole == "shopping") & (thin.street_uses == "residential") & (thin.shares.max(axis=1) > 0.8)
    rows.append(
        (
            "shopping streets that are residential at over 0.8 with a fifth of oakland's venues",
            int(sure.sum()),
        )
    )
    print_rows(("", "measured"), rows)


def words(trials: Trials) -> None:
    """What San Francisco's texts add to naming, with all, a fifth and none of its venues."""
    city, rows = trials.cities["san_francisco"], []
    texts = gt.street_words(city.town.streets, gt.Text(city.folder / "texts.csv"))
    for share in 1, 0.2, 0:
        kept = np.random.default_rng(0).random(len(city.town.places)) < share
        layers = [gt.Categories(city.town.places.take(kept))] * kept.any().item() + city.layers[1:]
        both = (
            gt.discover(city.town.streets, layers + more, progress=SILENT).street_uses
            for more in ([], [texts])
        )
        rows.append((f"{share:.0%}", *(trials.naming(city.name, uses) for uses in both)))
    print_rows(("Venues", "without texts", "with texts"), rows)


def examples(trials: Trials) -> None:
    """Mean F1 on the other labelled streets from 40 examples a class, and San Francisco's own typology."""
    rows: dict[str, list[float]] = {"as many types as classes": [], "ten types": []}
    for name in LABELLED[:3]:
        labels, rng = trials.cities[name].labels["official"], np.random.default_rng(0)
        classes = [c for c in sorted(set(labels.classes)) if np.sum(labels.classes == c) >= 80]
        guides = [
            gt.Guide(c, streets=rng.choice(labels.rows[labels.classes == c], 40, False)) for c in classes
        ]
        rest = np.isin(labels.classes, classes) & ~np.isin(labels.rows, [guide.streets for guide in guides])
        for figures, n_types in zip(rows.values(), (len(classes), 10), strict=True):
            names = np.array(
                trials.fit(name, guides=guides, n_types=n_types).layer().texts("gt_name"), object
            )
            figures.append(mean_f1(labels.classes[rest], names[labels.rows[rest]]))
    print_cities(dict(rows), LABELLED[:3])
    plan = np.array(SanFrancisco(trials.data).plan, object)
    guides = [
        gt.Guide(name, streets=np.flatnonzero(plan == name)) for name in sorted(set(filter(None, plan)))
    ]
    result = trials.fit("san_francisco", guides=guides, n_types=len(guides))
    print_rows(
        ("Plan's type", "examples", "precision", "recall"),
        (vars(row).values() for row in result.fit.validation),
    )
    print(
        f'Motorways that are "none of these": {np.mean(result.types[result.movement == "motorway"] == 0):.0%}'
    )


def redrawn(trials: Trials) -> None:
    names = ("oakland", "cambridge_ma", "amsterdam")

    def kept(name: str, redraw: Any) -> float:
        city = trials.cities[name]
        return kept_types(trials.shipped[name], gt.discover(redraw(city.town.streets), city.layers))

    print_cities(
        {f"types kept: {label}": [kept(name, way) for name in names] for label, way in REDRAWINGS.items()},
        names,
    )


def baselines(trials: Trials) -> None:
    def k_means(name: str) -> np.ndarray:
        data = trials.cities[name].street_data
        features = use_features(data)
        table = np.column_stack([features[feature] for feature in BEST_FOR_K_MEANS])
        return KMeans(10, n_init=10, random_state=0).fit_predict(table)[data.graph.main_road]

    def wmlda(name: str) -> np.ndarray:
        city = trials.cities[name]
        return gt.discover(
            city.town.streets, city.layers[0], method="wmlda", street_fields=["road_class"]
        ).types

    methods = {"separation of k-means": k_means, "separation of WM-LDA": wmlda}
    print_cities(
        {
            label: [trials.separation(name, types(name)) for name in LABELLED]
            for label, types in methods.items()
        }
    )


def main() -> None:
    parts = {
        part.__name__: part for part in (scores, corrections, stability, words, examples, redrawn, baselines)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    trials = Trials(arguments.data)
    for name in arguments.only:
        parts[name](trials)


if __name__ == "__main__":
    main()
