"""The signs of what a street is for, each from 0 to about 1, so that they mean the same in any city.

A plain name is measured along the street, "around" takes in its side streets, and "district" a short walk.
A saved model rests on these definitions: changing one calls for a new version of the model format.
"""

from collections.abc import Mapping

import numpy as np

from ...defaults import frontage as frontage_defaults
from ...defaults import profiles as defaults
from ...defaults.venues import GROUPS
from ...features.frontage import Frontage
from ...features.street_data import StreetData
from ...network.roads import Roads, reusing_spreads
from ...progress import QUIET, Progress

Cues = dict[str, np.ndarray]

_GREEN = ("park", "nature", "farmland", "water")
_UNBUILDABLE = (*_GREEN, "railway")
_SIGNS_OF_OFFICES = (
    "share of offices",
    "size around",
    "height around",
    "commercial land",
    "buildings of offices",
)
_VISITED = ("trade", "offices", "hotels", "sights")


def city_scales(data: StreetData) -> dict[str, np.ndarray]:
    """What is a lot in this city, since sources differ in how much they list and towns in their houses.

    A city gets part of the way to its own averages. All the way, a centre cut from a city would look
    ordinary.
    """
    roads, usual = data.graph.roads, np.array([family.usual for family in defaults.FAMILIES.values()])
    totals = _family_counts(data).sum(axis=0)
    trade = totals[0] / roads.lengths.sum() * 100
    plenty = np.clip(trade / defaults.USUAL_TRADE, *defaults.PLENTY_RANGE) ** defaults.OWN_DENSITY
    listed = (
        np.clip(totals / max(totals[0], 1e-9) / usual, *defaults.LISTED_RANGE) if trade else 1 + 0 * usual
    )
    larger = taller = 1.0
    if (frontage := data.frontage) and frontage.built.any():

        def own(ratios: np.ndarray, known: np.ndarray) -> float:
            """A building that is not measured counts as a usual one: mappers measure the towers first."""
            logs = np.nan_to_num(np.log(ratios)) @ (known * roads.lengths) / (frontage.built @ roads.lengths)
            return float(np.exp(defaults.OWN_BUILDINGS * logs))

        larger = own(frontage.footprint / defaults.USUAL_FOOTPRINT_M2, frontage.built)
        taller = max(own(frontage.height / defaults.USUAL_HEIGHT_M, frontage.measured), 1)
    return {"venue_scales": plenty * listed, "building_scales": np.array([larger, taller])}


@reusing_spreads()
def cues_of(data: StreetData, scales: Mapping[str, np.ndarray], progress: Progress = QUIET) -> Cues:
    graph, roads = data.graph, data.graph.roads
    land = (
        data.land_shares
        if data.land_shares is not None
        else np.zeros((len(roads), len(frontage_defaults.COVERS)))
    )
    cues = {"always": np.ones(len(roads))}
    cues |= _venue_cues(roads, _family_counts(data) / scales["venue_scales"], progress.part(0, 0.6))
    progress(0.6)
    cues |= _land_cues(roads, dict(zip(frontage_defaults.COVERS, land.T, strict=True)))
    progress(0.7)
    cues |= _frontage_cues(roads, data.frontage, scales["building_scales"], cues.pop("unbuildable"))
    progress(0.9)
    cues["open green"] = cues["open"] * np.minimum(sum(cues[f"{cover} land"] for cover in _GREEN), 1)
    for movement in ("collector", "main", "motorway"):
        cues[movement] = graph.on_roads((graph.movement == movement).astype(float))
    # Shops gather on main roads, but a main road with no shop near is not a high street.
    cues["main with trade"] = (cues["main"] + cues["collector"] / 2) * np.sqrt(
        cues["trade ahead"] * (1 - cues["open"])
    )
    # Without a road class, a road's shape hints at it.
    unclassed = 1 - graph.on_roads(graph.movement.astype(bool).astype(float))
    cues["unclassed"] = unclassed
    cues["long run"] = unclassed * _between(roads.run_lengths, *defaults.RUN_RANGE_M)
    unbranched = roads.average(np.maximum(1 - roads.branches / 3, 0), defaults.ALONG_M, turning=False)
    cues["open run"], cues["no side streets"] = (
        cues["open"] * cues["long run"],
        cues["open"] * unclassed * unbranched,
    )
    cues["visitors"] = (
        np.minimum(cues["visitors"] + 2 * (cues["attraction land"] + cues["buildings of hotels"]), 1) ** 3
    )
    cues["workplaces"] = (
        np.sum([cues[name] for name in _SIGNS_OF_OFFICES], axis=0) / defaults.SURELY_OFFICES
    ) ** 2
    # Where a whole town has no heights, large buildings amid trade must stand for the towers.
    unmeasured = cues.pop("town unmeasured")
    cues["unmeasured size"] = unmeasured * cues["size around"]
    cues["unmeasured size amid trade"] = cues["unmeasured size"] * np.sqrt(cues["trade in district"])
    cues["homes"] = _signs_of_homes(data, cues)
    return {name: cues.pop(name).astype(np.float32) for name in list(cues)}


