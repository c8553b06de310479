"""Every locator on four collections, in five folds by author, pooled.

    python -m benchmarks.locator DATA [--parts accuracy pairs ablation studies speed] [--store FOLDER]

DATA holds photos/. Each fold's answers are kept in the store, so a second run only prints; empty the store
after changing a method. `--slow-folds` limits "ghbdbn" and "flat" on us_parks, which are then compared on
those folds.
"""

import argparse
import resource
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from platformdirs import user_cache_path

import geotopo_core as gt
from benchmarks.photo_collections import NAMES, collection, remembered, splits
from benchmarks.tables import print_table
from geotopo_core.defaults import locator as defaults
from geotopo_core.defaults.streets import MAX_RADIUS_M
from geotopo_core.evaluation.location import Answers, answers_of, differences, measures
from geotopo_core.evaluation.location_studies import (
    Finding,
    cell_side_m,
    content_study,
    density_study,
    size_study,
)
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.estimator import method_class
from geotopo_core.locator.ghbdbn.method import GHBDBN
from geotopo_core.locator.places import index, tag_parts
from geotopo_core.locator.places import method as default
from geotopo_core.locator.radius import equal_weights
from geotopo_core.progress import QUIET, Progress

PARTS = ("accuracy", "pairs", "ablation", "studies", "speed")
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
    photos: Callable[[Collection, np.ndarray], Collection] = lambda photos, train: photos
    taught: Callable[[Collection], Collection] = lambda photos: photos


