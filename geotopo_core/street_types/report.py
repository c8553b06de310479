"""Write a result as a PNG map, and as a report whose prose is in templates/street_types.html."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from .. import __version__
from ..defaults import maps as defaults
from ..defaults.evaluation import METHOD_LABELS
from ..defaults.streets import METHOD
from ..defaults.uses import HIGH_STREETS, USES
from ..io.atomic import PathLike, check_output
from ..photos.decode import Unreadable
from ..progress import Progress
from ..render import report
from ..render.report import Basemap, Map, Place
from ..render.report.captions import credit_of, titled
from ..render.report.maps import poster
from ..render.report.named_streets import NamedStreets
from ..render.report.pictures import save_png, thumbnail
from ..render.report.small_maps import class_maps
from ..render.style.symbology import by_class, by_theme, by_type
from ..utils.arrays import membership, top_indices
from .model import top_words
from .result import Result

# A theme's marker stands where it has most street within this distance, in metres.
_CLUSTER_M = 300.0


def write_map(result: Result, map: Map, path: PathLike, credit: str | None, progress: Progress) -> None:
    check_output(path, result.sources)
    drawing, writing = progress.stages("Drawing the map", "Writing the picture")
    figure = poster(map, credit_of(result.streets, result.sources, credit), drawing)
    writing(0)
    save_png(figure, path)


def write_report(
    result: Result, map: Map, path: PathLike, credit: str | None, data_note: str, progress: Progress
) -> None:
    check_output(path, result.sources)
    settings = _settings(result)  # first, because it refuses a saved layer, which has no model
    mapping, describing, writing = progress.stages(
        "Drawing the map", "Describing the types", "Writing the report"
    )
    map.basemap.prepare(mapping)
    lengths, uses = result.graph.counted_lengths, result.street_uses
    use_shares = _totals(uses, lengths / lengths[result.types > 0].sum())
    use_shares.pop("unknown", None)
    names, street_of = map.basemap.streets
    venues = result.table.numbers("gt_venues") * np.isin(uses.astype(str), HIGH_STREETS)
    busiest = [names[street] for street, count in _totals(street_of, venues).items() if street and count]
    # Of a typed street's basis only the first word counts, or each combination of sources would be a row.
    bases = [text if text.startswith("no type") else text.partition(":")[0] for text in result.basis]
    themes = _theme_map(result, map.basemap, "Themes") if result.fit.themes else None
    values = {
        "map": map,
        "cards": _type_cards(result, map, describing),
        "theme_map": themes,
        "theme_cards": themes and _theme_cards(result, themes, describing.paused()),
        "use_shares": [(use, share) for use, share in use_shares.items() if share and use in USES],
        "thin_map": _thin_map(result, map.basemap),
        "high_streets": list(dict.fromkeys(busiest[:3])),
        "bases": _totals(bases, lengths),
        "settings": settings,
        "METHOD_LABELS": METHOD_LABELS,
        "SETTLED_GAIN": defaults.SETTLED_GAIN,
    }
    page = (path, "street_types.html", result.streets, result.sources, map.title, credit, writing)
    report.write_report(*page, result=result, data_note=data_note, version=__version__, **values)


def _totals(keys: Iterable[Any], amounts: np.ndarray) -> dict[Any, float]:
    """Add up the amounts by key, the largest total first."""
    totals: Counter[Any] = Counter()
    for key, amount in zip(keys, amounts.tolist(), strict=True):
        totals[key] += amount
    return dict(totals.most_common())


def type_map(result: Result, title: str | None, name_field: str | None, show: str = "types") -> Map:
    """Return the map of the "types" or of the "themes"."""
    basemap = Basemap(result.streets, result.data.land, name_field, result.graph.counted_lengths)
    if title is None:
        title = titled("Street themes" if show == "themes" else defaults.TITLE, result.streets)
    if show == "themes":
        return _theme_map(result, basemap, title)
    symbology = by_type(result.names, result.uses, result.table.columns)
    notes = np.where(result.types > 0, result.why, result.basis)
    return Map(basemap, symbology, title, notes=notes, shares=result.shares)


def _theme_map(result: Result, basemap: Basemap, title: str) -> Map:
    """Return the map of the themes, with a numbered marker on the main cluster of each."""
    graph, drawn = result.graph, by_theme(result.table, result.theme_names)
    middles, places = graph.roads.middles[graph.main_road], []
    for number, name in enumerate(drawn.values, 1):
        rows = np.flatnonzero(drawn.numbers == number)
        clusters = cKDTree(middles[rows]).query_ball_point(middles[rows], _CLUSTER_M)
        places.append(Place(name, rows[max(clusters, key=lambda near: graph.lengths[rows[near]].sum())]))
    return Map(basemap, drawn, title, places=places, notes=result.table.columns.get("gt_theme_words", ()))


def _thin_map(result: Result, basemap: Basemap) -> Map | None:
    """Return a map of where venues or buildings are thinly mapped, if that is over 2% of the streets."""
    classes = np.array([("few venues" in text) + 2 * ("few buildings" in text) for text in result.basis])
    labels, colours = ["Few venues", "Few buildings", "Few of either"], ["#eb7a14", "#3d4799", "#70003d"]
    symbology = by_class(classes, labels, colours=colours, missing="Well mapped")
    return Map(basemap, symbology, "Thin data") if np.mean(classes > 0) >= 0.02 else None


def _theme_cards(result: Result, map: Map, progress: Progress) -> list[tuple[Any, ...]]:
    """Return each theme's profile, small map and photos."""
    small_maps = dict(zip(map.symbology.values, class_maps(map, progress), strict=True))
    shown = (theme for name in small_maps for theme in result.themes if theme.name == name)
    return [(theme, small_maps[theme.name], _thumbnails(theme.photos, progress)) for theme in shown]


