"""Fit the weights with which the default locator mixes in place names and one's own photos.

    python -m benchmarks.tuning.locator_weights DATA [--without COLLECTION] [--output FILE]

Locators are trained on parts of the four collections, from 50 photos to 30,000 and from one city to the
globe. Each then answers for other authors, for more photos of its own authors, and for photos from elsewhere.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.inputs.photo_collections import NAMES, STORE, collection
from geotopo_core.data import MIXTURE_WEIGHTS
from geotopo_core.geodesy import sphere
from geotopo_core.locator.adam import Adam
from geotopo_core.locator.collection import Collection
from geotopo_core.locator.gazetteer.local_names import local_names
from geotopo_core.locator.gazetteer.lookup import name_index
from geotopo_core.locator.gazetteer.table import COUNTRY, DEGREE, TOWN, world
from geotopo_core.locator.places.method import PlaceTreeLocator
from geotopo_core.locator.places.mixing import Examples, Mixer
from geotopo_core.locator.places.posterior import ANYWHERE
from geotopo_core.locator.places.prediction import Predictor
from geotopo_core.locator.radius import equal_weights
from geotopo_core.locator.timeline import mask_unknown_owners
from geotopo_core.progress import QUIET
from geotopo_core.utils.arrays import count_up

SCALES = {"names": (0.3, 1, 3, 20), "own_photos": (0.01, 0.2, 2, 40)}
HIDDEN_UNITS, STEPS, BATCH, RATE, DECAY = 24, 3_000, 256, 0.01, 5e-4
# The photos asked of each locator, and the weight of those from elsewhere.
ASKED, FOREIGN_SHARE = 1_200, 0.4
FEW_TAGS_SHARE, ADDRESS_SHARE = 0.6, 0.25
# A collection, the photos to train on, and the box that holds them.
# Dresden comes with and without local names.
EUROPE, ITALY, AMERICA, UTAH = (-11, 35, 30, 62), (6, 36, 19, 47), (-130, 20, -60, 55), (-114, 36.9, -109, 39)
PARTS = [
    *(("im2gps_cc", size, None) for size in (0, 0, 100, 800, 800, 800)),
    *(("div400", size, None) for size in (0, 0, 50, 300, 1_500, 5_000)),
    *(("div400", 1_500, box) for box in (EUROPE, ITALY, AMERICA)),
    *(("dresden", size, None) for size in (0, 0, 100, 100, 1_500, 1_500, 14_000, 14_000)),
    *(("us_parks", size, None) for size in (0, 1_500, 30_000)),
    *(("us_parks", size, UTAH) for size in (300, 5_000)),
]


class Episode(NamedTuple):
    """Photos of the collections `sources`, put to a locator, perhaps with their owners' `located` ones."""

    sources: tuple[str, ...]
    method: PlaceTreeLocator
    photos: Collection
    weights: np.ndarray
    located: Collection | None


def episodes(data: Path, store: Path) -> Iterator[Episode]:
    dresden = local_names([data / "cities/dresden" / name for name in ("streets.gpkg", "venues.csv")], QUIET)
    for seed, (name, size, box) in enumerate(PARTS):
        rng, photos = np.random.default_rng(seed), collection(data, name, store)
        inside = (
            np.ones(len(photos), bool)
            if box is None
            else ((photos.lonlat > box[:2]) & (photos.lonlat < box[2:])).all(axis=1)
        )
        photos = photos.take(inside)
        photos = photos if seed % 2 else photos.without_visual()
        strangers = photos.folds(4, seed) == 0 if size else np.ones(len(photos), bool)
        hidden = rng.random(len(photos)) < rng.uniform(0.15, 0.5)
        if name != "us_parks" and seed % 3 == 0:
            # Whole days without a location, as when a camera has no GPS.
            hidden = rng.random(len(photos))[np.unique(photos.times, return_inverse=True)[1]] < 0.3
        train = np.sort(
            rng.permutation(np.flatnonzero(~hidden & ~strangers if size else ~hidden))[: size or 20_000]
        )
        method = PlaceTreeLocator(seed, n_jobs=1)
        if name == "dresden" and seed % 2 and dresden:
            method.add_names(dresden)
        if size:
            method.fit(photos.take(train), QUIET)
        asked = photos.take(photos.sample(strangers, ASKED, seed))
        yield Episode((name,), method, asked, _weights(asked), None)
        few = with_few_tags(asked, rng)
        yield Episode((name,), method, few, FEW_TAGS_SHARE * _weights(few), None)
        made_up, is_local = addresses(rng), size and (box or name in ("dresden", "us_parks"))
        yield Episode(
            (name,), method, made_up, (0.05 if is_local else ADDRESS_SHARE) * _weights(made_up), None
        )
        asked = photos.take(photos.sample(hidden & np.isin(photos.owners, photos.owners[train]), ASKED, seed))
        own = method.own_photos(asked, None if size else photos.take(train))
        yield Episode((name,), method, mask_unknown_owners(asked, own), _weights(asked), own)
        for other in ("im2gps_cc", "div400") if is_local else ():
            worldwide = collection(data, other, store).without_visual()
            low, high = photos.lonlat.min(axis=0) - 1, photos.lonlat.max(axis=0) + 1
            away = worldwide.take(
                worldwide.sample(
                    ((worldwide.lonlat < low) | (worldwide.lonlat > high)).any(axis=1), ASKED // 3, seed
                )
            )
            yield Episode((name, other), method, away, FOREIGN_SHARE / 2 * _weights(away), None)
            away = replace(away, owners=rng.choice(photos.owners[train], len(away)))
            yield Episode(
                (name, other), method, away, FOREIGN_SHARE / 4 * _weights(away), method.own_photos(away, None)
            )


