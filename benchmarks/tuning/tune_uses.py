"""Fit the weights of the default model's cues, and write them into the library.

python -m benchmarks.tuning.tune_uses DATA

The weights start from what a planner would expect, and move as far as the labels ask. Each city is also seen
without its buildings, their heights, its land or its road class, so that the weights hold there too.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.inputs.cities import LABELLED, OTHERS, City, uses_of
from geotopo_core.defaults.streets import USES
from geotopo_core.features.frontage import Frontage
from geotopo_core.network.street_graph import StreetGraph
from geotopo_core.street_types.loading import load_street_data
from geotopo_core.street_types.profiles import use_weights
from geotopo_core.street_types.profiles.cues import city_scales, cues_of
from geotopo_core.street_types.profiles.uses import CUES, weight_matrix

_EXPECTED = {
    "shopping": "always -4, trade 5, trade ahead 2, trade around 1, trade in district 0, shops 3, share of "
    "shops 1, retail land 3, commercial land 1, buildings of shops 4, size 1, houses 0, houses around 0, "
    "main 0.5, collector 0.7, long run 1, unclassed 0, buildings unmapped 0, main with trade 2, empty -2, "
    "park land -1",
    "nightlife": "always -8, trade 5, trade ahead 1, trade around 1, bars 5, bars around 2, share of bars "
    "8, retail land 2, size 1, main 0.7, collector 0.3, unclassed 0, buildings unmapped 0, empty -2",
    "visitor": "always -7.5, trade 4, hotels 3, share of hotels 6, sights 3, sights around 3, share of "
    "sights 7, attraction land 5, retail land 2, buildings of hotels 6, size 2, buildings unmapped 0, "
    "campus land -1, trade in district -2, share of shops -2",
    "office": "always -6, trade 1, trade around 2, trade in district 1, shops -1, offices 1, offices "
    "around 1, share of offices 4, size 2, size around 3, height 3, height around 3, close 0.5, houses "
    "around -1, commercial land 4, buildings of offices 5, buildings unmapped 0, buildings of homes -4, "
    "campus land -1, skyline 2, unmeasured size 0, unmeasured size amid trade 4",
    "institutional": "always -5, institutions 4, institutions around 6, sights 1, campus land 7, campus "
    "land around 1, school land 2, buildings of institutions 7, size 3, buildings unmapped 0, share of "
    "institutions 3, skyline 1, sights around 2, trade -2, houses -2",
    "industrial": "always -4, workshops 4, workshops around 2, share of workshops 1, industry land 5, "
    "industry land around 3, railway land 1, buildings of industry 7, size 2, size around 2, open 1, close "
    "0, houses -1, houses around -1, height -3, trade around -2, trade in district -1, buildings unmapped "
    "0, buildings of homes -4, attraction land -3, park land -1, skyline -2, "
    "unmeasured size 0, unmeasured size amid trade -2",
    "residential": "housing land 1, buildings of homes 3, empty -2, skyline -2",
    "green": "always -4.5, park land 6, water land 4, nature land 4, farmland land 2, verge land 1, "
    "attraction land 1, open green 4, houses -2, buildings unmapped 0, industry land -2, close 0, trade -1",
    "through": "always -6.5, motorway 16, main 2.5, collector 1, empty 4, open 1, farmland land 6, nature "
    "land 2, railway land 2, trade -3, no side streets 3, unclassed 0, open run 2",
}
EXPECTED = {
    use: {cue: float(weight) for cue, _, weight in (term.rpartition(" ") for term in terms.split(", "))}
    for use, terms in _EXPECTED.items()
}
KNOWN_USES = USES[:-1]
# The pull back to the expected weights, and the say of the F1 score beside the likelihood.
PULL, F1_WEIGHT = 0.008, 4.0
# The say of a city that lacks a layer, beside the whole one.
PARTIAL = 0.15
# A set of this many well-known streets counts as much as a city's zoning.
KNOWN_STREETS = 130
MOST_PER_CLASS = 1200


@dataclass(frozen=True)
class Examples:
    """Labelled roads: their cues, their class, and how many roads each stands for.

    `allowed` is classes x uses, `judged` marks the uses that the labels can rule out, and `scored` the
    classes that count.
    """

    city: str
    cues: np.ndarray
    label: np.ndarray
    counts: np.ndarray
    allowed: np.ndarray
    judged: np.ndarray
    scored: np.ndarray
    weight: float

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log likelihood and the expected mean F1, with the gradient."""
        scores = self.cues @ weights
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-12
        truth = self.label[:, None] == np.arange(len(self.allowed))
        say = self.counts / np.sqrt(self.counts @ truth)[self.label]
        possible, right = odds * self.judged, odds * (self.allowed & self.judged)[self.label] + 1e-15
        likely = right.sum(axis=1) / possible.sum(axis=1)
        # Zoning is often wrong about a street, so no one label may weigh without bound.
        loss = -say @ np.log(likely + 0.01) / say.sum()
        slope = (_shares(possible) - _shares(right)) * (say / say.sum() * likely / (likely + 0.01))[:, None]

        shares, truth, allowed = _shares(odds), truth[:, self.scored], self.allowed[self.scored]
        said = shares @ allowed.T
        hits, sizes = self.counts @ (truth * said), self.counts @ (truth + said)
        pull = (
            -2 * F1_WEIGHT / len(allowed) * self.counts[:, None] * (truth / sizes - hits / sizes**2) @ allowed
        )
        slope += shares * (pull - (pull * shares).sum(axis=1, keepdims=True))
        return self.weight * (loss - F1_WEIGHT * np.mean(2 * hits / sizes)), self.weight * self.cues.T @ slope


