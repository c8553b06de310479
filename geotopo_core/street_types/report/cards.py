"""Choose what each type's card in the report shows: typical streets, distinctive words and photos."""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from ...defaults import maps as defaults
from ...photos.decode import Unreadable
from ...progress import Progress
from ...render.report import Map
from ...render.report.named_streets import NamedStreets
from ...render.report.pictures import thumbnail
from ...render.report.small_maps import class_maps
from ...utils.arrays import membership, top_indices
from ..result import Result


def make_cards(result: Result, map: Map, progress: Progress) -> list[dict[str, Any]]:
    """Return the values of each type's card in templates/street_types.html."""
    words, photos = _distinctive_words(result, map.title), _typical_photos(result)
    return [
        {
            "small_map": small_map,
            "words": {source: lists[index] for source, lists in words.items()},
            "photos": read_thumbnails(photos[index], progress),
            **_example_streets(result, index + 1, map.basemap.streets),
        }
        for index, small_map in enumerate(progress.each(class_maps(map, progress.paused())))
    ]


def _example_streets(result: Result, number: int, streets: NamedStreets) -> dict[str, Any]:
    """Find whole streets that are mostly of a type, and where those are few, others that have most of it."""
    lengths, (names, street_of), most = result.graph.counted_lengths, streets, defaults.EXAMPLE_STREETS
    own, shared = lengths * (result.types == number), lengths * result.shares[:, number - 1]
    total, of_type = np.maximum(np.bincount(street_of, lengths), 1e-9), np.bincount(street_of, own)
    # The type must lead on half of a typical street, and make up half of its mix.
    purity = np.minimum(of_type, np.bincount(street_of, shared)) / total
    rows = np.flatnonzero(own)[np.argsort(-shared[own > 0], kind="stable")]
    found, first = np.unique(street_of[rows], return_index=True)
    row_of = dict(zip(found.tolist(), rows[first].tolist(), strict=True))
    # An alley is often all of one type, but says little about it.
    long = np.flatnonzero(of_type[1:] > defaults.EXAMPLE_LENGTH * of_type[1:].max(initial=0)) + 1
    groups: dict[str, dict[str, int]] = {"typical": {}, "partly": {}}
    for street in long[np.lexsort((-(of_type * purity)[long], purity[long] < defaults.TYPICAL_SHARE))]:
        if names[street] not in (listed := groups["typical"] | groups["partly"]) and len(listed) < most:
            groups["typical" if purity[street] >= defaults.TYPICAL_SHARE else "partly"][names[street]] = (
                row_of[street]
            )
    unnamed = {} if len(long) else {f"row {row + 1:,}": row for row in rows[:most].tolist()}
    unnamed_share = of_type[0] / max(own.sum(), 1e-9) if len(names) > 1 else 0
    return {**groups, "unnamed": unnamed, "unnamed_share": unnamed_share, "length_m": own.sum()}


def _distinctive_words(result: Result, title: str) -> dict[str, list[list[str]]]:
    """Return, by source and type, one line of the words that are far commoner in the type than elsewhere."""
    readable = {words.name: words for words in result.words if words.readable and words.kind != "field"}
    of_type, found = membership(result.types - 1, len(result.names)), {}
    enough = np.clip(of_type.getnnz(axis=1) / 4, 1, defaults.TELLING_STREETS)[:, None]
    for modality in result.model.modalities:
        if modality.name not in readable:
            continue
        shares, overall = result.model.word_profile(modality)
        # A type with nearly all the words equals the city's mean, so it is also compared with the others.
        others = (shares.sum(axis=0) - shares) / max(len(shares) - 1, 1)
        present = (
            readable[modality.name].in_vocabulary(modality.vocabulary).counts_for(result.model.method) > 0
        )
        stands_out = (shares >= defaults.TELLING_LIFT * np.minimum(overall, others)) & (
            (of_type @ present).toarray() >= enough
        )
        if modality.kind == "text":
            # All over a city people write its name, and most of all where visitors go.
            common = [modality.vocabulary[index] for index in top_indices(overall, defaults.COMMONEST_WORDS)]
            stands_out &= (shares >= defaults.COMMON_LIFT * others) | ~_among(modality.vocabulary, common)
            stands_out &= ~_among(modality.vocabulary, title.removeprefix(defaults.TITLE).casefold().split())
        scores = result.model.distinctiveness(modality) * stands_out
        found[modality.name] = [_top_words(row, modality.vocabulary) for row in scores]
    return found


def _among(vocabulary: Sequence[str], words: Sequence[str]) -> np.ndarray:
    """Mark the terms that are one of `words`, or two of them run together as in a hashtag."""
    known = {*words, *map("".join, permutations(words, 2))}
    return np.array([word in known for word in vocabulary], bool)


def _top_words(scores: np.ndarray, vocabulary: Sequence[str]) -> list[str]:
    top = [index for index in top_indices(scores, defaults.TELLING_WORDS) if scores[index] > 0]
    words = [vocabulary[index].replace("_", " ") for index in top]
    used = np.cumsum([len(word) + 3 for word in words])
    return words[: max(1, int(np.searchsorted(used, defaults.TELLING_CHARACTERS, "right")))]


def _typical_photos(result: Result) -> list[list[Path]]:
    top_words = result.model.top_words()
    return [
        [path for w in result.words for path in w.typical_photos(result.types == k + 1, top_words[w.name][k])]
        for k in range(len(result.names))
    ]


def read_thumbnails(paths: Sequence[Path], progress: Progress) -> list[bytes]:
    thumbnails = []
    for path in paths:
        try:
            thumbnails.append(thumbnail(path))
        except Unreadable as reason:
            progress.warn(f"The report lacks the typical photo '{path}': {reason}.")
    return thumbnails