def _type_cards(result: Result, map: Map, progress: Progress) -> list[dict[str, Any]]:
    """Return what each type's card shows: a small map, distinctive words, photos and typical streets."""
    distinctive, commonest, cards = _distinctive_words(result, map.title), result.model.top_words(), []
    for index, small_map in enumerate(progress.each(class_maps(map, progress.paused()))):
        own = result.types == index + 1
        photos = [path for w in result.words for path in w.typical_photos(own, commonest[w.name][index])]
        words = {source: lists[index] for source, lists in distinctive.items()}
        shown = {"small_map": small_map, "words": words, "photos": _thumbnails(photos, progress)}
        cards.append(shown | _example_streets(result, index + 1, map.basemap.streets))
    return cards


def _example_streets(result: Result, number: int, streets: NamedStreets) -> dict[str, Any]:
    """Find whole streets that are mostly of a type, and where those are few, others that have most of it."""
    lengths, (names, street_of), most = result.graph.counted_lengths, streets, defaults.EXAMPLE_STREETS
    own, shared = lengths * (result.types == number), lengths * result.shares[:, number - 1]
    total, of_type = np.maximum(np.bincount(street_of, lengths), 1e-9), np.bincount(street_of, own)
    # The type must lead on half of a typical street, and make up half of its mix.
    purity = np.minimum(of_type, np.bincount(street_of, shared)) / total
    is_mixed = purity < defaults.TYPICAL_SHARE
    rows = np.flatnonzero(own)[np.argsort(-shared[own > 0], kind="stable")]
    # An alley is often all of one type, but says little about it.
    long = np.flatnonzero(of_type[1:] > defaults.EXAMPLE_LENGTH * of_type[1:].max(initial=0)) + 1
    groups: dict[str, dict[str, int]] = {"typical": {}, "partly": {}}
    for street in long[np.lexsort((-(of_type * purity)[long], is_mixed[long]))]:
        if names[street] not in (listed := groups["typical"] | groups["partly"]) and len(listed) < most:
            best_row = int(rows[street_of[rows] == street][0])
            groups["partly" if is_mixed[street] else "typical"][names[street]] = best_row
    unnamed_share = of_type[0] / max(own.sum(), 1e-9) if len(names) > 1 else 0
    unnamed = {} if len(long) else {f"row {row + 1:,}": row for row in rows[:most].tolist()}
    return {**groups, "unnamed": unnamed, "unnamed_share": unnamed_share, "length_m": own.sum()}


