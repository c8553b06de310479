"""Find a city's themes, or apply a saved model's: each road takes the theme that stands out most there."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from ..features.street_data import StreetData
from ..progress import QUIET, Progress
from ..utils.arrays import group_argmax
from .clustering import PRIORITY, Candidates
from .excess import SIGNIFICANT, TermCounts
from .naming import name_theme
from .street_themes import StreetThemes
from .subjects import is_everyday, nightlife_terms, subject_of
from .theme import Theme

# A window needs this many independent mentions, however rare the word is.
_MIN_COUNT = 3.5
# Posts about one event are not independent, so a theme of text must peak this many nats higher.
_TEXT_PENALTY = 5.5
# So must one of everyday venues, such as supermarkets.
_EVERYDAY_PENALTY = 6.0
# A theme is dropped if it wins less than this share of its excess, or its streets have too few mentions.
# Only some venues state a finer category, so fewer of those will do.
_MIN_WON_SHARE, _MIN_MENTIONS, _MIN_AUTHORS = 0.35, {"categories": 4.5, "details": 2.9}, 5.5
# One subject covers at most this share of the network, or in a town so many metres.
_MAX_COVER, _ALWAYS_ALLOWED_M = 0.035, 4000.0
# A word with this share of its source, usually "restaurant", says little. It has half the priority, and so
# have everyday venues and artworks.
_COMMON_SHARE = 0.12


def find_themes(data: StreetData, progress: Progress = QUIET) -> StreetThemes:
    """Find what the streets are known for."""
    testing, assigning, naming = progress.stages("Testing words", "Assigning themes", "Naming themes")
    counts = TermCounts.of(data, testing.paused())
    candidates = Candidates.of(counts, testing)
    clusters = candidates.clusters()
    scores, peaks = _score_roads(counts, clusters, assigning)
    kept = np.flatnonzero(peaks >= [_peak_needed(counts, terms[0]) for terms, _ in clusters])
    kept = kept[_keep_distinct(counts, [clusters[index][0] for index in kept], scores[kept])]
    cores = [clusters[index][0] for index in kept]

    # Clusters of one subject, such as bars and pubs, are named together and so become one theme.
    subjects = [subject_of(counts, core[0]) for core in cores]
    labels = _limit_cover(scores[kept], subjects, data.graph.roads.lengths)
    taken, named = set(chain(*cores)), {}
    for subject in naming.each(dict.fromkeys(subjects)):
        members = [label for label, own in enumerate(subjects) if own == subject]
        roads, core = np.isin(labels, members), dict.fromkeys(chain(*(cores[label] for label in members)))
        others = [term for term in candidates.describing(roads, cores[members[0]][0]) if term not in taken]
        if subject == "restaurant":
            # Pubs are in every district, so they may stand out only on a restaurant quarter as a whole.
            core |= dict.fromkeys(term for term in nightlife_terms(counts) if term not in taken)
        named[subject] = name_theme(counts, list(core), others, roads)
    themes = [
        Theme(*named[subject], [counts.terms[term] for term in core], clusters[index][1])
        for subject, core, index in zip(subjects, cores, kept, strict=True)
    ]
    return StreetThemes(themes, labels, counts.without_matrices())


def apply_themes(themes: Sequence[Theme], data: StreetData, progress: Progress = QUIET) -> StreetThemes:
    """Give roads the themes of a saved model, where the themes' words stand out in this data."""
    counts = TermCounts.of(data, progress.paused())
    clusters = [(counts.find(theme.core), theme.threshold) for theme in themes]
    subjects = [subject_of(counts, terms[0]) if terms else "" for terms, _ in clusters]
    scores = _score_roads(counts, clusters, progress)[0]
    labels = _limit_cover(scores, subjects, data.graph.roads.lengths)
    return StreetThemes(themes, labels, counts.without_matrices())


def _score_roads(
    counts: TermCounts, clusters: Sequence[tuple[list[int], float]], progress: Progress
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Return themes x roads of scores, where a theme is significant, and each theme's highest ratio."""
    thresholds = np.array([threshold for _, threshold in clusters])
    found = counts.significant([terms for terms, _ in clusters], thresholds, _MIN_COUNT, progress)
    factors, peaks = SIGNIFICANT / thresholds, np.zeros(len(clusters))
    np.maximum.at(peaks, found.subject, found.ratio * factors[found.subject])
    priorities = np.array([_priority(counts, terms[0]) if terms else 0 for terms, _ in clusters])
    scores = found.score * (factors * priorities)[found.subject]
    shape = len(clusters), counts.counts.shape[1]
    return sparse.csr_matrix((scores, (found.subject, found.road)), shape), peaks


def _priority(counts: TermCounts, anchor: int) -> float:
    is_common = (
        counts.shares[anchor] > _COMMON_SHARE or is_everyday(counts, anchor) or counts.is_artwork(anchor)
    )
    return PRIORITY[counts.terms[anchor].kind] * (0.5 if is_common else 1)


def _peak_needed(counts: TermCounts, anchor: int) -> float:
    """Return the ratio that a new theme must reach somewhere: a Bonferroni bound on its source's tests."""
    mentions = counts.exposure[:, counts.source_of[anchor]].sum()
    penalty = _EVERYDAY_PENALTY * is_everyday(counts, anchor)
    return np.log(max(mentions, 1)) - 1.5 + (penalty if counts.terms[anchor].is_category else _TEXT_PENALTY)


def _best_themes(scores: sparse.csr_matrix) -> np.ndarray:
    """Return each road's highest-scoring theme, or -1."""
    entries, labels = scores.tocoo(), np.full(scores.shape[1], -1)
    best = group_argmax(entries.col, entries.data.round(4))
    labels[entries.col[best]] = entries.row[best]
    return labels


def _limit_cover(scores: sparse.csr_matrix, subjects: list[str], lengths: np.ndarray) -> np.ndarray:
    """Return each road's theme, or -1. A subject that is all over the city keeps only its best roads."""
    labels = _best_themes(scores)
    allowed = max(_MAX_COVER * lengths.sum(), _ALWAYS_ALLOWED_M)
    roads = np.flatnonzero(labels >= 0)
    if len(roads):
        roads = roads[np.argsort(-np.asarray(scores[labels[roads], roads]).ravel(), kind="stable")]
    for subject in set(subjects):
        own = roads[np.array(subjects)[labels[roads]] == subject]
        labels[own[np.cumsum(lengths[own]) > allowed]] = -1
        roads = roads[labels[roads] >= 0]
    return labels


def _keep_distinct(counts: TermCounts, cores: list[list[int]], scores: sparse.csr_matrix) -> np.ndarray:
    """Drop the themes that only fringe others, the worst first. Return the rest, the strongest first."""
    lengths, kept = counts.data.graph.roads.lengths, np.flatnonzero(scores.getnnz(axis=1))
    while len(kept):
        entries, labels = scores[kept].tocoo(), _best_themes(scores[kept])
        won_metres = lengths[entries.col] * (labels[entries.col] == entries.row)
        won = np.bincount(entries.row, entries.data * won_metres)
        shares = won / np.bincount(entries.row, entries.data * lengths[entries.col])
        mentions = np.array([counts.mentions_on(labels == i, cores[theme]) for i, theme in enumerate(kept)])
        needed = [_MIN_MENTIONS.get(counts.terms[cores[theme][0]].kind, _MIN_AUTHORS) for theme in kept]
        failing = (shares < _MIN_WON_SHARE) | (mentions < needed)
        if not failing.any():
            return kept[np.argsort(-won, kind="stable")]
        kept = kept[~(failing & (shares <= np.median(shares[failing])))]
    return kept
