"""Rebuild geotopo_core/data/vocabulary/names.zip from the iD editor's presets and vocabulary_words.toml.

    npm pack @openstreetmap/id-tagging-schema@6.19.2 && tar xzf openstreetmap-id-tagging-schema-6.19.2.tgz
    python scripts/build_vocabulary.py package/dist

The archive holds JSON:

- categories: for each, its English name, its group, its other English names, and its names as single words in
  the main languages.
- one member for each language, from a key (see `stem_words`) to its category * len(Kind) + its Kind.
- search: from a key in English or a main language to all the categories that it may mean.
"""

import json
import re
import sys
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from geotopo_core.data import VENUE_NAMES
from geotopo_core.defaults.osm import FURNITURE, PLACE_GROUPS, PLACE_KEYS
from geotopo_core.defaults.venues import PARKS
from geotopo_core.features.vocabulary.english import english_group, exact_group
from geotopo_core.features.vocabulary.languages import Kind, stem_words
from geotopo_core.features.words.lexicon import plain_words

# Venues that OpenStreetMap does not file under one of PLACE_KEYS.
OTHER_PRESETS = re.compile(
    r"education/|public_transport/station_(train|subway|bus)$|man_made/works$|landuse/(cemetery|brownfield)$"
    r"|building/(dormitory|warehouse)$|highway/bus_stop$|aeroway/aerodrome$"
)
# The English names that a legend should use, and further ones.
RENAMED = {
    "amenity/pharmacy": ["pharmacy"],
    "amenity/theatre": ["theatre"],
    "shop/art": ["art dealer"],
    "shop/chemist": ["drugstore"],
    "shop/doityourself": ["DIY store"],
    "shop/bag": ["bag shop"],
    "shop/anime": ["anime shop"],
    "shop/kitchen": ["kitchen shop"],
    "shop/religion": ["religious goods shop"],
    "shop/jewelry": ["jewellery shop"],
    "shop/beauty": ["beauty salon"],
    "public_transport/station_train": ["train station", "station"],
}
MAIN_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt", "pl", "sv", "fi", "ru", "tr", "ja", "zh", "ko")
TITLE_LANGUAGES = (
    *("bg", "cs", "da", "de", "el", "es", "et", "fi", "fr", "hr", "hu", "it"),
    *("lt", "lv", "mt", "nl", "no", "pl", "pt", "ro", "sk", "sl", "sv", "tr"),
)
# The entries of vocabulary_words.toml that serve several languages.
SHARED = ("international", "titles")
MIN_NAMES = 150
# A synonym must point to one group with this share of its votes. "Food" points to many.
MIN_AGREEMENT = 0.55
# A search ignores a synonym of more categories than this.
MAX_SEARCH_CATEGORIES = 6
MARKS = {"!": Kind.DECISIVE, "$": Kind.SHOP, "~": Kind.GENERAL}

Category = list[Any]
# A word's text, its category's number, its kind, and how strongly it points to that category.
Vote = tuple[str, int, Kind, float]


