"""Every locator on four collections, in five folds by author, pooled.

    python -m benchmarks.locator DATA [--parts summary accuracy grid hierarchy ablation studies speed]

DATA holds photos/. Each fold's answers are kept in `--store`, so a second run only prints; empty it after
changing a method. On us_parks, the variants, the grids, "ghbdbn" and "flat" run on the first fold alone.
"""

import argparse
import resource
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import geotopo_core as gt
from benchmarks.harness.tables import print_table
from benchmarks.inputs.photo_collections import NAMES, STORE, collection, remembered, splits
from benchmarks.intervals import differences
from benchmarks.tuning.locator_weights import Episode, episodes, fit_weights
from geotopo_core.defaults import locator as defaults
from geotopo_core.defaults.streets import MAX_RADIUS_M
from geotopo_core.evaluation.location import (
    Answers,
    Finding,
    Split,
    answers_of,
    density_study,
    measures,
    training_studies,
)
from geotopo_core.geodesy.sphere import great_circle_m
from geotopo_core.locator.baselines import Baseline
from geotopo_core.locator.collection import NOBODY, Collection
from geotopo_core.locator.estimator import method_class
from geotopo_core.locator.gazetteer.lookup import NameIndex
from geotopo_core.locator.method import HeldOut, Method
from geotopo_core.locator.places import method as default
from geotopo_core.locator.places import tag_parts
from geotopo_core.locator.places.mixing import mixers
from geotopo_core.locator.radius import equal_weights
from geotopo_core.progress import QUIET, Progress

PARTS = ("summary", "accuracy", "grid", "hierarchy", "ablation", "studies", "speed")
# Each baseline's settings, of which the best for each measure and collection counts.
VISUAL_GRID = {"n_alike": (1, 10, 120), "bandwidth": (0.0003, 0.01, 0.2)}
GRIDS: dict[str, dict[str, tuple]] = {
    "lmss": {"cells_per_root": (1, 4, 16), "smoothing": (10, 100, 1_000)},
    "im2gps": VISUAL_GRID,
    "gvr": VISUAL_GRID,
    "mapping": {"bandwidth": (0.003, 0.02, 0.1), "n_neighbours": (1, 4)},
}
HIDDEN_SHARE, ABROAD_M, SMALL_RADIUS_M = 0.3, 500_000, 5_000
# Each measure's title, its sign as an error, and its unit.
COMPARED = {
    "mean_km": ("Mean km", 1, 1),
    "median_km": ("Median km", 1, 1),
    "within_1_km": ("% within 1 km", -1, 100),
}


@dataclass(frozen=True)
class Variant:
    """A method with one thing changed: its `code`, the `photos`, or only the photos that it is `taught`."""

    method: str
    name: str = ""
    code: Callable[[], AbstractContextManager] = nullcontext
    photos: Callable[[Collection], Collection] = lambda photos: photos
    taught: Callable[[Collection], Collection] = lambda photos: photos
    options: tuple[tuple[str, Any], ...] = ()


def without_names() -> AbstractContextManager:
    words = NameIndex.words
    return patch.object(NameIndex, "words", lambda self, vocabulary: words(self, [""] * len(vocabulary)))


def untrained() -> AbstractContextManager:
    train = default.train_scorer
    return patch.object(default, "train_scorer", lambda batches, *rest: train([], *rest))


def likeliest_only() -> AbstractContextManager:
    """Follow one path to its end, with no probability left in the larger places."""

    def greedy(scorer: Any, choices: Any) -> np.ndarray:
        shares = probabilities(scorer, choices)
        if not len(shares):
            return shares
        return shares == np.repeat(np.maximum.reduceat(shares, choices.starts[:-1]), np.diff(choices.starts))

    probabilities = default.Scorer.probabilities
    return patch.object(default.Scorer, "probabilities", greedy)


DEFAULT = Variant("geotopo")
NO_NAMES = Variant("geotopo", "without place names", without_names)
# With and without fine-tuning, each beside its like without a hierarchy.
HIERARCHY = [
    Variant("ghbdbn"),
    Variant("ghbdbn", "with one level of regions", options=(("levels", 2),)),
    Variant("ghbdbn", "without fine-tuning", options=(("n_rounds", 0),)),
    Variant("flat"),
]
ABLATIONS = [
    Variant("geotopo", "without learned weights", untrained),
    Variant(
        "geotopo", "without authors", taught=lambda photos: replace(photos, authors=np.arange(len(photos)))
    ),
    Variant(
        "geotopo",
        "without parts of tags",
        partial(patch.object, tag_parts, "parts_of", lambda tag, known: []),
    ),
    Variant("geotopo", "without back-off", likeliest_only),
]
VISUAL_ABLATIONS = [
    Variant("geotopo", "tags alone", photos=Collection.without_visual),
    Variant("geotopo", "pixels alone", photos=Collection.without_tags),
]


