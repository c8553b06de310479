"""The main part of a name, for each use."""

from collections import Counter

import numpy as np

from ...defaults.frontage import BUILDING_USES
from ...defaults.use_model import FAMILIES
from ...defaults.uses import HIGH_STREETS, USES
from ...defaults.venues import NOUNS
from ..portraits import listing
from .facts import TypeFacts
from .qualifiers import FEW_PER_100_M, field_values, repeated_words, telling_words

_PLAIN = {
    "shopping": "shops",
    "nightlife": "bars",
    "visitor": "sights",
    "office": "offices",
    "institutional": "institutions",
    "industrial": "industry",
    "residential": "homes",
    "green": "parks",
    "through": "through roads",
}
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


def subject(types: TypeFacts, kind: int) -> str:
    use = types.uses[kind]
    name = _SUBJECTS[use](types, kind)
    if use in HIGH_STREETS:
        name = f"{_rank(types, kind)} {name}".strip().replace("neighbourhood everyday", "neighbourhood")
    # With few types, one takes in the streets of other uses.
    others = types.use_metres[kind]
    second = max((other for other in _PLAIN if other != use), key=lambda other: others[USES.index(other)])
    plain = use not in ("unknown", "through")
    if plain and others[USES.index(second)] > 0.25 * others.sum() and _PLAIN[second] not in name:
        return f"{name}, with {_PLAIN[second]}"
    return name


def _rank(types: TypeFacts, kind: int) -> str:
    """Where a town has high streets both in its centre and among its homes, which these are."""
    own, others = types.business_around[kind], types.business_around[types.siblings(kind)]
    across = ((others > _CENTRAL) != (own > _CENTRAL)) & (np.abs(others - own) > _CLEARLY_OTHER)
    return "" if not across.any() else "central" if own > _CENTRAL else "neighbourhood"


def _shopping(types: TypeFacts, kind: int) -> str:
    """Shops of many kinds count together, and one kind by itself where it is most of them."""
    counts = {group: types.venues(kind, group) for group in FAMILIES["trade"].groups}
    shops = [counts.pop(group) for group in _SHOPS]
    amounts = {_trade_noun(types, kind, group): count for group, count in counts.items()}
    leading = _SHOPS[int(np.argmax(shops))]
    amounts[_trade_noun(types, kind, leading) if max(shops) > 0.5 * sum(shops) else "shops"] = sum(shops)
    return _leading(amounts) or "shopping streets"


def _trade_noun(types: TypeFacts, kind: int, group: str) -> str:
    counts = types.categories[kind][group]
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


def _nightlife(types: TypeFacts, kind: int) -> str:
    bars, clubs = types.venues(kind, "nightlife"), types.with_word(kind, "nightlife", "nightclub", "club")
    if clubs > 0.1 * bars:
        return "bars and clubs"
    return "bars and restaurants" if types.venues(kind, "restaurants") > _SECOND * bars else "bars"


def _visitor(types: TypeFacts, kind: int) -> str:
    sights = (
        types.venues(kind, "sights", "culture")
        + types.land(kind, "attraction") * types.portraits.metres[kind] / 100
    )
    museums = types.with_word(kind, "culture", "museum", "gallery") > 0.5 * sights
    return (
        _leading({"hotels": types.venues(kind, "hotels"), "museums" if museums else "sights": sights})
        or "sights"
    )


def _office(types: TypeFacts, kind: int) -> str:
    frontage = types.portraits.frontage
    if frontage.tall[kind] > 0.4 * frontage.built[kind] > 0:
        return "office towers"
    # Few sources list the offices inside the blocks of a centre, and those blocks hold more than offices.
    trade = types.venues(kind, *FAMILIES["trade"].groups)
    if types.per_100_m(kind, trade) > 1 and types.venues(kind, "offices", "finance") < 0.5 * trade:
        return "offices and city-centre blocks"
    return "offices"