def with_joint_code(photos: Collection, train: np.ndarray) -> Collection:
    network = GHBDBN()
    network.fit_belief_network(photos.take(train))
    visual = np.hstack([photos.visual, network.codes(photos)])
    return replace(photos, visual=visual, has_visual=photos.content > 0)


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
TAGS = Variant("geotopo", "tags alone", photos=lambda photos, _: photos.without_visual())
PIXELS = Variant("geotopo", "pixels alone", photos=lambda photos, _: photos.without_tags())
ONE_MEMBER = Variant("geotopo", "with one member", partial(patch.object, default, "MEMBERS", 1))
ONE_NEIGHBOUR = Variant("geotopo", "with one visual neighbour", partial(patch.object, index, "N_ALIKE", 1))
PAIRS = [
    (DEFAULT, TAGS),
    (PIXELS, Variant("im2gps")),
    (PIXELS, replace(PIXELS, name="pixels with one neighbour", code=ONE_NEIGHBOUR.code)),
    (DEFAULT, ONE_MEMBER),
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
SMALL_ABLATIONS = [
    ONE_MEMBER,
    ONE_NEIGHBOUR,
    Variant("geotopo", "with the joint code", photos=with_joint_code),
]


@dataclass(frozen=True)
class Bench:
    data: Path
    store: Path
    names: list[str]
    methods: list[str]
    slow_folds: int

    def photos(self, name: str) -> Collection:
        return collection(self.data, name, self.store)

    def answers(self, name: str, variant: Variant, n_folds: int | None = None) -> Answers:
        def answer(train: np.ndarray, test: np.ndarray) -> dict[str, np.ndarray]:
            photos = variant.photos(self.photos(name), train)
            with variant.code():
                locator = fit(variant.method, variant.taught(photos.take(train)))
                return answers_of(locator, photos, test, QUIET)._asdict()

        if name == "us_parks" and variant.method in defaults.BELIEF_NETWORK_METHODS:
            n_folds = self.slow_folds
        stem = "-".join([name, variant.method, *variant.name.split()])
        return Answers.pooled([
            Answers(**remembered(self.store / f"{stem}-{fold}.npz", partial(answer, *split)))
            for fold, split in enumerate(splits(self.photos(name))[:n_folds])
        ])  # fmt: skip

    def accuracy(self) -> None:
        ratios, verdicts, trust = [], [], []
        for name in self.names:
            able = [
                m
                for m in self.methods
                if "tags" in method_class(m).uses or self.photos(name).has_visual.any()
            ]
            found = {method: self.answers(name, Variant(method)) for method in able}
            print_table(
                [{name: defaults.METHOD_LABELS[m], **errors(found[m]), **promise(found[m])} for m in found]
            )
            fewest = min((answers.rows for answers in found.values()), key=len)
            if any(len(answers.rows) > len(fewest) for answers in found.values()):
                shared = {m: answers.take(np.isin(answers.rows, fewest)) for m, answers in found.items()}
                title = f"{name}, the same photos"
                print_table([{title: defaults.METHOD_LABELS[m], **errors(shared[m])} for m in shared])
            if {"geotopo", "lmss"} <= found.keys():
                ours = found.pop("geotopo")
                ratios.append(ours.error_m.mean() / found["lmss"].error_m.mean())
                ratio = {"Mean error / LMSS": f"{ratios[-1]:.3f}"}
                verdicts.append({"Collection": name, **ratio, **against_best(ours, found)})
                trust.append({"Collection": name, **trust_of(ours)})
        if ratios:
            print_table(verdicts)
            print(f"Geometric mean: {1 - np.exp(np.log(ratios).mean()):.1%} below LMSS (target: 30%).\n")
            print_table(trust)

    def pairs(self) -> None:
        rows = []
        for name in [name for name in self.names if self.photos(name).has_visual.any()]:
            for ours, rival in PAIRS:
                first, second = self.answers(name, ours), self.answers(name, rival)
                title = f"{ours.name or 'the default'} against {rival.name or rival.method}"
                rows.append({"Collection": name, "Comparison": title, **against_best(first, {"": second})})
        print_table(rows)

    def ablation(self) -> None:
        """On the first fold alone, except for the small im2gps_cc."""
        rows = []
        for variant in [DEFAULT, *ABLATIONS, *SMALL_ABLATIONS]:
            rows.append({"Mean / median error (km)": variant.name or "the default"})
            for name in self.names:
                if variant in SMALL_ABLATIONS and not self.photos(name).has_visual.any():
                    continue
                score = measures(self.answers(name, variant, None if name == "im2gps_cc" else 1))
                rows[-1][name] = f"{figure(score['mean_km'])} / {figure(score['median_km'])}"
        print_table(rows)

    def studies(self) -> None:
        """Density on what `accuracy` answered; content and size on the first fold of div400."""
        for name in self.names:
            photos, findings = self.photos(name), list[Finding]()
            for method in "geotopo", "ghbdbn", "flat":
                answers = self.answers(name, Variant(method), self.slow_folds if name == "us_parks" else None)
                findings += density_study(method, answers, photos, splits(photos))
            print_findings(f"{name}: photos in a cell of {cell_side_m(photos) / 1000:g} km, from", findings)
        photos, content, size = self.photos("div400"), list[Finding](), list[Finding]()
        split = splits(photos)[0]
        for method in self.methods:
            fitted = fit(method, photos.take(split.train))
            if method in ("geotopo", "ghbdbn"):
                content += content_study(partial(fit, method), fitted, photos, split, QUIET)
            size += size_study(partial(fit, method), fitted, photos, split, 0, QUIET)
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


def errors(answers: Answers) -> dict[str, str]:
    score = measures(answers)
    shares = {f"≤ {limit:,} km": f"{score[f'within_{limit}_km']:.1%}" for limit in defaults.WITHIN_KM}
    return {
        "Photos": f"{len(answers.rows):,}",
        "Mean km": figure(score["mean_km"]),
        "Median km": figure(score["median_km"]),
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


def against_best(ours: Answers, others: dict[str, Answers]) -> dict[str, str]:
    """For each measure, the nearest rival on the same photos, and the interval of the difference."""
    cells = {}
    same = {method: measures(ours.take(np.isin(ours.rows, other.rows))) for method, other in others.items()}
    theirs = {method: measures(other) for method, other in others.items()}
    for measure, (title, sign, unit) in COMPARED.items():
        best = max(others, key=lambda method: sign * (same[method][measure] - theirs[method][measure]))
        values = same[best][measure], theirs[best][measure], *differences(ours, others[best])[measure]
        own, rival, low, high = (figure(unit * value) for value in values)
        name = f"{defaults.METHOD_LABELS[best]} " if best else ""
        cells[title] = f"{own}; {name}{rival} ({low} to {high})"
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
    parser.add_argument("--slow-folds", type=int, default=1)
    parser.add_argument("--store", type=Path, default=user_cache_path("geotopo") / "locator-benchmark")
    given = parser.parse_args()
    bench = Bench(given.data, given.store, given.collections, given.methods, given.slow_folds)
    for part in given.parts:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
