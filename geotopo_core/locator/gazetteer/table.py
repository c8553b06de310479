"""The gazetteer: a table of places and their names, as plain arrays."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ...data import GAZETTEER
from ...features.words.tokens import fold
from ...geodesy import sphere

TOWN, DISTRICT, REGION, COUNTRY, CONTINENT, LOCAL = range(6)
DEGREE = 1_000_000

_NOT_LETTERS = re.compile(r"[\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "ð": "d", "þ": "th"})


class Gazetteer(NamedTuple):
    """A row of the first seven arrays is a place.

    `lonlat` is in millionths of a degree, and `spread_m` is the distance that holds half of the place.
    `region` and `country` are rows, or -1. `n_names` tells how widely a place is known.

    `keys` holds the names as `key_of` writes them, in UTF-8, each ended by a newline. Name i stands for
    `n_places[i]` entries of `place`, the largest first, and `is_main` marks a place's own name. `frequency`
    is a name's highest Zipf frequency as a word of any language, and `usual_frequency` its median one, in
    tenths: a name is about as common in every language, and a word is not. `is_word` marks what an English
    dictionary has in lower case.
    """

    lonlat: np.ndarray
    spread_m: np.ndarray
    kind: np.ndarray
    population: np.ndarray
    region: np.ndarray
    country: np.ndarray
    n_names: np.ndarray
    keys: np.ndarray
    n_places: np.ndarray
    frequency: np.ndarray
    usual_frequency: np.ndarray
    is_word: np.ndarray
    place: np.ndarray
    is_main: np.ndarray

    @classmethod
    def of(
        cls,
        places: Mapping[str, np.ndarray],
        entries: Mapping[str, list[tuple[int, bool]]],
        frequencies: np.ndarray | None = None,
        words: Container[str] = (),
    ) -> "Gazetteer":
        """Build from the first seven fields, and each key's pairs of `place` and `is_main`."""
        pairs = np.array([pair for own in entries.values() for pair in own], np.int32).reshape(-1, 2)
        tenths = np.zeros((len(entries), 2)) if frequencies is None else np.round(10 * frequencies)
        return cls(
            **{name: np.asarray(values).round().astype(np.int32) for name, values in places.items()},
            keys=packed(entries),
            n_places=np.array([len(own) for own in entries.values()], np.uint8),
            frequency=tenths[:, 0].astype(np.uint8),
            usual_frequency=tenths[:, 1].astype(np.uint8),
            is_word=np.array([key in words for key in entries], bool),
            place=pairs[:, 0].copy(),
            is_main=pairs[:, 1].astype(bool),
        )

    @property
    def points(self) -> np.ndarray:
        return sphere.to_vectors(self.lonlat / DEGREE)

    def extended(self, local: "Gazetteer") -> "Gazetteer":
        """Return a copy with more places, which lie in no region or country."""
        shifted = local._replace(place=local.place + np.int32(len(self.kind)))
        return Gazetteer(*map(np.concatenate, zip(self, shifted, strict=True)))

    def checked(self) -> "Gazetteer":
        """Raise ValueError if the arrays disagree, since compiled code does not check bounds."""
        n, n_keys = len(self.lonlat), np.count_nonzero(self.keys == ord("\n"))
        shapes = [(n, 2), *[(n,)] * 6, self.keys.shape[:1], *[(n_keys,)] * 4, *[(self.n_places.sum(),)] * 2]
        if [part.shape for part in self] != shapes or not np.isin(self.place, np.arange(n)).all():
            raise ValueError("its place names do not fit together")
        return self


def key_of(name: str) -> str:
    """Return a name without case, accents, spaces and punctuation, as tags often have it: saopaulo."""
    name = name.lower() if name.isascii() else without_accents(fold(name)).translate(_PLAIN_LETTERS)
    return name if name.isalnum() else _NOT_LETTERS.sub("", name)


def without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def packed(keys: Iterable[str]) -> np.ndarray:
    """Return the keys as UTF-8 bytes, each ended by a newline."""
    return np.frombuffer("".join(key + "\n" for key in keys).encode(), np.uint8).copy()


@cache
def world() -> Gazetteer:
    with np.load(GAZETTEER) as arrays:
        return Gazetteer(*(arrays[name] for name in Gazetteer._fields))


def time_zones_at(lonlat: np.ndarray) -> list[str]:
    """Return the time zone of the nearest town of 15,000 people or more to each point."""
    towns, zones = _towns_and_zones()
    return zones[towns.query(sphere.to_vectors(lonlat))[1]].tolist()


@cache
def _towns_and_zones() -> tuple[cKDTree, np.ndarray]:
    with np.load(GAZETTEER) as arrays:
        towns = cKDTree(sphere.to_vectors(arrays["zone_lonlat"] / 100))
        return towns, arrays["zones"].astype(str)[arrays["zone"]]