def with_few_tags(photos: Collection, rng: np.random.Generator) -> Collection:
    """Up to three of each photo's words, and often an everyday word that happens to name a town."""
    everyday, chances = _everyday_words()
    tags = []
    for row in np.split(photos.word_order.data, photos.word_order.indptr[1:-1]):
        start = rng.integers(max(len(row), 1))
        tags.append([photos.vocabulary[word - 1] for word in row[start : start + rng.integers(4)]])
        if rng.random() < 0.5:
            tags[-1].insert(rng.choice([0, len(tags[-1])]), rng.choice(everyday, p=chances))
    return Collection.of(photos.lonlat, tags, authors=photos.authors)


def addresses(rng: np.random.Generator) -> Collection:
    """Made-up photos, tagged like "Paris, Texas". The collections have few small towns with a namesake."""
    gazetteer, (everyday, chances) = world(), _everyday_words()
    name_of = _own_names()[0]
    odds, order = _town_odds(), np.argsort(gazetteer.place, kind="stable")
    bounds = np.searchsorted(gazetteer.place[order], np.arange(len(odds) + 1))
    names = np.repeat(np.arange(len(gazetteer.n_places)), gazetteer.n_places)
    towns, tags = rng.choice(len(odds), ASKED // 3, p=odds / odds.sum()), []
    for town in towns:
        areas = [name_of[gazetteer.region[town]], name_of[gazetteer.country[town]]]
        name = name_of[town]
        word = rng.choice(everyday, p=chances)
        others = rng.choice(everyday, rng.integers(3), p=chances)
        is_word = name in everyday
        if not is_word:
            own = names[order[bounds[town] : bounds[town + 1]]]
            # The collections teach how other names in Latin letters are used.
            usage = (1.0 + gazetteer.frequency[own]) * [not key.isascii() for key in _keys()[own]]
            foreign = rng.choice(_keys()[own], p=usage / usage.sum()) if usage.any() else name
            name = rng.choice([name, foreign, name + word, word + name], p=[0.6, 0.24, 0.08, 0.08])
        tags.append([name, *[areas[:1], areas[1:], areas, []][rng.integers(4 - is_word)], *others])
    spreads = gazetteer.spread_m[towns] * rng.lognormal(0.3, 1, len(towns)) / sphere.EARTH_RADIUS_M
    points = sphere.to_vectors(gazetteer.lonlat[towns] / DEGREE) + spreads[:, None] * rng.normal(
        size=(len(towns), 3)
    )
    return Collection.of(sphere.to_lonlat(points), tags)


@cache
def _keys() -> np.ndarray:
    return np.array(world().keys.tobytes().decode().split("\n")[:-1], object)


@cache
def _everyday_words() -> tuple[np.ndarray, np.ndarray]:
    """With their chances. Most of those that name a large place mean it."""
    gazetteer = world()
    first = np.append(gazetteer.place, 0)[np.cumsum(gazetteer.n_places, dtype=int) - gazetteer.n_places]
    rows = gazetteer.is_word & (gazetteer.n_places > 0) & (gazetteer.population[first] < 1_000_000)
    rows &= (gazetteer.frequency >= 35) & (gazetteer.kind[first] != COUNTRY)
    odds = 10 ** (np.minimum(gazetteer.frequency[rows], 55) / 20) * gazetteer.population[first[rows]] ** 0.4
    return _keys()[rows], odds / odds.sum()


@cache
def _own_names() -> tuple[np.ndarray, np.ndarray]:
    """Each place's own name, and how many places bear it."""
    gazetteer = world()
    names = np.repeat(np.arange(len(gazetteer.n_places)), gazetteer.n_places)[gazetteer.is_main]
    name_of, n_namesakes = np.full(len(gazetteer.kind), "", object), np.zeros(len(gazetteer.kind))
    name_of[gazetteer.place[gazetteer.is_main]] = _keys()[names]
    n_namesakes[gazetteer.place[gazetteer.is_main]] = gazetteer.n_places[names]
    return name_of, n_namesakes


@cache
def _town_odds() -> np.ndarray:
    """Towns with namesakes, and those named by an everyday word, have the most to teach."""
    gazetteer, (name_of, n_namesakes), everyday = world(), _own_names(), set(_everyday_words()[0])
    odds = (
        (gazetteer.kind == TOWN) * (gazetteer.region >= 0) * gazetteer.population**0.8 * np.sqrt(n_namesakes)
    )
    return odds * [8 if name in everyday else 1 for name in name_of]


def _weights(photos: Collection) -> np.ndarray:
    weights = equal_weights(photos.authors) ** 0.5
    return weights / weights.sum()


def untrained(stage: str, n_features: int) -> Mixer:
    rng, n_components = np.random.default_rng(0), len(SCALES[stage]) + 1
    shapes = (
        (n_features, n_components),
        (n_features, HIDDEN_UNITS),
        (HIDDEN_UNITS, n_components),
    )
    layers = (
        noise * rng.standard_normal(shape, np.float32)
        for shape, noise in zip(shapes, (0, 0.2, 0.05), strict=True)
    )
    return Mixer(np.array(SCALES[stage], np.float32), *layers)


def examples_of(episode: Episode, stage: str, mixers: dict[str, Mixer]) -> Examples:
    method = episode.method
    names = name_index(method.local_names_)
    predictor = Predictor(method.model_, names, mixers, episode.photos, episode.located, QUIET)
    return predictor.examples(stage, episode.weights, QUIET)


def fit(mixer: Mixer, examples: Examples) -> Mixer:
    """Adam on the log likelihood of the mixture."""
    begins = np.flatnonzero(examples.source == ANYWHERE)
    counts, weights = np.diff(begins, append=len(examples.source)), examples.weights[begins]
    rng, adam = np.random.default_rng(0), Adam(floor=1e-6)
    for step, photos in enumerate(rng.choice(len(counts), (STEPS, BATCH), p=weights / weights.sum())):
        drawn, offsets = count_up(counts[photos])
        batch = Examples(*(part[begins[photos][drawn] + offsets] for part in examples))
        inputs = batch.features
        scores, hidden = mixer.scores(inputs)
        shares = mixer.probabilities(scores, batch.source)
        error = (batch.responsibilities(shares).astype(np.float32) - shares) / BATCH
        gradients = inputs.T @ error, inputs.T @ (error @ mixer.output.T * (hidden > 0)), hidden.T @ error
        for layer, gradient, decay in zip(mixer[1:4], gradients, (DECAY / 10, DECAY, DECAY), strict=True):
            adam.step(layer, gradient - decay * layer, RATE * (1 - step / STEPS))
    return mixer


def fit_weights(found: list[Episode], without: str | None, output: Path) -> None:
    mixers = {stage: untrained(stage, 0) for stage in SCALES}
    for stage in SCALES:
        used = [
            each for each in found if without not in each.sources and bool(each.located) == (stage != "names")
        ]
        examples = Examples.pooled([examples_of(each, stage, mixers) for each in used])
        mixers[stage] = fit(untrained(stage, examples.features.shape[1]), examples)
    plain = {
        stage: {name: getattr(mixer, name).astype(float).round(3).tolist() for name in Mixer._fields[:4]}
        for stage, mixer in mixers.items()
    }
    output.write_text(json.dumps(plain) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", choices=NAMES)
    parser.add_argument("--output", type=Path, default=MIXTURE_WEIGHTS)
    parser.add_argument("--store", type=Path, default=STORE)
    given = parser.parse_args()
    fit_weights(list(episodes(given.data, given.store)), given.without, given.output)


if __name__ == "__main__":
    main()