def _family_counts(data: StreetData) -> np.ndarray:
    """Roads x families."""
    weights = np.array(
        [words.weight * meanings.of_venues for words, meanings in zip(data.words, data.meanings, strict=True)]
    )
    columns = [
        [group in family.groups for family in defaults.FAMILIES.values()]
        for group in (*GROUPS, "institutions")
    ]
    return data.venues(weights / max(weights.max(initial=0), 1e-9)) @ np.array(columns, float)


def _venue_cues(roads: Roads, counts: np.ndarray, progress: Progress) -> Cues:
    def per_100_m(reach_m: float, turning: bool, first: int | None = None) -> Cues:
        progress(0)
        return dict(
            zip(
                defaults.FAMILIES,
                100 * roads.density(counts[:, :first], reach_m, turning=turning).T,
                strict=False,
            )
        )

    along, around = per_100_m(defaults.ALONG_M, False), per_100_m(defaults.AROUND_M, True)
    visited = sum(along[name] + around[name] for name in _VISITED) + defaults.FEW_VENUES
    cues = {}
    for name, family in defaults.FAMILIES.items():
        cues[name] = along[name] / (along[name] + family.many)
        cues[f"{name} around"] = around[name] / (around[name] + family.many / 2)
        cues[f"share of {name}"] = np.sqrt((along[name] + around[name]) / visited + 0.01) - 0.1
    visiting = (along["hotels"] + around["hotels"] + along["sights"] + around["sights"]) / visited
    cues["visitors"] = visiting / defaults.SURELY_VISITORS
    many = defaults.FAMILIES["trade"].many / 2
    for name, turning, reach_m in (
        ("trade ahead", False, defaults.AHEAD_M),
        ("trade in district", True, defaults.DISTRICT_M),
    ):
        trade = per_100_m(reach_m, turning, 1)["trade"]
        cues[name] = trade / (trade + many)
    return cues


def _land_cues(roads: Roads, land: Cues) -> Cues:
    land["campus"] = land["campus"] + land.pop("hospital") + land.pop("civic")
    # The root lets a park on one side alone count for most of what two would.
    cues = {f"{cover} land": np.sqrt(share + 0.01) - 0.1 for cover, share in _along(roads, land).items()}
    around = _around(roads, {cover: land[cover] for cover in ("campus", "industry")})
    cues |= {f"{cover} land around": np.sqrt(share + 0.01) - 0.1 for cover, share in around.items()}
    return cues | {"unbuildable": np.sum([land[cover] for cover in _UNBUILDABLE], axis=0)}