def _distinctive_words(result: Result, title: str) -> dict[str, list[list[str]]]:
    """Return, by source and type, one line of the words that are far commoner in the type than elsewhere."""
    model, of_type, found = result.model, membership(result.types - 1, len(result.names)), {}
    enough = np.clip(of_type.getnnz(axis=1) / 4, 1, defaults.TELLING_STREETS)[:, None]
    readable = {words.name: words for words in result.words if words.kind in ("text", "categories")}
    for modality in (modality for modality in model.modalities if modality.name in readable):
        vocabulary, (shares, overall) = modality.vocabulary, model.word_profile(modality)
        # A type with nearly all the words equals the city's mean, so it is also compared with the others.
        others = (shares.sum(axis=0) - shares) / max(len(shares) - 1, 1)
        stands_out = shares >= defaults.TELLING_LIFT * np.minimum(overall, others)
        present = readable[modality.name].in_vocabulary(vocabulary).counts_for(model.method) > 0
        stands_out &= (of_type @ present).toarray() >= enough
        if modality.kind == "text":
            # All over a city people write its name, and most of all where visitors go.
            common = [vocabulary[index] for index in top_indices(overall, defaults.COMMONEST_WORDS)]
            stands_out &= (shares >= defaults.COMMON_LIFT * others) | ~_among(vocabulary, common)
            stands_out &= ~_among(vocabulary, title.removeprefix(defaults.TITLE).casefold().split())
        lists = top_words(model.distinctiveness(modality) * stands_out, vocabulary, defaults.TELLING_WORDS)
        found[modality.name] = list(map(_one_line, lists))
    return found


def _among(vocabulary: Sequence[str], words: Sequence[str]) -> np.ndarray:
    """Mark the terms that are one of `words`, or two of them run together as in a hashtag."""
    known = {*words, *map("".join, permutations(words, 2))}
    return np.array([word in known for word in vocabulary], bool)


def _one_line(words: list[str]) -> list[str]:
    """Keep the first words that fit on a line of a card, and at least one."""
    used = np.cumsum([len(word) + 3 for word in words])
    count = max(1, int(np.sum(used <= defaults.TELLING_CHARACTERS)))
    return [word.replace("_", " ") for word in words[:count]]


def _thumbnails(paths: Sequence[Path], progress: Progress) -> list[bytes]:
    thumbnails = []
    for path in paths:
        try:
            thumbnails.append(thumbnail(path))
        except Unreadable as reason:
            progress.warn(f"The report lacks the typical photo '{path}': {reason}.")
    return thumbnails


def _settings(result: Result) -> list[tuple[str, str]]:
    settings = {"streets": result.streets.name, **result.settings}
    modalities, guides = settings.pop("modalities"), settings.pop("guides")
    unused = ("alpha", "beta", "n_iter", "random_state") if result.model.method == METHOD else ()
    rows = [(key, value) for key, value in settings.items() if key not in unused]
    rows += [(modality.pop("name"), modality) for modality in modalities]
    return [(key, _setting_text(value)) for key, value in rows + [("guided type", guide) for guide in guides]]


def _setting_text(value: Any) -> str:
    if isinstance(value, Mapping | list | tuple) and len(value) > defaults.LISTED_VALUES:
        return f"{len(value):,} values"
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {text}" for key, inner in value.items() if (text := _setting_text(inner)))
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting_text, value))
    text = "automatic" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
    # The report is handed on, and its readers need not learn the folders of the author's disk.
    return PureWindowsPath(text).name if PureWindowsPath(text).root else text