def main(folder: Path) -> None:
    presets = json.loads((folder / "presets.json").read_text("utf-8"))
    texts = read_translations(folder)
    wanted = sorted(key for key in presets if key.split("/")[0] in PLACE_KEYS or OTHER_PRESETS.match(key))
    keys = [key for key in wanted if "name" in texts["en"][0].get(key, {})]
    categories = [describe(key, presets, texts["en"]) for key in keys]
    own = tomllib.loads(Path(__file__).with_name("vocabulary_words.toml").read_text("utf-8"))
    international, titles = (elect(list(own_votes(own.pop(key), categories)), categories) for key in SHARED)
    members: dict[str, Any] = {}
    search: dict[str, set[int]] = defaultdict(set)
    # In a tie between two languages the earlier wins, so those with words of our own come first.
    for language in dict.fromkeys([*own, *sorted(texts)]):
        votes = list(preset_votes(keys, presets, categories, texts.get(language, [])))
        if language in own or sum(kind == Kind.NAME for _, _, kind, _ in votes) >= MIN_NAMES:
            votes += own_votes(own.get(language, ""), categories)
            table = elect(votes, categories)
            named = {key: code for key, code in table.items() if code % len(Kind) != Kind.SYNONYM}
            members[language] = (
                (titles if language in TITLE_LANGUAGES else {}) | table | international | named
            )
            add_to_search(search, votes, categories, language, members[language])
    del members["en"]
    members |= {"languages": list(members), "categories": categories}
    members["search"] = {key: sorted(found) for key, found in sorted(search.items())}
    with zipfile.ZipFile(VENUE_NAMES, "w") as archive:
        for name, content in members.items():
            text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
            archive.writestr(zipfile.ZipInfo(f"{name}.json"), text, zipfile.ZIP_DEFLATED, 9)
    sys.stdout.write(f"{len(categories)} categories in {len(members['languages'])} languages\n")


def read_translations(folder: Path) -> dict[str, list[dict[str, Any]]]:
    """Return the presets' texts for each language: its own, then those of its regional variants."""
    texts = defaultdict(list)
    locales = [path.name.removesuffix(".min.json") for path in (folder / "translations").glob("*.min.json")]
    for locale in sorted({*locales} - {"index"}):
        content = json.loads((folder / "translations" / f"{locale}.min.json").read_text("utf-8"))[locale]
        language = "zh" if locale in ("gan", "yue") else re.split("[-@]", locale)[0]
        texts[language].append(content.get("presets", {}).get("presets", {}))
    return texts


def describe(key: str, presets: dict[str, Any], english: list[dict[str, Any]]) -> Category:
    """Return a preset's entry among the categories."""
    names = [name.removesuffix(" Grounds") for texts in english for name in names_of(texts.get(key, {}))]
    tags, names = presets[key]["tags"], [*RENAMED.get(key, []), *names]
    tag = "=".join(key.split("/")[:2])
    value = tag.partition("=")[2].replace("_", " ")
    general = PLACE_GROUPS.get(f"{key.split('/')[0]}=*")
    # A listed tag has its group. Another is read as its value would be in a field of categories.
    by_words = (
        "" if key.startswith(("shop", "office", "craft")) else exact_group(value) or english_group(names[0])
    )
    group = (
        exact_group(value) if value == "garden" else PLACE_GROUPS.get(tag) or by_words or general or "other"
    )
    # A bare value names the shop where there is one, and a bare sport names its pitch.
    is_plain = (
        len(tags) == 1 and english_group(value) == group and f"shop/{key.split('/')[-1]}" not in presets
    )
    is_telling = is_plain or (key.startswith("shop/") and len(tags) == 1) or key.startswith("leisure/pitch/")
    value = tags.get("sport", value).replace("_", " ")
    others = dict.fromkeys(name.lower() for name in [*names[1:], *[value] * is_telling])
    return [names[0].lower(), group, list(others), []]


def names_of(texts: dict[str, str]) -> list[str]:
    """Return a preset's name and aliases. A translator may give two in one: "Pub (latam) / Bar (es)"."""
    joined = re.sub(r"\s*[(（].*?[)）]", "", f"{texts.get('name', '')}\n{texts.get('aliases', '')}")
    return [name.strip() for name in re.split(r"\n| / |[;・、]", joined) if name.strip()]


