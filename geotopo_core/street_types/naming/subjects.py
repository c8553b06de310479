"""The main part of a name, for each use."""

from collections import Counter

import numpy as np

from ...defaults.frontage import BUILDING_USES
from ...defaults.use_model import FAMILIES
from ...defaults.uses import HIGH_STREETS, USE_TABLE, USES
from ...defaults.venues import NOUNS
from ..portraits import listing
from .qualifiers import FEW_PER_100_M, distinctive_words, field_values, repeated_words
from .summaries import TypeSummaries

_SHOPS = FAMILIES["shops"].groups
_TRADE_NOUNS = {
    "personal services": "services",
    "home goods": "furniture and home shops",
    "other shops": "specialist shops",
}
# A second thing is named if it has this share of the first.
_SECOND = 0.2
# Shares of business among the streets around.
_CENTRAL, _CLEARLY_OTHER = 0.5, 0.2


def subject(types: TypeSummaries, number: int) -> str:
    """Such as "central shops and restaurants" or "office towers"."""
    use = types.uses[number]
    name = _SUBJECTS[use](types, number) if use in _SUBJECTS else USE_TABLE[use].noun
    if use in HIGH_STREETS:
        name = f"{_centrality(types, number)} {name}".strip().replace(
            "neighbourhood everyday", "neighbourhood"
        )
    # With few types, one takes in the streets of other uses.
    metres = dict(zip(USES, types.use_metres[number], strict=True))
    second = max((other for other in USES if other not in (use, "unknown")), key=metres.__getitem__)
    noun = USE_TABLE[second].noun
    if (
        use not in ("unknown", "through")
        and metres[second] > 0.25 * sum(metres.values())
        and noun not in name
    ):
        return f"{name}, with {noun}"
    return name


def _centrality(types: TypeSummaries, number: int) -> str:
    """The word "central" or "neighbourhood", if the town has both kinds of high street."""
    own, others = types.business_around[number], types.business_around[types.of_same_use(number)]
    across = ((others > _CENTRAL) != (own > _CENTRAL)) & (np.abs(others - own) > _CLEARLY_OTHER)
    return "" if not across.any() else "central" if own > _CENTRAL else "neighbourhood"


def _shopping(types: TypeSummaries, number: int) -> str:
    """Shops of many kinds count together, and one kind by itself where it is most of them."""
    counts = {group: types.venues(number, group) for group in FAMILIES["trade"].groups}
    shops = [counts.pop(group) for group in _SHOPS]
    amounts = {_trade_noun(types, number, group): count for group, count in counts.items()}
    leading = _SHOPS[int(np.argmax(shops))]
    amounts[_trade_noun(types, number, leading) if max(shops) > 0.5 * sum(shops) else "shops"] = sum(shops)
    return _leading(amounts) or "shopping streets"


def _trade_noun(types: TypeSummaries, number: int, group: str) -> str:
    counts = types.categories[number][group]
    if group == "other shops":
        wares: Counter[str] = Counter()
        for label, count in counts.items():
            wares[label.removesuffix("store").removesuffix("shop").strip()] += count
        top = [
            (ware, count)
            for ware, count in wares.most_common(2)
            if count > 0.2 * counts.total() and ware not in ("", "other")
        ]
        if sum(count for _, count in top) > 0.5 * counts.total():
            return f"{listing([ware for ware, _ in top])} shops"
    return _TRADE_NOUNS.get(group, NOUNS[group][1])


def _nightlife(types: TypeSummaries, number: int) -> str:
    bars, clubs = types.venues(number, "nightlife"), types.with_word(number, "nightlife", "nightclub", "club")
    if clubs > 0.1 * bars:
        return "bars and clubs"
    return "bars and restaurants" if types.venues(number, "restaurants") > _SECOND * bars else "bars"


def _visitor(types: TypeSummaries, number: int) -> str:
    sights = (
        types.venues(number, "sights", "culture")
        + types.land(number, "attraction") * types.profiles.metres[number] / 100
    )
    museums = types.with_word(number, "culture", "museum", "gallery") > 0.5 * sights
    return (
        _leading({"hotels": types.venues(number, "hotels"), "museums" if museums else "sights": sights})
        or "sights"
    )


def _office(types: TypeSummaries, number: int) -> str:
    frontage = types.profiles.frontage
    if frontage.tall[number] > 0.4 * frontage.built[number] > 0:
        return "office towers"
    # Few sources list the offices inside the blocks of a centre, and those blocks hold more than offices.
    trade = types.venues(number, *FAMILIES["trade"].groups)
    if types.per_100_m(number, trade) > 1 and types.venues(number, "offices", "finance") < 0.5 * trade:
        return "offices and city-centre blocks"
    return "offices"


