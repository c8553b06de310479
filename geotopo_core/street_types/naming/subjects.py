"""The main part of a name, for each use."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...defaults.frontage import BUILDING_USES
from ...defaults.use_model import FAMILIES
from ...defaults.uses import HIGH_STREETS, USE_TABLE, USES
from ...defaults.venues import NOUNS
from ...render.wording import listed
from .summaries import FEW_PER_100_M, Summary

_SHOPS, _TRADE = FAMILIES["shops"].groups, FAMILIES["trade"].groups
_TRADE_NOUNS = {
    "personal services": "services",
    "home goods": "furniture and home shops",
    "other shops": "specialist shops",
}
# A second thing is named if it has this share of the first.
_SECOND = 0.2
# Shares of business among the streets around.
_CENTRAL, _CLEARLY_OTHER = 0.5, 0.2


def subject(own: Summary, types: Sequence[Summary]) -> str:
    """Such as "central shops and restaurants" or "office towers", for one of the `types`."""
    if own.use == "unknown":
        return _unknown(own, [other.index for other in types if other is not own])
    name = _SUBJECTS[own.use](own) if own.use in _SUBJECTS else USE_TABLE[own.use].noun
    # If the town has both central and local high streets, say which this is.
    is_central = own.business_around > _CENTRAL
    others = np.array([other.business_around for other in types if other.use == own.use])
    is_across = ((others > _CENTRAL) != is_central) & (np.abs(others - own.business_around) > _CLEARLY_OTHER)
    if own.use in HIGH_STREETS and is_across.any():
        name = f"central {name}" if is_central else f"neighbourhood {name.removeprefix('everyday ')}"
    # With few types, one takes in the streets of other uses.
    second = max((use for use in USES if use not in (own.use, "unknown")), key=own.use_metres.__getitem__)
    is_mixed = own.use != "through" and own.use_metres[second] > 0.25 * sum(own.use_metres.values())
    noun = USE_TABLE[second].noun
    return f"{name}, with {noun}" if is_mixed and noun not in name else name


def _shopping(own: Summary) -> str:
    """Shops of many kinds count together, and one kind by itself where it is most of them."""
    amounts = {_trade_noun(own, group): own.venues(group) for group in _TRADE if group not in _SHOPS}
    leading, shops = max(_SHOPS, key=own.venues), own.venues(*_SHOPS)
    amounts[_trade_noun(own, leading) if own.venues(leading) > 0.5 * shops else "shops"] = shops
    return _leading(amounts) or "shopping streets"


def _trade_noun(own: Summary, group: str) -> str:
    if group == "other shops":
        wares: Counter[str] = Counter()
        for label, count in own.categories(group).items():
            wares[label.removesuffix("store").removesuffix("shop").strip()] += count
        top = [ware for ware, count in wares.most_common(2) if count > 0.2 * wares.total()]
        top = [ware for ware in top if ware not in ("", "other")]
        if sum(wares[ware] for ware in top) > 0.5 * wares.total():
            return f"{listed(top)} shops"
    return _TRADE_NOUNS.get(group, NOUNS[group][1])


def _nightlife(own: Summary) -> str:
    bars = own.venues("nightlife")
    if own.venues_called("nightlife", "nightclub", "club") > 0.1 * bars:
        return "bars and clubs"
    return "bars and restaurants" if own.venues("restaurants") > _SECOND * bars else "bars"


def _visitor(own: Summary) -> str:
    sights = own.venues("sights", "culture") + own.land("attraction") * own.portraits.metres[own.index] / 100
    noun = "museums" if own.venues_called("culture", "museum", "gallery") > 0.5 * sights else "sights"
    return _leading({"hotels": own.venues("hotels"), noun: sights}) or "sights"


def _office(own: Summary) -> str:
    if own.frontage.tall > 0.4 * own.frontage.built > 0:
        return "office towers"
    # Few sources list the offices inside the blocks of a centre, and those blocks hold more than offices.
    trade = own.venues(*_TRADE)
    if own.per_100_m(trade) > 1 and own.venues("offices", "finance") < 0.5 * trade:
        return "offices and city-centre blocks"
    return "offices"


def _institutional(own: Summary) -> str:
    def of(cover: str, venues: float) -> float:
        return own.land(cover) + 0.3 * own.per_100_m(venues)

    amounts = {
        "campuses": of("campus", own.venues_called("education", "university", "college")),
        "hospitals": of("hospital", own.venues_called("health", "hospital")),
        "government": of("civic", own.venues("government")),
        "schools": own.land("school"),
        "culture": of("", own.venues("culture") + own.venues_called("community", "library")),
    }
    return _leading(amounts) or "public buildings"


def _industrial(own: Summary) -> str:
    works = own.land("industry") + np.nan_to_num(own.frontage.uses[BUILDING_USES.index("industry")])
    amounts = {
        "industry": works,
        "warehouses": np.nan_to_num(own.frontage.large),
        "garages": 0.2 * own.per_100_m(own.venues("car services")),
        "workshops": 0.2 * own.per_100_m(own.venues("workshops and trade")),
        "docks": 2 * own.land("water") * (works > 0.3),
        "rail yards": own.land("railway"),
    }
    # Size alone does not show what a building is for.
    if own.data.frontage and sum(amounts.values()) - amounts["warehouses"] < 0.15:
        return "large buildings and yards"
    return _leading(amounts) or "industry"


def _residential(own: Summary) -> str:
    frontage = own.frontage
    if own.shares_its_use and frontage.built > 0.45:
        height_m = frontage.height if frontage.measured > frontage.built / 2 else np.nan
        if height_m > 12 or frontage.footprint > 350:
            return "apartment blocks"
        if frontage.footprint < 200:
            # A narrow building on the street's edge may as well hold flats.
            return (
                "houses"
                if height_m < 9 or frontage.close < 0.6 * frontage.built
                else "homes in small buildings"
            )
    return "residential streets"


def _green(own: Summary) -> str:
    covers, nouns = ("park", "water", "nature", "farmland"), ("parks", "waterside", "woods", "fields")
    if own.land(*covers) < 0.2:
        return "open space"
    if own.shares_its_use and own.frontage.built > 0.25:
        nouns = "park edges", "waterfronts", "woodland edges", "field edges"
    return _leading(dict(zip(nouns, map(own.land, covers), strict=True)))


def _through(own: Summary) -> str:
    graph = own.data.graph
    motorway = own.portraits.mean(graph.on_roads(1.0 * (graph.movement == "motorway")))[own.index]
    return _leading({"motorways": motorway, "roads without frontage": 1 - motorway})


def _unknown(own: Summary, rivals: list[int]) -> str:
    """A type without a use, as all of the paper's methods' are, is named by its words or fields."""
    items = sum(layer.counts[own.index].sum() for layer in own.layers if layer.words.kind != "field")
    if own.per_100_m(items) > FEW_PER_100_M and (words := own.distinctive_words(rivals)):
        return listed(words[:2])
    if repeated := own.repeated_words():
        return f"adverts or repeated posts ({', '.join(repeated)})"
    if values := own.field_values(rivals):
        return f"{values[0]} streets" if values[0].isalpha() else f"streets with {values[0]}"
    if any(not words.readable for words in own.data.words):
        return "streets with a look of their own"
    return "streets with few venues" if own.data.venue_counts.any() else "other streets"


def _leading(amounts: dict[str, float]) -> str:
    """The largest, with the second if that counts and the phrase stays short."""
    first, second = sorted(amounts, key=lambda noun: -amounts[noun])[:2]
    if not amounts[first] > 0:
        return ""
    has_second = amounts[second] > _SECOND * amounts[first] and " and " not in first + second
    return f"{first} and {second}" if has_second else first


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
}