def _institutional(types: TypeFacts, kind: int) -> str:
    def of(cover: str, venues: float) -> float:
        return types.land(kind, cover) + 0.3 * types.per_100_m(kind, venues)

    amounts = {
        "campuses": of("campus", types.with_word(kind, "education", "university", "college")),
        "hospitals": of("hospital", types.with_word(kind, "health", "hospital")),
        "government": of("civic", types.venues(kind, "government")),
        "schools": types.land(kind, "school"),
        "culture": of("", types.venues(kind, "culture") + types.with_word(kind, "community", "library")),
    }
    return _leading(amounts) or "public buildings"


def _industrial(types: TypeFacts, kind: int) -> str:
    frontage = types.portraits.frontage
    works = types.land(kind, "industry") + np.nan_to_num(frontage.uses[kind, BUILDING_USES.index("industry")])
    amounts = {
        "industry": works,
        "warehouses": np.nan_to_num(frontage.large[kind]),
        "garages": 0.2 * types.per_100_m(kind, types.venues(kind, "car services")),
        "workshops": 0.2 * types.per_100_m(kind, types.venues(kind, "workshops and trade")),
        "docks": 2 * types.land(kind, "water") * (works > 0.3),
        "rail yards": types.land(kind, "railway"),
    }
    # Size alone does not show what a building is for.
    if types.data.frontage and sum(amounts.values()) - amounts["warehouses"] < 0.15:
        return "large buildings and yards"
    return _leading(amounts) or "industry"


def _residential(types: TypeFacts, kind: int) -> str:
    frontage = types.portraits.frontage
    if types.siblings(kind) and frontage.built[kind] > 0.45:
        high = frontage.measured[kind] > frontage.built[kind] / 2 and frontage.height[kind] > 12
        if high or frontage.footprint[kind] > 350:
            return "apartment blocks"
        if frontage.footprint[kind] < 200:
            # A narrow building on the street's edge may as well hold flats.
            low = frontage.measured[kind] > frontage.built[kind] / 2 and frontage.height[kind] < 9
            return (
                "houses"
                if low or frontage.close[kind] < 0.6 * frontage.built[kind]
                else "homes in small buildings"
            )
    return "residential streets"


def _green(types: TypeFacts, kind: int) -> str:
    if types.land(kind, "park", "water", "nature", "farmland") < 0.2:
        return "open space"
    nouns = {"park": "parks", "water": "waterside", "nature": "woods", "farmland": "fields"}
    if types.siblings(kind) and types.portraits.frontage.built[kind] > 0.25:
        nouns = {
            "park": "park edges",
            "water": "waterfronts",
            "nature": "woodland edges",
            "farmland": "field edges",
        }
    return _leading({noun: types.land(kind, cover) for cover, noun in nouns.items()})


def _through(types: TypeFacts, kind: int) -> str:
    motorway = types.portraits.mean(
        types.data.graph.on_roads((types.data.graph.movement == "motorway").astype(float))
    )
    return _leading({"motorways": motorway[kind], "roads without frontage": 1 - motorway[kind]})


def _unknown(types: TypeFacts, kind: int) -> str:
    rivals = [other for other in range(len(types.uses)) if other != kind]
    words = telling_words(types, kind, rivals)
    if (
        words
        and types.per_100_m(kind, sum(counts[kind].sum() for counts in _item_words(types))) > FEW_PER_100_M
    ):
        return listing(words[:2])
    if repeated := repeated_words(types, kind):
        return f"adverts or repeated posts ({', '.join(repeated)})"
    if values := field_values(types, kind, rivals):
        return f"{values[0]} streets" if values[0].isalpha() else f"streets with {values[0]}"
    if any(not words.readable for words in types.data.words):
        return "streets with a look of their own"
    return "streets with few venues" if types.data.venue_counts.any() else "other streets"


def _item_words(types: TypeFacts) -> list[np.ndarray]:
    return [
        counts
        for words, counts in zip(types.data.words, types.words, strict=True)
        if words.kind != "field" and words.readable
    ]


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
