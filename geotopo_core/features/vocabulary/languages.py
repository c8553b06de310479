"""Recognise the language of a field of categories, and translate its names to English categories.

scripts/build_vocabulary.py builds the table. Its keys are as `stem_words` gives them.
"""

import json
import re
import unicodedata
import zipfile
from collections.abc import Mapping
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ...data import VENUE_NAMES
from ...defaults import venues as defaults
from ...defaults.osm import FURNITURE
from .english import exact_group

_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u0655'’ʼ]")
_LETTERS = str.maketrans("øłđıæœðþةى", "oldiaodtهي") | {code: code - 0x60 for code in range(0x30A1, 0x30F7)}
_ENDING = re.compile(r"(?<=\w{3})(?!ei\b)[aeiouyаеиоуыьэюяіαεηιουω]*[sσ]?(?= |$)")
# Thai, Japanese, Chinese and Korean, in which a word may start anywhere.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")
_ASIDE = re.compile(
    r"[(（].*?[)）]|\b(?:except[oe]?|exceto|exclus\w+|esclus\w+|eccetto|sauf|hors|ohne|ausgenommen|kromě|okrem"
    r"|z wyłączeniem|hariç|кроме|undtagen|unntatt|utom|išskyrus|izņemot|osim|razen|εκτός)\b.*",
    re.IGNORECASE,
)
_PLURALS = ("en", "n", "er", "ar", "or", "t", "k", "d", "ler", "lar", "ים")
_UNVOICED = {"v": "f", "z": "s"}
_MAX_KEY_LETTERS = 40
_SAMPLE = 300
# A substring is a short or a long part of a word, or whole words.
_SHORT, _LONG, _WHOLE = 1, 2, 3


class Kind(IntEnum):
    """The role of a word in a longer name."""

    GENERAL = 0  # "services", which decides only if nothing else is known
    SHOP = 1  # "shop" or "retail", after which the goods decide
    SYNONYM = 2
    NAME = 3
    STEM = 4  # this project's own word, which is safe at the start or the end of a longer one
    DECISIVE = 5  # "wholesale", which decides wherever it stands


_WEAK = (Kind.GENERAL, Kind.SYNONYM)
# The other kinds rank at 1 or 3.
_FIXED_RANKS: dict[Kind, int] = {Kind.GENERAL: 0, Kind.SHOP: 2, Kind.DECISIVE: 4}


class Entry(NamedTuple):
    """What a word means."""

    category: str
    group: str
    kind: Kind


def stem_words(text: str) -> str:
    """Return the words without case, accents or final vowels and s, so that "Cafés" equals "cafe"."""
    bare = unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()))
    # Umlauts may be typed as ae, oe and ue. Arabic joins its article to the word.
    bare = re.sub(r"(?<=[aou])e|\bال", "", bare.translate(_LETTERS))
    # French plurals: "jeux", "cadeaux", "hôpitaux".
    bare = re.sub(r"aux\b", "al", re.sub(r"(?:(?<=[eo]u)|(?<=eau))x\b", "", bare))
    return _ENDING.sub("", " ".join(re.findall(r"(?:[^\W_]|[\u0900-\u0eff])+", bare)))


def singular_keys(name: str) -> list[str]:
    """Return a name's key, then what the key would be if its ending were that of a plural."""
    stem = stem_words(name)
    cut = (_ENDING.sub("", stem.removesuffix(ending)) for ending in _PLURALS if stem.endswith(ending))
    keys = [key for key in cut if len(key) > 2]
    # Dutch plurals: "bioscopen" of "bioscoop", "bedrijven" of "bedrijf", "huizen" of "huis".
    doubled = [re.sub(r"([aeou])(?=[^aeiou]$)", r"\1\1", key) for key in keys]
    unvoiced = [stem_words(key[:-1] + _UNVOICED[key[-1]]) for key in keys if key[-1] in _UNVOICED]
    return list(dict.fromkeys([stem, *keys, *doubled, *unvoiced]))


def recognise_language(counts: Mapping[str, float]) -> str | None:
    """Return the language in which most rows' categories are known, if enough are."""
    sample = sorted(counts, key=lambda category: (-counts[category], category))[:_SAMPLE]
    stems = [stem_words(category) for category in sample]
    parts = [_parts(stem) for stem in stems]
    scores = {}
    for language in read_names("languages"):
        table, score = read_names(language), 0.0
        for category, stem, own in zip(sample, stems, parts, strict=True):
            # A listed name inside a longer one is weaker evidence, and a synonym or a general word is none.
            inside = (key for key in own.keys() & table.keys() if table[key] % len(Kind) not in _WEAK)
            letters = sum(len(key) for key in inside if len(key) > 3 or _UNSPACED.match(key))
            score += counts[category] * (1 if stem in table else min(2 * letters / max(len(stem), 1), 0.8))
        scores[language] = score / sum(map(counts.__getitem__, sample))
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= defaults.MIN_LANGUAGE_SCORE else None


