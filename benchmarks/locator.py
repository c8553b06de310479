"""Every locator on four collections, in five folds by author, pooled.

    python -m benchmarks.locator DATA [--parts summary accuracy grid hierarchy ablation studies speed]

DATA holds photos/. Each fold's answers are kept in `--store`, so a second run only prints; empty it after
changing a method. On us_parks, the variants, the grids, "ghbdbn" and "flat" run on the first fold alone.
"""

import argparse
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.photo_collections import NAMES, STORE, splits
from benchmarks.intervals import differences
from benchmarks.locator_variants import (
    ABLATIONS,
    DEFAULT,
    HIERARCHY,
    NO_NAMES,
    VISUAL_ABLATIONS,
    Trials,
    Variant,
)
from geotopo_core.defaults import locator as defaults
from geotopo_core.defaults.streets import MAX_RADIUS_M
from geotopo_core.evaluation.location import (
    HeldOutGuesses,
    StudyPoint,
    density_study,
    locate_held_out,
    score_guesses,
    training_studies,
)
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.locator.collection import NOBODY, Collection
from geotopo_core.locator.radius import equal_weights
from geotopo_core.progress import QUIET, Progress

PARTS = ("summary", "accuracy", "grid", "hierarchy", "ablation", "studies", "speed")
ABROAD_M, SMALL_RADIUS_M = 500_000, 5_000
# Each measure's title, its sign as an error, and its unit.
COMPARED = {
    "mean_km": ("Mean km", 1, 1),
    "median_km": ("Median km", 1, 1),
    "within_1_km": ("% within 1 km", -1, 100),
}


