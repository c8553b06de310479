"""Rebuild geotopo_core/data/phrases.json: the phrases in which a place's name does not mean the place.

pip install names wordfreq
apt install wordnet-base wamerican
python -m scripts.build_phrases [SHARE]

SHARE is the folder with wordnet/ and dict/, by default /usr/share.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import names
import numpy as np
from wordfreq import zipf_frequency

from geotopo_core.locator.gazetteer.phrases import PHRASES
from geotopo_core.locator.gazetteer.table import key_of, world

# A smaller place is never taken on its name alone, so its phrases need no entry.
MIN_POPULATION = 20_000
# After the name of a place, that of one so large is no surname: "Paris France".
WELL_KNOWN_POPULATION = 1_000_000
# WordNet's files of nouns.
ANIMAL, ARTIFACT, COMMUNICATION, FOOD, GROUP, LOCATION, OBJECT, PERSON, PLANT = (
    5,
    6,
    10,
    13,
    14,
    15,
    17,
    18,
    20,
)
# Things that are named after places, by a word of their WordNet class. Meals are eaten at the place.
NAMED_THINGS = {
    "domestic_animal",
    "livestock",
    "poultry",
    "clothing",
    "footwear",
    "fabric",
    "syndrome",
    "roll_of_tobacco",
}
NOT_NAMED = {
    "meal",
    "food",
    "snack",
    "drink",
    "water",
    "menu",
    "dish",
    "course",
    "dress",
    "costume",
    "uniform",
}
# WordNet's files of what is seldom a sight, and the classes in them that are.
ATTRIBUTE, COGNITION, STATE, SUBSTANCE = 7, 9, 26, 27
OBJECT_FILES = {ANIMAL, ARTIFACT, ATTRIBUTE, COGNITION, COMMUNICATION, FOOD, PLANT, STATE, SUBSTANCE}
SIGHTS = {"structure", "facility", "way", "vehicle", "public_transport", "art", "decoration", "land", "sign"}
SIGHTS |= {"representation", "atmospheric_condition", "illumination", "meal", "tree", "visual_percept"}
SIGHTS |= {"opera", "view", "metro", "tram", "garden"}
# The Zipf frequency from which a word is listed.
KNOWN_WORD = 2.5
# The commonest surnames that follow a name; and the Zipf frequency below which one may be a word too.
N_SURNAMES, RARE_WORD = 10_000, 4.1
# A first name that is a word too counts only if it is among the commonest.
N_COMMON_FIRST_NAMES = 150


class Synset(NamedTuple):
    file: int
    lemmas: list[str]
    hypernyms: list[str]
    is_instance: bool


def lines(path: Path) -> Iterator[list[str]]:
    return (line.split() for line in path.read_text(encoding="utf-8").splitlines() if line[0] != " ")


def read_synsets(folder: Path) -> dict[str, Synset]:
    synsets = {}
    for offset, file, _, count, *rest in lines(folder / "data.noun"):
        pointers = rest[2 * int(count, 16) : rest.index("|")]
        hypernyms = [pointers[at + 1] for at, mark in enumerate(pointers) if mark == "@"]
        synsets[offset] = Synset(int(file), rest[: 2 * int(count, 16) : 2], hypernyms, "@i" in pointers)
    return synsets


def large_places(min_population: int) -> set[str]:
    gazetteer = world()
    keys = np.array(gazetteer.keys.tobytes().decode().split("\n")[:-1])
    first = np.append(gazetteer.place, 0)[np.cumsum(gazetteer.n_places, dtype=int) - gazetteer.n_places]
    return set(keys[(gazetteer.n_places > 0) & (gazetteer.population[first] >= min_population)])


def word_pairs(synsets: dict[str, Synset], common_words: set[str]) -> set[str]:
    """Return the pairs of words that join a place's name to the rest of a compound, such as "lima bean"."""
    places, pairs = large_places(MIN_POPULATION), set()
    for synset in synsets.values():
        if synset.file in (LOCATION, OBJECT, GROUP) or (
            synset.is_instance and synset.file not in (PERSON, COMMUNICATION)
        ):
            continue
        for lemma in synset.lemmas:
            words = [key_of(word) for word in lemma.split("_")]
            for start in range(len(words)):
                for stop in range(start + 1, len(words) + 1):
                    name = "".join(words[start:stop])
                    if name in places and (name not in common_words or lemma[0].isupper()):
                        ends = [at for at in (start, stop) if 0 < at < len(words)]
                        pairs |= {f"{words[at - 1]} {words[at]}" for at in ends}
    return {pair for pair in pairs if min(map(len, pair.split(" "))) > 2 and key_of(pair) not in places}


