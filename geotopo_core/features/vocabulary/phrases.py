"""Find the venue categories and the words that a search phrase means, and name a category in a legend."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from ...data import read_table
from ...defaults.venues import SHOP_GROUPS
from ..words.lexicon import Words, plain_words
from .english import english_group
from .languages import read_names, singular_keys
from .schemes import interpret, recognise_schemes

# The words that a category must have, and its group, or "" for any.
_Target = tuple[set[str], str]
# Words that do not narrow a subject down.
_FILLERS = frozenset(
    plain_words("shop store dealer retail the a of for to with street district quarter area place good best")
)
_PROPER_ADJECTIVE = re.compile(
    r"(?:\w+(?:ese|[ie]an|can|ish|dhist|oist|stani)|french|greek|thai|german|hindu)\b"
)


def categories_meant(phrase: str, categories: Sequence[str], schemes: Sequence[str] = ()) -> list[str]:
    """Return those of `categories` that a phrase such as "bookshops", "guitars" or "going out" means.

    Both may be in any language. `schemes` are the layer's, and are recognised if not given.
    """
    schemes = tuple(schemes or recognise_schemes(dict.fromkeys(categories, 1)))
    meanings = [interpret(category, schemes) for category in categories]
    words = [
        {*plain_words(f"{category.rpartition('>')[2]} {meaning.english} {legend_label(meaning.english)}")}
        for category, meaning in zip(categories, meanings, strict=True)
    ]

    def matching(targets: list[_Target]) -> set[int]:
        return {
            index
            for index, meaning in enumerate(meanings)
            if any(needed <= words[index] and group in ("", meaning.group) for needed, group in targets)
        }

    meant: set[int] = set()
    for subject in re.split(r",|\band\b|\bor\b", phrase):
        # "Tiny bars" are bars, but a city without Korean restaurants has no "Korean food".
        for reading in _readings(subject):
            alternatives = _targets(reading)
            found = next(filter(None, map(matching, alternatives)), set())
            meant |= found
            if found or any(group for _, group in alternatives[0]):
                break
    return [categories[index] for index in sorted(meant)]


def synonyms_of(phrase: str) -> set[str]:
    """Return single lower-case words, in the main languages, for what a phrase means."""
    for reading in _readings(phrase):
        names = _subjects().get(plain_words(reading), "").partition("|")[0].split()
        indices = [_by_name().get(plain_words(name), -1) for name in names] or _search(reading)
        found = {word for index in indices if index >= 0 for word in read_names("categories")[index][3]}
        if found or names:
            return found | {name for name in names if name.isalpha()}
    return set()


@lru_cache(maxsize=1 << 14)
def legend_label(category: str) -> str:
    """Return a known category as an English plural, which is the same for "books" and "book_store"."""
    name = category.rpartition(">")[2].rpartition("=")[2].strip().replace("_", " ").lower()
    words, group = plain_words(name), english_group(category)
    index = _by_name().get(
        words, _by_name().get(words[:-1]) if words[-1:] in [("store",), ("shop",)] else None
    )
    if index is not None:
        name = read_names("categories")[index][0]
    elif not group:
        return category
    elif group in (*SHOP_GROUPS, "vacant") and not re.search("(shop|store|market|er)s?$", name):
        name += " shop"
    name = re.sub(r"(?<!department )(?<!variety )(?<!drug)store$", "shop", name)
    name = name.replace("watches shop", "watch shop").replace("hifi", "hi-fi")
    noun, of, rest = name.partition(" of ")
    if not noun.endswith(("s", "ing", "food", "graffiti")):
        noun = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("ch", "sh", "x")) else "s")
    name = re.sub(r"\b(?:ngo|diy|atm|lgbtq|it)(?=s?\b)", lambda acronym: acronym[0].upper(), noun + of + rest)
    name = re.sub(r"^((?:wo)?men|children) ", r"\1's ", name)
    return name.capitalize() if _PROPER_ADJECTIVE.match(name) and " " in name else name


def _readings(phrase: str) -> list[str]:
    """Return the phrase, then its ever shorter endings, then its other words."""
    words = re.sub(r"(?<=\w) (?:food|cuisine)\b", " restaurant", phrase.casefold()).split()
    telling = [word for word in words if not _FILLERS.issuperset(plain_words(word))]
    endings = [" ".join(telling[start:]) for start in range(len(telling))]
    return list(dict.fromkeys([phrase, " ".join(words), *endings, *reversed(telling)]))


def _targets(reading: str) -> list[list[_Target]]:
    """Return the targets of a reading, and then any broader ones."""
    if listed := _subjects().get(plain_words(reading)):
        named = [[(name, english_group(name)) for name in names.split()] for names in listed.split("|")]
    else:
        entries = [read_names("categories")[index] for index in _search(reading)]
        named = [[(name, group) for first, group, others, _ in entries for name in (reading, first, *others)]]
    return [
        [
            (words, group)
            for name, group in names or [(reading, "")]
            if (words := {*plain_words(name)} - _FILLERS)
        ]
        for names in named
    ]


def _search(reading: str) -> list[int]:
    """Return the table's categories that have this English name or synonym, or this name in any language."""
    words, search = plain_words(reading), read_names("search")
    if words in _by_name():
        return [_by_name()[words]]
    foreign = [] if english_group(reading) else [f"{key}*" for key in singular_keys(reading)]
    return next(filter(None, map(search.get, [" ".join(words), *foreign])), [])


@cache
def _by_name() -> dict[Words, int]:
    """Map each English name to its category in the table. Main names come before other names."""
    entries = list(enumerate(read_names("categories")))[::-1]
    others = {plain_words(name): index for index, entry in entries for name in entry[2]}
    return others | {plain_words(entry[0]): index for index, entry in entries}


@cache
def _subjects() -> dict[Words, str]:
    subjects = read_table("english")["subjects"].items()
    return {plain_words(phrase): names for phrases, names in subjects for phrase in phrases.split()}