def translate_name(category: str, language: str) -> Entry | None:
    """Return the meaning of a category that is listed as a whole, in the singular or the plural."""
    table, keys = read_names(language), singular_keys(category)
    entry = next((_entry(table[key]) for key in keys if key in table), None)
    # An English name yields only to the very name in the other language, and not to a look-alike.
    is_sure = entry and keys[0] in table and entry.kind not in _WEAK
    return entry if is_sure or not exact_group(category) else None


def translate_words(category: str, language: str) -> Entry | None:
    """Return the meaning of a category from the known words in it, which may be parts of compounds."""
    stems, table = singular_keys(_ASIDE.sub(" ", category)), read_names(language)
    return next(filter(None, (_deciding_word(stem, table) for stem in stems)), None)


def _deciding_word(stem: str, table: Mapping[str, int]) -> Entry | None:
    parts, is_title = _parts(stem), stem.count(" ") > 1 and not _UNSPACED.search(stem)
    # The longer a text, the likelier a part of a word matches by chance.
    needed = {Kind.SYNONYM: _WHOLE if is_title else _LONG, Kind.NAME: _WHOLE if is_title else _SHORT}
    found = {key: _entry(table[key]) for key in sorted(parts.keys() & table.keys())}
    found = {key: entry for key, entry in found.items() if parts[key] >= needed.get(entry.kind, _SHORT)}
    # A chance likeness must not leave a venue out: "bancaire" is no bench.
    found = {
        key: entry
        for key, entry in found.items()
        if entry.group != FURNITURE or entry.kind == Kind.STEM or key == stem
    }
    # A word inside a longer known one does not count: "Handel" in "Grosshandel".
    covered = {key: sum(stem.count(other) for other in found if key in other != key) for key in found}
    found = {key: entry for key, entry in found.items() if stem.count(key) > covered[key]}
    is_shop = any(entry.kind == Kind.SHOP for entry in found.values())
    ranks: dict[str, tuple[int, float]] = {}
    for key, (name, group, kind) in found.items():
        # In a shop the goods decide. Elsewhere they do not: a "Schuhmuseum" is a museum.
        fits = group in defaults.SOLD_GROUPS if is_shop else group not in defaults.SHOP_GROUPS
        if kind in _FIXED_RANKS:
            # A shop may sell "manufactured goods".
            if not (is_shop and kind == Kind.DECISIVE and "wholesale" not in name and stem.index(key)):
                ranks[key] = _FIXED_RANKS[kind], len(key)
        elif not is_title:
            ranks[key] = (
                3 if fits and (is_shop or kind != Kind.SYNONYM) else 1,
                len(key) + 3 * (kind != Kind.SYNONYM),
            )
        elif fits or stem.count(" ") < 4:
            # A title names its main activity first.
            ranks[key] = 3 if fits else 1, 1000 * (kind != Kind.SYNONYM) - stem.index(key) + len(key) / 100
    return found[max(ranks, key=ranks.__getitem__)] if ranks else None


def _parts(stem: str) -> dict[str, int]:
    """Return the substrings that may be words, each as `_SHORT`, `_LONG`, `_WHOLE` or 0 for too short."""
    parts: dict[str, int] = {}
    is_unspaced, padded = bool(_UNSPACED.search(stem)), f" {stem[:200]} "
    gaps = {at for at, letter in enumerate(padded) if letter == " "}
    for start in range(1, len(padded)):
        stops, starts_word = range(start + 1, min(start + _MAX_KEY_LETTERS, len(padded))), start - 1 in gaps
        for stop in stops if starts_word or is_unspaced else gaps.intersection(stops):
            part, length = padded[start:stop], stop - start
            if is_unspaced:
                level = _LONG if length > 1 else _SHORT * (stop in gaps)
            elif starts_word and stop in gaps and length > 2:
                level = _WHOLE
            elif start - 2 in gaps:
                # One letter is no first part of a compound: "bruin" is no ruin.
                level = 0
            else:
                level = _LONG if length > 4 else _SHORT * (length == 4)
            parts[part] = max(level, parts.get(part, 0))
    return parts


@cache
def _entry(code: int) -> Entry:
    index, kind = divmod(code, len(Kind))
    name, group, *_ = read_names("categories")[index]
    return Entry(name, group, Kind(kind))


@lru_cache(maxsize=6)
def read_names(member: str) -> Any:
    """Read one part of the table: a language's names, "languages", "categories" or "search"."""
    with zipfile.ZipFile(VENUE_NAMES) as archive:
        return json.loads(archive.read(f"{member}.json"))