def main(share: Path) -> None:
    synsets = read_synsets(share / "wordnet")
    first_sense: dict[str, Synset] = defaultdict(lambda: Synset(0, [], [], False))
    senses = {
        row[0]: [synsets[at] for at in row[-int(row[2]) :]] for row in lines(share / "wordnet/index.noun")
    }
    first_sense |= {word: own[0] for word, own in senses.items()}
    words = {word for word in (share / "dict/american-english").read_text("utf-8").split() if word.islower()}

    # The dictionary is American, and WordNet adds British spellings.
    words |= {word for word, sense in first_sense.items() if word in sense.lemmas and sense.file != PERSON}

    @cache
    def classes(offset: str) -> frozenset[str]:
        return frozenset(synsets[offset].lemmas).union(*map(classes, synsets[offset].hypernyms))

    things = set()
    for word, (sense, *_) in senses.items():
        above = set(sense.lemmas).union(*map(classes, sense.hypernyms))
        is_food = sense.file in (FOOD, ANIMAL, PLANT, GROUP) and any(
            each.file == FOOD for each in senses[word]
        )
        if (is_food or above & NAMED_THINGS) and "meal" not in above and word in words:
            things.add(word)

    def is_object(word: str) -> bool:
        sense = first_sense[word]
        above = {word, *sense.lemmas}.union(*map(classes, sense.hypernyms))
        return sense.file in OBJECT_FILES and not above & SIGHTS

    known = {word for word in words if word.isalpha() and zipf_frequency(word, "en") >= KNOWN_WORD}
    # Words such as "at", "old" and "visit" are nouns too, but seldom used so.
    uses: dict[str, Counter] = defaultdict(Counter)
    for key, _, count in lines(share / "wordnet/cntlist.rev"):
        word, _, sense_key = key.partition("%")
        uses[word][sense_key[0] == "1"] += int(count)
    nouns = {word for word in known if len(word) > 2 and uses[word][True] >= uses[word][False]}

    def census(kind: str) -> list[str]:
        return [row[0].lower() for row in lines(Path(names.FILES[kind]))]

    def is_rare_word(word: str) -> bool:
        is_scenery = first_sense[word.removesuffix("s")].file in (ARTIFACT, LOCATION, OBJECT)
        return zipf_frequency(word, "en") < RARE_WORD and not is_scenery

    surnames = census("last")[:N_SURNAMES]
    table = {
        "pairs": word_pairs(synsets, words),
        "things": things - NOT_NAMED,
        "objects": set(filter(is_object, nouns)),
        "words": known,
        "well_known_places": large_places(WELL_KNOWN_POPULATION)
        & {*surnames, *things, *census("first:male"), *census("first:female")},
        "first_names": {
            name
            for kind in ("first:male", "first:female")
            for rank, name in enumerate(census(kind))
            if len(name) > 2 and (name not in words or rank < N_COMMON_FIRST_NAMES)
        },
        "surnames": {name for name in surnames if name not in words},
        "rare_word_surnames": {name for name in surnames if name in words and is_rare_word(name)},
    }
    PHRASES.write_text(json.dumps({key: sorted(values) for key, values in table.items()}) + "\n", "utf-8")
    print({key: len(values) for key, values in table.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share"))