@dataclass(frozen=True)
class Bench:
    data: Path
    store: Path
    names: list[str]
    methods: list[str]

    def photos(self, name: str) -> Collection:
        return collection(self.data, name, self.store)

    def answers(
        self, name: str, variant: Variant, n_folds: int | None = None, hidden: bool = False
    ) -> Answers:
        """By author or, if `hidden`, for photos that are hidden at random."""

        def answer(train: np.ndarray, test: np.ndarray) -> dict[str, np.ndarray]:
            photos = variant.photos(self.photos(name))
            locator = gt.PhotoLocator.with_options(variant.method, 0, dict(variant.options))
            with variant.code(), _uncalibrated() if variant.options else nullcontext():
                locator.fit_collection(variant.taught(photos.take(train)))
                return answers_of(locator, photos, test, QUIET)._asdict()

        if name == "us_parks" and (variant.name or variant.method in defaults.BELIEF_NETWORK_METHODS):
            n_folds = 1
        mask = np.random.default_rng(0).random(len(self.photos(name))) < HIDDEN_SHARE
        folds = [Split(np.flatnonzero(~mask), np.flatnonzero(mask))] if hidden else splits(self.photos(name))
        stem = "-".join([name, variant.method, *variant.name.split(), *["hidden"] * hidden])
        return Answers.pooled([
            Answers(**remembered(self.store / f"{stem}-{fold}.npz", partial(answer, *split)))
            for fold, split in enumerate(folds[:n_folds])
        ])  # fmt: skip

    def able(self, name: str) -> list[str]:
        return [
            m for m in self.methods if "tags" in method_class(m).uses or self.photos(name).has_visual.any()
        ]

    def rivals(self, name: str) -> dict[Variant, Answers]:
        """Every other method, and each baseline at every point of its grid."""
        variants = []
        for method in self.able(name):
            grid = GRIDS.get(method, {})
            for values in product(*grid.values()) if method != "geotopo" else ():
                options = tuple(zip(grid, values, strict=True))
                variants.append(
                    Variant(method, ", ".join(f"{key}={value}" for key, value in options), options=options)
                )
        return {variant: self.answers(name, variant) for variant in variants}

    def unseen(self, name: str) -> Variant:
        """The default, with built-in weights that were fitted on the other three collections."""

        def code() -> AbstractContextManager:
            path = self.store / f"weights-without-{name}.json"
            if not path.exists():
                fit_weights(self._episodes, name, path)
            return patch.object(default, "mixers", partial(mixers, path))

        return Variant("geotopo", "with weights from the others", code)

    @cached_property
    def _episodes(self) -> list[Episode]:
        return list(episodes(self.data, self.store))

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
                held.append(measures(ours)["coverage"])
            own = measures(self.answers("dresden", variant_for("dresden"), hidden=True))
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
                found = answers_of(locator, photos, np.arange(len(photos)), QUIET)
                small, inside = found.radius_m <= SMALL_RADIUS_M, found.error_m <= found.radius_m
                rows.append(
                    {
                        "Photos from abroad": f"{title}, {name}",
                        "Median km": figure(measures(found)["median_km"]),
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
                f"{figure(measures(own)['median_km'])}, {promise(own)['In radius']}"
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
                Finding.of("", "", "", np.nan, answers),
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
                score = measures(self.answers(name, variant, None if name == "im2gps_cc" else 1))
                rows[-1][name] = f"{figure(score['mean_km'])} / {figure(score['median_km'])}"
        print_table(rows)

    def studies(self) -> None:
        """Content and size, on the first fold of div400."""
        photos, content, size = self.photos("div400"), list[Finding](), list[Finding]()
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


def _uncalibrated() -> AbstractContextManager:
    """A grid needs no radii, which cost most of the training."""

    def fit_alone(method: Method, photos: Collection, progress: Progress) -> list[HeldOut]:
        method.fit(photos, progress)
        few = photos.take(np.arange(50))
        return [HeldOut.of(few, method.predict(few, progress), 0)]

    return patch.object(Baseline, "fit_and_cross_validate", fit_alone)


def _on(answers: Answers, others: Answers) -> Answers:
    return answers.take(np.isin(answers.rows, others.rows))


def errors(tried: list[Answers]) -> dict[str, str]:
    """The best of several settings on each measure."""
    scores = [measures(answers) for answers in tried]
    shares = {
        f"≤ {limit:,} km": f"{max(s[f'within_{limit}_km'] for s in scores):.1%}"
        for limit in defaults.WITHIN_KM
    }
    return {
        "Mean km": figure(min(score["mean_km"] for score in scores)),
        "Median km": figure(min(score["median_km"] for score in scores)),
        **shares,
    }


def promise(answers: Answers) -> dict[str, str]:
    return {"In radius": f"{measures(answers)['coverage']:.1%}"}


def trust_of(answers: Answers) -> dict[str, str]:
    score, weights = measures(answers), equal_weights(answers.authors)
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


def against_best(ours: Answers, others: dict[Variant, Answers]) -> dict[str, str]:
    """For each measure, the nearest rival on the same photos, and the interval of the difference."""
    cells = {}
    same = {method: measures(_on(ours, other)) for method, other in others.items()}
    theirs = {method: measures(other) for method, other in others.items()}
    for measure, (title, sign, unit) in COMPARED.items():
        best = max(others, key=lambda method: sign * (same[method][measure] - theirs[method][measure]))
        values = same[best][measure], theirs[best][measure], *differences(ours, others[best])[measure]
        own, rival, low, high = (figure(unit * value) for value in values)
        cells[title] = f"{own}; {defaults.METHOD_LABELS[best.method]} {rival} ({low} to {high})"
    return cells


def print_findings(title: str, findings: list[Finding]) -> None:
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
