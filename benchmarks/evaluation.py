"""The street paper's three evaluations on San Francisco, as the tables of benchmarks/results/evaluation.md.

python -m benchmarks.evaluation DATA [--seeds 5] [--sweeps 200] [--only models plan crime] [--out FOLDER]
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.san_francisco import SanFrancisco
from geotopo_core.defaults.evaluation import COMPARED_METHODS, METHOD_LABELS, TYPE_COUNTS
from geotopo_core.defaults.streets import METHODS, PAPER_MIN_WORDS
from geotopo_core.evaluation.scoring import MEASURES

PAPER_MEASURES = [("coherence", "texts"), ("coherence", "venues"), ("association", "texts – venues")]
FURTHER_MEASURES = {
    "NPMI, texts": ("npmi", "texts"),
    "NPMI, venues": ("npmi", "venues"),
    "Likelihood, texts": ("likelihood", "texts"),
    "Likelihood, venues": ("likelihood", "venues"),
    "Between seeds": ("seed_agreement", ""),
    "With a vector, texts": ("coverage", "texts"),
    "With a vector, venues": ("coverage", "venues"),
}
PLAN_SEEDS = 3
PLAN_SETTINGS = {"3 types": (3, []), "10 types": (10, []), "10 types, with road class": (10, ["road_class"])}
CRIME_TYPE_COUNTS = (5, 10, 20, 50)
# RMSE and Spearman for assault, then for burglary, from the paper's tables 3 and 4.
PAPER_SCORES = {
    "nearest streets": (16.280, 0.348, 9.931, 0.255),
    "covariates": (15.941, 0.234, 9.238, 0.110),
    "Combined LDA, 5 types": (16.207, 0.142, 9.245, 0.117),
    "Combined LDA, 10 types": (16.182, 0.162, 9.273, 0.131),
    "Combined LDA, 20 types": (16.228, 0.155, 9.249, 0.144),
    "Combined LDA, 50 types": (15.960, 0.206, 9.149, 0.184),
    "3D-LDA, 5 types": (16.251, 0.122, 9.215, 0.123),
    "3D-LDA, 10 types": (16.070, 0.156, 9.258, 0.111),
    "3D-LDA, 20 types": (16.165, 0.156, 9.321, 0.075),
    "3D-LDA, 50 types": (15.877, 0.205, 9.177, 0.137),
    "WM-LDA, 5 types": (16.007, 0.210, 9.261, 0.131),
    "WM-LDA, 10 types": (16.055, 0.201, 9.224, 0.148),
    "WM-LDA, 20 types": (15.754, 0.262, 9.150, 0.192),
    "WM-LDA, 50 types": (15.628, 0.256, 9.115, 0.179),
    "nearest streets + covariates + WM-LDA, 5 types": (15.054, 0.365, 9.030, 0.220),
    "nearest streets + covariates + WM-LDA, 10 types": (15.253, 0.334, 8.918, 0.274),
    "nearest streets + covariates + WM-LDA, 20 types": (14.899, 0.379, 8.899, 0.265),
    "nearest streets + covariates + WM-LDA, 50 types": (14.797, 0.369, 8.934, 0.255),
}


def models(city: SanFrancisco, arguments: argparse.Namespace) -> None:
    comparison = gt.compare_models(
        city.streets,
        city.words,
        n_seeds=arguments.seeds,
        n_iter=arguments.sweeps,
        word_vectors=city.word_vectors,
        min_words=PAPER_MIN_WORDS,
    )
    print(f"{city.subset.sum():,} streets, {arguments.seeds} seeds, {arguments.sweeps} sweeps.\n")
    for measure, modality in PAPER_MEASURES:
        rows = []
        for method in COMPARED_METHODS:
            scores = {f"{n} types": comparison.score(measure, method, n, modality) for n in TYPE_COUNTS}
            cells = {name: f"{score.mean:.3f} ± {score.spread:.3f}" for name, score in scores.items()}
            rows.append({f"{MEASURES[measure]}, {modality}": METHOD_LABELS[method], **cells})
        print_table(rows)
    rows = []
    for method in COMPARED_METHODS:
        scores = {
            name: comparison.score(key[0], method, 10, key[1]) for name, key in FURTHER_MEASURES.items()
        }
        rows.append(
            {"10 types": METHOD_LABELS[method], **{name: f"{s.mean:.2f}" for name, s in scores.items()}}
        )
    print_table(rows)
    if arguments.out:
        comparison.report(arguments.out / "models.html")
        comparison.to_file(arguments.out / "models.csv")


def plan(city: SanFrancisco, arguments: argparse.Namespace) -> None:
    rows = {method: {"Agreement with the plan": METHOD_LABELS[method]} for method in METHODS}
    for title, (n_types, fields) in PLAN_SETTINGS.items():
        words = [
            gt.street_words(city.streets, modality, street_fields=fields) for modality in city.modalities
        ]
        # The road class would be a fourth modality, which 3D-LDA cannot take.
        for method in (method for method in METHODS if not (fields and method == "3dlda")):
            values = []
            for seed in range(PLAN_SEEDS):
                options = {
                    "method": method,
                    "n_types": n_types,
                    "random_state": seed,
                    "n_iter": arguments.sweeps,
                }
                result = gt.discover(city.streets, words, street_fields=fields, n_jobs=1, **options)
                found = gt.compare_with_plan(
                    result, "street_type", city.file("plan_types.csv"), street_id="segment_id"
                )
                values.append(found.ami)
            rows[method][title] = f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}"
            if arguments.out:
                found.report(arguments.out / f"plan, {method}, {title}.html")
    print(f"{found.n_compared:,} streets, {PLAN_SEEDS} seeds, {arguments.sweeps} sweeps.\n")
    print_table(list(rows.values()))


def crime(city: SanFrancisco, arguments: argparse.Namespace) -> None:
    rows: dict[str, dict[str, object]] = {}
    for index, category in enumerate(["assault", "burglary"]):
        common = {
            "profile": False,
            "n_types": CRIME_TYPE_COUNTS,
            "min_words": PAPER_MIN_WORDS,
            "n_iter": arguments.sweeps,
        }
        counts = {**city.streets.columns, category: city.paper_counts(category)}
        inputs = (replace(city.streets, columns=counts), category, city.words)
        baselines = gt.predict_outcome(*inputs, methods=["clda", "3dlda"], combine=False, **common)
        prediction = gt.predict_outcome(
            *inputs,
            methods=["wmlda", "geotopo"],
            areas=city.tracts,
            area_fields=city.demographic_fields,
            **common,
        )
        spread = ", ".join(f"{name} {value:.3g}" for name, value in prediction.distribution.items())
        print(f"{category} on {prediction.used.sum():,} streets: {spread}.\n")
        first = {name: prediction.scores[name] for name in ("mean", "nearest streets", "covariates")}
        for features, scores in {**first, **baselines.scores, **prediction.scores}.items():
            if features.startswith("covariates +"):
                continue
            pairs = {
                "paper": PAPER_SCORES.get(features, ())[2 * index : 2 * index + 2],
                **{scheme: (score.rmse, score.spearman) for scheme, score in scores.items()},
            }
            row = rows.setdefault(
                features, {"RMSE / Spearman": features.replace("covariates", "demographics")}
            )
            row |= {
                f"{category.title()}, {name}": _pair(*pair) if pair else "" for name, pair in pairs.items()
            }
        if arguments.out:
            prediction.report(arguments.out / f"{category}.html")
            prediction.to_file(arguments.out / f"{category}.gpkg")
    print_table(list(rows.values()))


def _pair(rmse: float, spearman: float) -> str:
    return f"{rmse:.2f}" if np.isnan(spearman) else f"{rmse:.2f} / {spearman:.2f}"


def main() -> None:
    parts = {"models": models, "plan": plan, "crime": crime}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds san_francisco/ and word_vectors/")
    parser.add_argument("--seeds", type=int, default=5, help="of the model comparison; the paper has 10")
    parser.add_argument("--sweeps", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--out", type=Path, help="a folder for the reports")
    arguments = parser.parse_args()
    city = SanFrancisco(arguments.data)
    for name in arguments.only:
        print(f"## {name}\n")
        start = time.process_time()
        parts[name](city, arguments)
        print(f"{time.process_time() - start:.0f} CPU-seconds.\n")


if __name__ == "__main__":
    main()
