"""The measured qualities of a street that a search can ask for, such as "quiet" and "leafy"."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..defaults.frontage import COVERS
from ..defaults.themes import QUALITY_WORDS, TREE_WORDS
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..features.vocabulary.english import exact_group
from ..utils.arrays import row_sums

_QUALITY_OF = {word: quality for quality, words in QUALITY_WORDS.items() for word in words.split()}
_FILLERS = re.compile(r"(?i)(\s|and|a|very|with|streets?|roads?|lanes?|places?|areas?|buildings)*")
# Venues make the streets around them busy too, within about this distance in metres.
_ACTIVITY_BANDWIDTH_M = 100.0


class Quality(NamedTuple):
    """Each road's degree of a quality, from 0.5 to 1 where it has it, and a road's evidence in words."""

    degrees: np.ndarray
    reason: Callable[[int], str]


def split_qualities(phrase: str) -> tuple[list[str], str]:
    """Return the qualities that a phrase names, and the rest of it."""
    words = re.findall(r"[^\s,;]+", re.sub(r"(?i)\b(high|low|tree) (rise|lined)\b", r"\1-\2", phrase))
    # "Green grocers" are not leafy.
    if words[0].casefold() in _QUALITY_OF and words[1:] and exact_group("".join(words)):
        return [], "".join(words)
    qualities = [_QUALITY_OF[word.casefold()] for word in words if word.casefold() in _QUALITY_OF]
    rest = " ".join(word for word in words if word.casefold() not in _QUALITY_OF)
    if not qualities:
        return [], phrase
    return list(dict.fromkeys(qualities)), "" if _FILLERS.fullmatch(rest) else rest


def measure_quality(data: StreetData, quality: str) -> Quality:
    """Measure a key of `QUALITY_WORDS` on every road. Raises if the layers that it needs are missing."""
    roads, frontage = data.graph.roads, data.frontage
    if quality in ("quiet", "busy") and data.venue_counts.any():
        rates = 100 * roads.density(data.venue_counts, _ACTIVITY_BANDWIDTH_M, turning=True)
        through = data.graph.on_roads(np.isin(data.graph.movement, ["collector", "main", "motorway"]) * 1.0)
        # Even a city centre has its quietest quarter.
        calm = (1 - _degree(rates, max(0.4, np.quantile(rates, 0.25)))) * (through < 0.5)
        degrees = _degree(rates, 3) if quality == "busy" else calm
        return Quality(degrees * data.covered, lambda road: f"{rates[road]:.1f} venues per 100 m")
    if quality == "leafy" and ((trees := _trees_per_100_m(data)).any() or data.land_shares is not None):
        green = _land_share(data, "park", "nature")

        def reason(road: int) -> str:
            parts = {
                f"{trees[road]:.0f} trees per 100 m": trees[road] >= 1,
                f"{green[road]:.0%} beside green land": green[road] >= 0.1,
            }
            return ", ".join(part for part, applies in parts.items() if applies)

        return Quality(_degree(trees / 20 + green / 0.3, 1), reason)
    if quality == "waterside" and data.land_shares is not None:
        water = _land_share(data, "water")
        return Quality(_degree(water, 0.15), lambda road: f"{water[road]:.0%} beside water")
    if quality in ("high-rise", "low-rise") and frontage and frontage.measured.any():
        heights = np.where(frontage.measured > 0.2, frontage.height, np.nan)
        degrees = _degree(heights, 30) if quality == "high-rise" else 1 - _degree(heights, 9)
        return Quality(np.nan_to_num(degrees), lambda road: f"buildings {heights[road]:.0f} m high")
    if quality in ("narrow", "wide") and frontage:
        widths = np.where(frontage.built > 0.5, frontage.width, np.nan)
        degrees = _degree(widths, 35) if quality == "wide" else 1 - _degree(widths, 12)
        return Quality(np.nan_to_num(degrees), lambda road: f"{widths[road]:.0f} m between the buildings")
    needs = {"quiet": "venues", "busy": "venues", "leafy": "land use or trees", "waterside": "land use"}
    needed = needs.get(quality, "buildings with heights" if "rise" in quality else "buildings")
    raise GeoTopoError(f"To find {quality} streets, give a layer of {needed}.")


def _degree(values: np.ndarray, half: float) -> np.ndarray:
    """Map values from 0 upwards onto 0 to 1, so that `half` gives 0.5."""
    return values / (values + half)


def _land_share(data: StreetData, *covers: str) -> np.ndarray:
    if data.land_shares is None:
        return np.zeros(len(data.graph.roads))
    return data.land_shares[:, np.isin(COVERS, covers)].sum(axis=1)


def _trees_per_100_m(data: StreetData) -> np.ndarray:
    trees = np.zeros(len(data.graph.roads))
    for words, evidence in zip(data.words, data.evidence, strict=True):
        titles = re.findall(r"[^\W_]+", f"{words.name} {words.recipe.get('field', '')}".casefold())
        if words.kind == "categories" and set(TREE_WORDS.split()).intersection(titles):
            trees += row_sums(evidence)
    return 100 * trees / np.maximum(data.graph.roads.lengths, 50)
