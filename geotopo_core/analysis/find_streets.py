"""Search for streets by a phrase, such as "antiques" or "quiet leafy"."""

import re
from collections.abc import Sequence

import numpy as np

from ..errors import GeoTopoError, Option
from ..features.street_data import StreetData
from ..io.layer import LayerLike
from ..osm.town import Town
from ..progress import QUIET, Progress
from ..render.style.symbology import by_range
from ..street_types.loading import Source, load_street_data
from ..themes.matching import Match, match_phrases
from ..themes.qualities import measure_quality, split_qualities
from ..themes.street_themes import main_streets
from .answer import Answer, format_length

_WORDS_LISTED = 12
_ALIASES = {"gt_score": "Score", "gt_why": "Evidence"}
# The best streets, and the next so many, are drawn more boldly than the rest.
_RANK_BREAKS, _COLOURS, _WIDTHS = (10, 50), ("#b8005c", "#f2662b", "#f5b83d"), (6, 4.2, 2.4)


def find_streets(
    phrase: str,
    streets: LayerLike | Town,
    modalities: Sequence[Source] = (),
    *,
    street_fields: Sequence[str] = (),
    progress: Progress = QUIET,
) -> Answer:
    """Rank the streets where the subject of a phrase stands out.

    Parameters
    ----------
    phrase : a subject such as "bookshops" or "going out", qualities such as "quiet leafy", or both.
    streets, modalities, street_fields : as for `discover`. An OpenStreetMap extract alone will do.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : the matching streets with their own fields, the best first, with `gt_rank` from 1, `gt_score`
        and the evidence as `gt_why`. Its `summary` says what the phrase was taken to mean. With too little
        evidence it has no rows.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> found = gt.find_streets("clothes shops", TOWN)
    >>> "Mannerheimintie" in found.texts("name")
    True
    >>> found.to_file("clothes.gpkg")
    """
    if not isinstance(phrase, str) or not any(map(str.isalnum, phrase)):
        raise GeoTopoError(Option("phrase"), " must be some words, such as 'bookshops' or 'quiet leafy'.")
    if negation := re.search(r"(?i)(?<![\w-])(not|no|without)\s", phrase):
        raise GeoTopoError(
            Option("phrase"), f" cannot say '{negation[1]}'. Name what you want, such as 'quiet' or 'bars'."
        )
    loading, searching = progress.stages("Reading the layers", "Searching the streets")
    data = load_street_data(streets, modalities, street_fields=street_fields, progress=loading)
    if data.is_empty:
        raise GeoTopoError("There is nothing to search in. Give venues, texts, buildings or land.")
    graph, (names, subject) = data.graph, split_qualities(phrase.strip())
    qualities = [measure_quality(data, name) for name in names]
    match = match_phrases(data, [subject], searching) if subject else None
    scores = match.scores.copy() if match else np.ones(len(graph.roads))
    for quality in qualities:
        scores *= quality.degrees * (quality.degrees >= 0.5)

    rows, roads = _rank_rows(data, scores)
    clauses = [match.reasons(roads.tolist())] if match else []
    clauses += [list(map(quality.reason, roads)) for quality in qualities]
    added = {
        "gt_rank": np.arange(1, len(rows) + 1),
        "gt_score": scores[roads].round(3),
        "gt_why": np.array(["; ".join(filter(None, parts)) for parts in zip(*clauses, strict=True)], object),
    }
    found = Answer.of("found streets", graph.streets.take(rows), added, data.files)
    first, second = _RANK_BREAKS
    labels = [f"Rank 1 to {first}", f"Rank {first + 1} to {second}", "Further matches"]
    symbology = by_range(added, "gt_rank", _RANK_BREAKS, labels=labels, colours=_COLOURS, widths=_WIDTHS)
    style = {"aliases": _ALIASES, "outline": "#ffffff", "named": f"gt_rank <= {second}"}
    return found.described(_summary(phrase, names, match, data, scores), symbology, progress, **style)


def _rank_rows(data: StreetData, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that lie on a road with a score, the best first, and the best road of each."""
    pairs = data.graph.road_metres.tocoo()
    order = np.lexsort((pairs.row, -scores[pairs.col].round(6)))[: np.count_nonzero(scores[pairs.col])]
    best = order[np.sort(np.unique(pairs.row[order], return_index=True)[1])]
    return pairs.row[best], pairs.col[best]


def _summary(
    phrase: str, qualities: list[str], match: Match | None, data: StreetData, scores: np.ndarray
) -> str:
    if match and not match.terms:
        return f"No venue or word in the data means '{phrase}', so no street was found. Try other words."
    words = match.words if match else []
    meant = ", ".join([*qualities, *words[:_WORDS_LISTED]]) + " and more" * (len(words) > _WORDS_LISTED)
    if scores.any():
        lengths = data.graph.roads.lengths
        best = ", ".join(main_streets(data.graph, scores**2 * lengths))
        outcome = f"It stands out on {format_length(lengths[scores > 0].sum())}"
        outcome += f", above all on {best.rstrip('.')}" if best else ""
    elif match and not match.scores.any():
        outcome = f"There is too little evidence that it stands out on any street ({match.total:,} in all)"
    else:
        outcome = "No street has all of that"
    return f"'{phrase}' was taken to mean: {meant}. {outcome}."