def _institutional(types: TypeSummaries, number: int) -> str:
    def of(cover: str, venues: float) -> float:
        return types.land(number, cover) + 0.3 * types.per_100_m(number, venues)

    amounts = {
        "campuses": of("campus", types.with_word(number, "education", "university", "college")),
        "hospitals": of("hospital", types.with_word(number, "health", "hospital")),
        "government": of("civic", types.venues(number, "government")),
        "schools": types.land(number, "school"),
        "culture": of("", types.venues(number, "culture") + types.with_word(number, "community", "library")),
    }
    return _leading(amounts) or "public buildings"


def _industrial(types: TypeSummaries, number: int) -> str:
    frontage = types.profiles.frontage
    works = types.land(number, "industry") + np.nan_to_num(
        frontage.uses[number, BUILDING_USES.index("industry")]
    )
    amounts = {
        "industry": works,
        "warehouses": np.nan_to_num(frontage.large[number]),
        "garages": 0.2 * types.per_100_m(number, types.venues(number, "car services")),
        "workshops": 0.2 * types.per_100_m(number, types.venues(number, "workshops and trade")),
        "docks": 2 * types.land(number, "water") * (works > 0.3),
        "rail yards": types.land(number, "railway"),
    }
    # Size alone does not show what a building is for.
    if types.data.frontage and sum(amounts.values()) - amounts["warehouses"] < 0.15:
        return "large buildings and yards"
    return _leading(amounts) or "industry"


def _residential(types: TypeSummaries, number: int) -> str:
    frontage = types.profiles.frontage
    if types.of_same_use(number) and frontage.built[number] > 0.45:
        high = frontage.measured[number] > frontage.built[number] / 2 and frontage.height[number] > 12
        if high or frontage.footprint[number] > 350:
            return "apartment blocks"
        if frontage.footprint[number] < 200:
            # A narrow building on the street's edge may as well hold flats.
            low = frontage.measured[number] > frontage.built[number] / 2 and frontage.height[number] < 9
            return (
                "houses"
                if low or frontage.close[number] < 0.6 * frontage.built[number]
                else "homes in small buildings"
            )
    return "residential streets"


def _green(types: TypeSummaries, number: int) -> str:
    if types.land(number, "park", "water", "nature", "farmland") < 0.2:
        return "open space"
    nouns = {"park": "parks", "water": "waterside", "nature": "woods", "farmland": "fields"}
    if types.of_same_use(number) and types.profiles.frontage.built[number] > 0.25:
        nouns = {
            "park": "park edges",
            "water": "waterfronts",
            "nature": "woodland edges",
            "farmland": "field edges",
        }
    return _leading({noun: types.land(number, cover) for cover, noun in nouns.items()})


def _through(types: TypeSummaries, number: int) -> str:
    motorway = types.profiles.mean(
        types.data.graph.on_roads((types.data.graph.movement == "motorway").astype(float))
    )
    return _leading({"motorways": motorway[number], "roads without frontage": 1 - motorway[number]})


def _unknown(types: TypeSummaries, number: int) -> str:
    """A type without a use, as all of the paper's methods' are, is named by its words or fields."""
    rivals = [other for other in range(len(types.uses)) if other != number]
    words = distinctive_words(types, number, rivals)
    layers = zip(types.data.words, types.words, strict=True)
    items = sum(counts[number].sum() for layer, counts in layers if layer.kind in ("text", "categories"))
    if words and types.per_100_m(number, items) > FEW_PER_100_M:
        return listing(words[:2])
    if repeated := repeated_words(types, number):
        return f"adverts or repeated posts ({', '.join(repeated)})"
    if values := field_values(types, number, rivals):
        return f"{values[0]} streets" if values[0].isalpha() else f"streets with {values[0]}"
    if any(not words.readable for words in types.data.words):
        return "streets with a look of their own"
    return "streets with few venues" if types.data.venue_counts.any() else "other streets"


def _leading(amounts: dict[str, float]) -> str:
    """The largest, with the second if that counts and the phrase stays short."""
    first, second = sorted(amounts, key=lambda noun: -amounts[noun])[:2]
    if not amounts[first] > 0:
        return ""
    return (
        f"{first} and {second}"
        if amounts[second] > _SECOND * amounts[first] and " and " not in first + second
        else first
    )


_SUBJECTS = {
    "shopping": _shopping,
    "nightlife": _nightlife,
    "visitor": _visitor,
    "office": _office,
    "institutional": _institutional,
    "industrial": _industrial,
    "residential": _residential,
    "green": _green,
    "through": _through,
    "unknown": _unknown,
}
