"""A theme's telling words and its name, from what stands out on its own streets."""

from collections.abc import Sequence

import numpy as np

from .clustering import MEMBER_RATIO, PRIORITY
from .excess import Term, TermCounts
from .street_themes import main_streets
from .subjects import cuisine_of_term

_MAX_WORDS = 8
# A word of text needs this many authors on a theme's streets to be shown.
_MIN_AUTHORS = 3.5
# A second category is named if it has this share of the first one's venues.
_SECOND_SHARE = 0.25
# A word is shown as its phrase, "coit tower" for "coit", if the phrase has this share of its mentions.
_PHRASE_SHARE = 0.6


def name_theme(
    counts: TermCounts, core: Sequence[int], others: Sequence[int], roads: np.ndarray
) -> tuple[str, list[Term]]:
    """Return a theme's name and its words, the best first. `roads` marks its roads.

    The name comes from the `core` terms, and the `others` may describe it.
    """
    terms = [*core, *others]
    ratios, mentions = counts.ratios_on(roads, terms), counts.counts[terms] @ roads
    ranks = (ratios * [PRIORITY[counts.terms[term].kind] for term in terms]).round(4)
    first = int(ranks[: len(core)].argmax())
    is_category = np.array([counts.terms[term].is_category for term in terms])
    shown = (ratios >= MEMBER_RATIO) & (is_category | (mentions >= _MIN_AUTHORS))
    order = [first, *(i for i in np.argsort(-ranks, kind="stable") if shown[i] and i != first)]
    found = {counts.terms[terms[index]]: mentions[index] for index in order}
    phrases = [_as_phrase(term, found) for term in found if term.kind != "photos"]
    words = [term for term in dict.fromkeys(phrases) if not any(_is_part(term, other) for other in phrases)]

    if counts.terms[terms[first]].kind == "photos":
        streets = main_streets(counts.data.graph, roads)
        name = f"The look of {streets[0]}" if streets else "A look of its own"
    elif is_category[first]:
        alike = counts.source_of[terms] == counts.source_of[terms[first]]
        alike &= mentions >= _SECOND_SHARE * mentions[first]
        large = [index for index in order if index < len(core) and alike[index]]
        large.sort(key=lambda index: -round(mentions[index]))
        labels = list(dict.fromkeys(counts.label(terms[index]) for index in large))
        cuisine, *other_cuisines = {cuisine_of_term(counts, terms[index]) for index in large}
        name = f"{cuisine} restaurants" if cuisine and labels[1:] and not other_cuisines else _join(labels)
    else:
        name = " ".join(word.capitalize() for word in phrases[0].word.split())
    return name[:1].upper() + name[1:], words[:_MAX_WORDS]


def _as_phrase(term: Term, mentions: dict[Term, float]) -> Term:
    """Extend a word of text on both sides, for as long as a pair of words holds most of its mentions."""
    if term.kind != "text":
        return term
    words, needed = term.word.split(), _PHRASE_SHARE * mentions[term]
    pairs = [
        other.word.split() for other, count in mentions.items() if other.kind == "text" and count >= needed
    ]
    for _ in range(2):
        for left, right in (pair for pair in pairs if len(pair) == 2):
            if left == words[-1] and right not in words:
                words.append(right)
            elif right == words[0] and left not in words:
                words.insert(0, left)
    return term._replace(word=" ".join(words))


def _is_part(term: Term, other: Term) -> bool:
    return term.kind == other.kind == "text" and term != other and f" {term.word} " in f" {other.word} "


def _join(labels: list[str]) -> str:
    """Join the first two labels, as in "clothes and shoe shops" or "art dealers and galleries"."""
    if len(labels) < 2 or " and " in labels[0] + labels[1]:
        return labels[0]
    first, second = (label.split() for label in labels[:2])
    if first[1:] and second[1:]:
        if first[-1] == second[-1]:
            first.pop()
        elif first[0] == second[0]:
            second.pop(0)
    return " ".join([*first, "and", *second])