def _shares(odds: np.ndarray) -> np.ndarray:
    return odds / odds.sum(axis=1, keepdims=True)


def examples_of(city: City) -> Iterator[Examples]:
    whole = load_street_data(city.town.streets, city.layers)
    bare = StreetGraph(replace(whole.graph.streets, columns={"name": whole.graph.names}))
    unclassed = load_street_data(bare.streets, city.layers)
    views = [whole, unclassed, replace(whole, frontage=None), replace(whole, land_shares=None)]
    unknown = Frontage.unknown(len(whole.graph.roads))
    views.append(
        replace(whole, frontage=replace(whole.frontage, height=unknown.height, measured=unknown.measured))
    )
    for street_data, weight in zip(views, [1, 2 * PARTIAL, PARTIAL, PARTIAL, PARTIAL], strict=True):
        cues = cues_of(street_data, city_scales(street_data))
        table = np.column_stack([cues[cue] for cue in CUES]).astype(float)[street_data.graph.main_road]
        for kind, labels in city.labels.items():
            rows, classes = labels.rows, np.where(labels.classes == "centre", "commercial", labels.classes)
            motorways = np.flatnonzero(whole.graph.movement == "motorway")
            if kind == "official" and street_data is unclassed and len(motorways) > 50 and len(rows) > 1000:
                rows, classes = np.append(rows, motorways), np.append(classes, ["through"] * len(motorways))
            say = 1 if kind == "official" else len(rows) / KNOWN_STREETS
            yield _examples(city.name, table[rows], classes, kind == "official", weight * say)


def _examples(city: str, cues: np.ndarray, classes: np.ndarray, official: bool, weight: float) -> Examples:
    names, label, sizes = np.unique(classes.astype(str), return_inverse=True, return_counts=True)
    allowed = np.array([np.isin(KNOWN_USES, uses_of(name, set(names))) for name in names])
    allowed[names == "outside"] = ~allowed[names == "shopping area"].any(axis=0)
    # Zoning puts campuses and hospitals in any class, so it cannot rule them out.
    judged = (
        allowed.any(axis=0) & (np.array(KNOWN_USES) != "institutional")
        | (not official)
        | ("outside" in names)
    )
    counts = np.maximum(sizes / MOST_PER_CLASS, 1)[label]
    kept = np.random.default_rng(0).random(len(label)) * counts < 1
    return Examples(city, cues[kept], label[kept], counts[kept], allowed, judged, names != "outside", weight)


def fitted(examples: Sequence[Examples], without: str = "") -> np.ndarray:
    """`CUES` x `USES`, from the examples of every city but one.

    The cues that stand in for heights come last, so that they change nothing where there are heights.
    """
    examples = [each for each in examples if each.city != without]
    listed = np.array([[cue in EXPECTED.get(use, ()) for use in USES] for cue in CUES])
    stand_ins = np.array([cue.startswith("unmeasured") for cue in CUES])
    weights = weight_matrix(EXPECTED)
    for stage in False, True:
        chosen = [each for each in examples if each.cues[:, stand_ins].any() == stage]
        weights = _moved(weights, listed & (stand_ins == stage)[:, None], chosen)
    return weights.round(1)


def _moved(start: np.ndarray, free: np.ndarray, examples: Sequence[Examples]) -> np.ndarray:
    def moved(change: np.ndarray) -> np.ndarray:
        weights = start.copy()
        weights[free] += change
        return weights

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        values, slopes = zip(*(each.loss(moved(change)[:, :-1]) for each in examples), strict=True)
        return sum(values) + PULL * change @ change / 2, sum(slopes)[free[:, :-1]] + PULL * change

    return moved(minimize(loss, np.zeros(free.sum()), jac=True, method="L-BFGS-B", options={"ftol": 1e-5}).x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    weights = fitted([e for name in LABELLED + OTHERS for e in examples_of(City(data, name))])
    table = {
        use: {cue: weights[CUES.index(cue), USES.index(use)] + 0.0 for cue in cues}
        for use, cues in EXPECTED.items()
    }
    text = json.dumps(table, indent=4).replace("\n    }", ",\n    }").replace("\n}", ",\n}")
    Path(use_weights.__file__).write_text(
        f'"""{use_weights.__doc__}"""\n\nUSE_WEIGHTS = {text}\n', encoding="utf-8"
    )


if __name__ == "__main__":
    main()