class Bench(Trials):
    """Has a method that prints each of `PARTS`."""

    def summary(self) -> None:
        rows = []
        for title, variant_for in (
            ("The default", lambda name: DEFAULT),
            ("With weights from the other collections", self.unseen),
            ("Without place names", lambda name: NO_NAMES),
        ):
            ratios, held = [], []
            for name in self.names:
                ours, rivals = self.answers(name, variant_for(name)), self.rivals(name)
                against = {
                    key: _on(ours, rival).error_m.mean() / rival.error_m.mean()
                    for key, rival in rivals.items()
                }
                tuned = max(ratio for key, ratio in against.items() if key.method == "lmss")
                plain = ours.error_m.mean() / _on(self.answers(name, Variant("lmss")), ours).error_m.mean()
                ratios.append((plain, tuned, max(against.values())))
                held.append(score_guesses(ours)["coverage"])
            own = score_guesses(self.answers("dresden", variant_for("dresden"), hidden=True))
            below = [f"{gain:.0%}" for gain in 1 - np.exp(np.log(ratios).mean(axis=0))]
            rows.append(
                {
                    "": title,
                    **dict(
                        zip(("Below LMSS", "Below tuned LMSS", "Below the best other"), below, strict=True)
                    ),
                    "In radius": ", ".join(f"{share:.0%}" for share in held),
                    "dresden, 30% hidden: median km": figure(own["median_km"]),
                    "Its radius holds": f"{own['coverage']:.0%}",
                }
            )
        print_table(rows)
        print("Targets: 55% below LMSS, 40% below the best other, 0.35 km, and 75 to 85% in radius.\n")
        rows, dresden = [], self.photos("dresden")
        for name in "im2gps_cc", "div400":
            photos = self.photos(name)
            photos = photos.take(great_circle_m(photos.lonlat, dresden.lonlat[0]) > ABROAD_M)
            photos = replace(photos, owners=np.full(len(photos), NOBODY))
            with self.unseen(name).code():
                locators = {
                    "A Dresden locator": fit("geotopo", dresden),
                    "No locator": gt.PhotoLocator.untrained(),
                }
            for title, locator in locators.items():
                found = locate_held_out(locator, photos, np.arange(len(photos)), QUIET)
                small, inside = found.radius_m <= SMALL_RADIUS_M, found.error_m <= found.radius_m
                rows.append(
                    {
                        "Photos from abroad": f"{title}, {name}",
                        "Median km": figure(score_guesses(found)["median_km"]),
                        **promise(found),
                        "Radius ≤ 5 km": f"{small.mean():.1%}",
                        "And outside it": f"{(small & ~inside).mean():.1%}",
                    }
                )
        print_table(rows)
        print("Target: under 10% with a radius of 5 km or less from the Dresden locator.\n")

    def accuracy(self) -> None:
        """The default method, and the best that each other one reaches on each measure."""
        verdicts, trust = [], []
        for name in self.names:
            ours, rivals = self.answers(name, DEFAULT), self.rivals(name)
            shown = {
                "GeoTopo": DEFAULT,
                "weights from the others": self.unseen(name),
                "no place names": NO_NAMES,
            }
            found = {title: [self.answers(name, variant)] for title, variant in shown.items()}
            for variant, answers in rivals.items():
                found.setdefault(defaults.METHOD_LABELS[variant.method], []).append(answers)
            fewest = min((each[0] for each in found.values()), key=lambda answers: len(answers.rows))
            print_table(
                [{name: title, **errors([_on(one, fewest) for one in each])} for title, each in found.items()]
            )
            verdicts.append({"Collection": name, **against_best(ours, rivals)})
            trust.append({"Collection": name, **trust_of(ours)})
            own = self.answers(name, DEFAULT, hidden=True)
            trust[-1]["30% hidden: median km, in radius"] = (
                f"{figure(score_guesses(own)['median_km'])}, {promise(own)['In radius']}"
            )
        print_table(verdicts)
        print_table(trust)

    def grid(self) -> None:
        for name in self.names:
            rivals = self.rivals(name)
            print_table(
                [{name: f"{key.method} {key.name}", **errors([found])} for key, found in rivals.items()]
            )

    def hierarchy(self) -> None:
        """On div400, by the training photos in the cell where a photo was taken."""
        photos, rows = self.photos("div400"), []
        for variant in HIERARCHY:
            answers = self.answers("div400", variant)
            findings = [
                *density_study("", answers, photos, splits(photos)),
                StudyPoint.of("", "", "", np.nan, answers),
            ]
            cells = {
                "all"
                if np.isnan(found.x)
                else f"from {found.x:,.0f}": f"{figure(found.mean_km)} / {figure(found.median_km)}"
                for found in findings
            }
            rows.append(
                {"Mean / median km": f"{defaults.METHOD_LABELS[variant.method]} {variant.name}", **cells}
            )
        print_table(rows)

    def ablation(self) -> None:
        """On the first fold alone, except for the small im2gps_cc."""
        rows = []
        for variant in [DEFAULT, NO_NAMES, *ABLATIONS, *VISUAL_ABLATIONS]:
            rows.append({"Mean / median error (km)": variant.name or "the default"})
            for name in self.names:
                if variant in VISUAL_ABLATIONS and not self.photos(name).has_visual.any():
                    continue
                score = score_guesses(self.answers(name, variant, None if name == "im2gps_cc" else 1))
                rows[-1][name] = f"{figure(score['mean_km'])} / {figure(score['median_km'])}"
        print_table(rows)

    def studies(self) -> None:
        """Content and size, on the first fold of div400."""
        photos, content, size = self.photos("div400"), list[StudyPoint](), list[StudyPoint]()
        split = splits(photos)[0]
        for method in self.methods:
            fitted = fit(method, photos.take(split.train))
            for finding in training_studies(fitted, photos, split, QUIET):
                if finding.study == "size" or method in ("geotopo", "ghbdbn"):
                    (size if finding.study == "size" else content).append(finding)
        print_findings("div400: m", content)
        print_findings("div400: % of the training photos", size)

    def speed(self) -> None:
        """Training on all of us_parks, and answers for a fold of unseen authors, from lists of words."""
        photos = self.photos("us_parks")
        tags = [
            [photos.vocabulary[word] for word in row]
            for row in np.split(photos.tags.indices, photos.tags.indptr[1:-1])
        ]
        split, rows = splits(photos)[0], []
        asked = [tags[row] for row in np.setdiff1d(np.arange(len(photos)), split.train)]
        distinct = list(dict.fromkeys(map(tuple, asked)))
        for method in "geotopo", "lmss":
            fit(method, photos.take(np.arange(0, len(photos), 500))).predict(asked[:10])
            training = seconds(
                partial(gt.PhotoLocator(method).fit, photos.lonlat, tags, authors=photos.authors)
            )
            locator = fit(method, photos.take(split.train))
            rates = [
                len(each) / min(seconds(partial(locator.predict, each)) for _ in range(2))
                for each in (asked, distinct)
            ]
            rows.append(
                {
                    "Method": method,
                    "Training (s)": f"{training:.1f}",
                    "Photos/s": f"{rates[0]:,.0f}",
                    "Without repeated tags": f"{rates[1]:,.0f}",
                }
            )
        print_table(rows)
        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB.")