def preset_votes(
    keys: list[str], presets: dict[str, Any], categories: list[Category], variants: list[dict[str, Any]]
) -> Iterator[Vote]:
    for index, key in enumerate(keys):
        # Common kinds of venue count for more than rare ones and sub-kinds.
        weight = (3 if "=".join(key.split("/")) in PLACE_GROUPS else 1) / len(presets[key]["tags"])
        weight *= 0.3 if categories[index][1] in (FURNITURE, "other") else 1
        for texts in (variant.get(key, {}) for variant in variants):
            is_shop = key in ("shop", "shop/yes")
            yield from (
                (name, index, Kind.SHOP if is_shop else Kind.NAME, weight) for name in names_of(texts)
            )
            # In a register, goods alone name their shop. A synonym is too unsure to leave a venue out.
            terms = "" if categories[index][1] == FURNITURE else texts.get("terms", "")
            for place, term in enumerate(re.split("[,、،，]", terms)):
                yield (
                    term,
                    index,
                    Kind.SYNONYM,
                    weight / (1 + place / 5) * (4 if key.startswith("shop/") else 1),
                )


def own_votes(text: str, categories: list[Category]) -> Iterator[Vote]:
    """Read one language of vocabulary_words.toml. A category that is no preset is added to `categories`."""
    for entry in filter(str.strip, text.replace("\n", " ").split(";")):
        marked, _, words = entry.strip().partition(":")
        name = marked.lstrip("".join(MARKS))
        group = english_group(name)
        if not group:
            raise ValueError(f"'{name}' is not an English category")
        same = (
            index
            for index, (known, its_group, others, _) in enumerate(categories)
            if its_group == group and name in (known, *others)
        )
        if (index := next(same, len(categories))) == len(categories):
            categories.append([name, group, [], []])
        yield from ((word, index, MARKS.get(marked[0], Kind.STEM), 1000) for word in words.split(","))


def elect(votes: list[Vote], categories: list[Category]) -> dict[str, int]:
    """Give each key one meaning: this project's own, else a preset's name, else a synonym that is clear."""
    by_key = defaultdict(list)
    for text, index, kind, weight in votes:
        by_key[stem_words(text)].append((weight >= 1000, kind != Kind.SYNONYM, index, kind, weight))
    table = {}
    for key, own in sorted(by_key.items()):
        best = [vote for vote in own if vote[:2] == max(own)[:2]]
        groups: dict[str, float] = defaultdict(float)
        for *_, index, _, weight in best:
            groups[categories[index][1]] += weight
        group, support = max(groups.items(), key=lambda pair: pair[1])
        *_, index, kind, _ = max((v for v in best if categories[v[2]][1] == group), key=lambda v: v[-1])
        if (
            key
            and not key.isdigit()
            and (kind != Kind.SYNONYM or support >= MIN_AGREEMENT * sum(groups.values()))
        ):
            table[key] = index * len(Kind) + kind
    return table


def add_to_search(
    search: dict[str, set[int]],
    votes: list[Vote],
    categories: list[Category],
    language: str,
    table: dict[str, int],
) -> None:
    """Add a language's names, and English synonyms too. English keys are as `plain_words` gives them."""
    found: dict[tuple[str, Kind], set[int]] = defaultdict(set)
    for text, index, kind, _ in votes:
        is_elected = table.get(stem_words(text), -1) // len(Kind) == index
        if language == "en":
            if categories[index][1] not in (FURNITURE, PARKS):
                found[" ".join(plain_words(text)), kind].add(index)
        elif kind in (Kind.NAME, Kind.STEM) or (language in MAIN_LANGUAGES and is_elected and len(text) > 6):
            found[f"{stem_words(text)}*", kind].add(index)
        word = text.strip().casefold()
        is_word = kind in (Kind.NAME, Kind.STEM) and word.isalpha() and is_elected
        # A Dutch "café" is a pub, but the word means something else in most texts.
        is_word &= exact_group(word) in ("", categories[index][1])
        if is_word and language in MAIN_LANGUAGES and word not in categories[index][3]:
            categories[index][3].append(word)
    for (key, kind), indices in found.items():
        if (
            key
            and len(indices) <= MAX_SEARCH_CATEGORIES
            and (kind != Kind.SYNONYM or (key, Kind.NAME) not in found)
        ):
            search[key] |= indices


if __name__ == "__main__":
    main(Path(sys.argv[1]))