def _frontage_cues(
    roads: Roads, frontage: Frontage | None, scales: np.ndarray, unbuildable: np.ndarray
) -> Cues:
    """Where few buildings are mapped, a street without any is unknown and not empty."""
    frontage = frontage or Frontage.unknown(len(roads))
    larger, taller = scales
    size = np.nan_to_num(frontage.footprint / (larger * defaults.USUAL_FOOTPRINT_M2), nan=1)
    height = np.nan_to_num(frontage.height / taller, nan=1)
    spread = {
        "built": frontage.built,
        "houses": frontage.built / (1 + (size / defaults.LARGEST_HOUSE) ** 6),
        "size": frontage.built * _between(size, *defaults.SIZE_RANGE),
        "height": frontage.measured * _between(height, *defaults.HEIGHT_RANGE_M),
    }
    uses = {
        f"buildings of {use}": share
        for use, share in zip(frontage_defaults.BUILDING_USES, frontage.uses.T, strict=True)
    }
    heights = {
        "measured": frontage.measured,
        "skyline": frontage.measured * _between(height, *defaults.SKYLINE_RANGE_M),
    }
    along = _along(roads, spread | uses | {"close": frontage.close})
    around = _around(roads, spread | heights)
    # Buildings are expected where the land allows them and side streets are many. A country road shows
    # nothing of how well they are mapped, and takes the word of the town as a whole.
    expected = defaults.FULLY_MAPPED * (1 - unbuildable) * np.minimum(roads.branches / 2, 1)
    town = min(frontage.built @ roads.lengths / (expected @ roads.lengths + 1e-9), 1)
    mapped = np.ones(len(roads))
    for reach_m in (defaults.AROUND_M, defaults.DISTRICT_M):
        built, due = roads.average(np.column_stack([frontage.built, expected]), reach_m, turning=True).T
        mapped = np.minimum((built + defaults.TOWNS_WORD * town) / (due + defaults.TOWNS_WORD), mapped)
    measured = frontage.measured @ roads.lengths / (frontage.built @ roads.lengths + 1e-9)
    cues = {name: along[name] for name in (*uses, "close")}
    for name in ("houses", "size", "height"):
        cues[name], cues[f"{name} around"] = (near[name] / (near["built"] + 0.1) for near in (along, around))
    return cues | {
        # The few buildings that have a height speak for their neighbours, which are unknown and not low.
        "skyline": around["skyline"] / (around["measured"] + defaults.FEW_HEIGHTS),
        "town unmeasured": np.maximum(1 - measured / defaults.HARDLY_MEASURED, 0),
        "open": mapped * (1 - along["built"]),
        "empty": mapped * np.maximum(1 - along["built"] / defaults.HARDLY_BUILT, 0),
        "buildings unmapped": 1 - mapped,
        "built": along["built"],
    }


def _signs_of_homes(data: StreetData, cues: Cues) -> np.ndarray:
    """Whether anything says that people live here. Having no shops does not."""
    graph, by_class = data.graph, np.zeros(len(data.graph.roads))
    # A residential road has homes only if something could have shown that it has anything else.
    understood = data.frontage or data.land_shares is not None or any(m.of_venues for m in data.meanings)
    if graph.road_class and understood:
        classes = graph.streets.texts(graph.road_class)
        homely = {
            name: any(word in name.casefold() for word in defaults.HOMELY_CLASSES) for name in set(classes)
        }
        by_class = graph.on_roads(np.array([homely[name] for name in classes], float))
    own = cues["built"] + cues["housing land"] + by_class
    nearby = cues["buildings unmapped"] * _around(graph.roads, {"": own})[""]
    return np.minimum((own + nearby) / defaults.SURELY_HOMES, 1)


def _between(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low` and 1 from `high`, by ratio."""
    return np.log(np.clip(values, low, high) / low) / np.log(high / low)


def _along(roads: Roads, values: Cues) -> Cues:
    return _averaged(roads, values, defaults.BESIDE_M, turning=False)


def _around(roads: Roads, values: Cues) -> Cues:
    return _averaged(roads, values, defaults.AROUND_M, turning=True)


def _averaged(roads: Roads, values: Cues, reach_m: float, *, turning: bool) -> Cues:
    """What is nowhere, such as a layer that was not given, need not be spread."""
    present = {name: each for name, each in values.items() if each.any()}
    if not present:
        return values
    means = roads.average(np.column_stack(list(present.values())), reach_m, turning=turning)
    return values | dict(zip(present, means.T, strict=True))