def fit(method: str, photos: Collection, progress: Progress = QUIET) -> gt.PhotoLocator:
    return gt.PhotoLocator(method).fit_collection(photos, progress)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def _on(answers: HeldOutGuesses, others: HeldOutGuesses) -> HeldOutGuesses:
    return answers.take(np.isin(answers.rows, others.rows))


def errors(tried: list[HeldOutGuesses]) -> dict[str, str]:
    """The best of several settings on each measure."""
    scores = [score_guesses(answers) for answers in tried]
    shares = {
        f"≤ {limit:,} km": f"{max(s[f'within_{limit}_km'] for s in scores):.1%}"
        for limit in defaults.WITHIN_KM
    }
    return {
        "Mean km": figure(min(score["mean_km"] for score in scores)),
        "Median km": figure(min(score["median_km"] for score in scores)),
        **shares,
    }


def promise(answers: HeldOutGuesses) -> dict[str, str]:
    return {"In radius": f"{score_guesses(answers)['coverage']:.1%}"}


def trust_of(answers: HeldOutGuesses) -> dict[str, str]:
    score, weights = score_guesses(answers), equal_weights(answers.authors)
    return {
        **promise(answers),
        "Median radius (km)": figure(score["median_radius_km"]),
        "Surest quarter / all": f"{score['surest_quarter_km'] / score['mean_km']:.3f}",
        "Likeliest place: stated, right": ", ".join(
            f"{np.average(each, weights=weights):.0%}" for each in (answers.probability, answers.hit)
        ),
        "No evidence": f"{score['no_evidence']:.1%}",
        f"Radius ≤ {MAX_RADIUS_M:g} m": f"{(answers.radius_m <= MAX_RADIUS_M).mean():.1%}",
    }


def against_best(ours: HeldOutGuesses, others: dict[Variant, HeldOutGuesses]) -> dict[str, str]:
    """For each measure, the nearest rival on the same photos, and the interval of the difference."""
    cells = {}
    same = {method: score_guesses(_on(ours, other)) for method, other in others.items()}
    theirs = {method: score_guesses(other) for method, other in others.items()}
    for measure, (title, sign, unit) in COMPARED.items():
        best = max(others, key=lambda method: sign * (same[method][measure] - theirs[method][measure]))
        values = same[best][measure], theirs[best][measure], *differences(ours, others[best])[measure]
        own, rival, low, high = (figure(unit * value) for value in values)
        cells[title] = f"{own}; {defaults.METHOD_LABELS[best.method]} {rival} ({low} to {high})"
    return cells


def print_findings(title: str, findings: list[StudyPoint]) -> None:
    rows: dict[str, dict[str, str]] = {}
    for found in sorted(findings, key=lambda found: np.nan_to_num(found.x, nan=np.inf)):
        name = ", ".join(filter(None, [defaults.METHOD_LABELS[found.method], found.content]))
        column = "no m" if np.isnan(found.x) else f"{found.x:,.0f}"
        rows.setdefault(name, {title: name})[column] = f"{figure(found.mean_km)} / {figure(found.median_km)}"
    print_table(list(rows.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--collections", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--methods", nargs="+", choices=defaults.METHODS, default=defaults.METHODS)
    parser.add_argument("--store", type=Path, default=STORE)
    given = parser.parse_args()
    bench = Bench(given.data, given.store, given.collections, given.methods)
    for part in given.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
