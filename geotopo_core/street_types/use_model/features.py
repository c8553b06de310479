"""The feature table of the use classifier: named measures of each road, most of them from 0 to 1.

A plain name is measured along the street. "ahead" reaches further along it, "around" takes in the side
streets, and "in district" a short walk. No feature depends on anything further away.
Saved models hold weights under these names, so a feature with a new definition needs a new name.
"""

from collections.abc import Mapping

import numpy as np

from ...defaults.frontage import BUILDING_USES, COVERS
from ...defaults.use_model import (
    BLOCK_BANDWIDTH_M,
    CORRIDOR_BANDWIDTH_M,
    DISTRICT_BANDWIDTH_M,
    FAMILIES,
    FRONTAGE_BANDWIDTH_M,
    NEIGHBOURHOOD_BANDWIDTH_M,
    PSEUDO_VENUES,
)
from ...defaults.venues import GROUPS
from ...features.frontage import Frontage
from ...features.street_data import StreetData
from ...network.roads import Roads, reusing_spreads
from ...progress import QUIET, Progress

Features = dict[str, np.ndarray]

# Each scale's bandwidth, and whether it turns into side streets.
_SCALES = {
    "frontage": (FRONTAGE_BANDWIDTH_M, False),
    "along": (BLOCK_BANDWIDTH_M, False),
    "ahead": (CORRIDOR_BANDWIDTH_M, False),
    "around": (NEIGHBOURHOOD_BANDWIDTH_M, True),
    "district": (DISTRICT_BANDWIDTH_M, True),
}
_GREEN = ("park", "nature", "farmland", "water")
# The median building of the training cities.
_USUAL_FOOTPRINT_M2, _USUAL_HEIGHT_M = 170.0, 10.0
# The share of a town's frontage that has buildings, at least, where they are fully mapped.
_FULLY_MAPPED = 0.4
# Road classes that suggest homes.
_RESIDENTIAL_CLASSES = ("residential", "living", "minor")


@reusing_spreads()
def use_features(
    data: StreetData,
    fixed_scales: Mapping[str, np.ndarray] | None = None,
    venues: np.ndarray | None = None,
    progress: Progress = QUIET,
) -> Features:
    """Return each feature by name, as float32 of shape (n_roads,).

    A model of format 2 has `fixed_scales` for venues and buildings, which replace the local ones.
    `venues` replaces `weighted_venues(data)`.
    """
    roads, fixed = data.graph.roads, fixed_scales or {}
    shares = np.zeros((len(roads), len(COVERS))) if data.land_shares is None else data.land_shares
    land = dict(zip(COVERS, shares.T, strict=True))
    land["campus"] = land["campus"] + land.pop("hospital") + land.pop("civic")
    venues = weighted_venues(data) if venues is None else venues
    table, zeros = {"intercept": np.ones(len(roads), np.float32)}, np.zeros(len(roads), np.float32)

    def add(features: Features) -> None:
        progress.check()
        for name, values in features.items():
            # The features of absent layers share one array, to save memory.
            table[name] = values.astype(np.float32) if values.any() else zeros

    add(_land_features(roads, land))
    add(_building_features(roads, data.frontage, land, fixed.get("building_scales")))
    add(_venue_features(roads, venues, table, fixed.get("venue_scales")))
    add(_network_features(data))
    add(_interactions(data, table))
    return table


def weighted_venues(data: StreetData) -> np.ndarray:
    """Venues of each group on each road. The layer of venues with the largest weight counts in full."""
    weights = np.array([w.weight * m.of_venues for w, m in zip(data.words, data.meanings, strict=True)])
    return data.venues(weights / max(weights.max(initial=0), 1e-9))


def _land_features(roads: Roads, land: Features) -> Features:
    along = smoothed(roads, land, "frontage")
    around = smoothed(roads, {cover: land[cover] for cover in ("campus", "industry", "retail")}, "around")
    # The root lets a park on one side count for most of what two would.
    return {f"{cover} land": _root(share) for cover, share in along.items()} | {
        f"{cover} land around": _root(share) for cover, share in around.items()
    }


def _building_features(
    roads: Roads, given: Frontage | None, land: Features, fixed_scales: np.ndarray | None
) -> Features:
    """Measure the buildings' size, height, use and cover, and how completely they are mapped."""
    frontage = given or Frontage.unknown(len(roads))
    built, measured = frontage.built, frontage.measured
    footprint = np.nan_to_num(frontage.footprint / _USUAL_FOOTPRINT_M2, nan=1)
    height = np.nan_to_num(frontage.height, nan=_USUAL_HEIGHT_M).clip(1)
    # Buildings are expected where the land allows them and there are side streets.
    buildable = 1 - sum(land[cover] for cover in (*_GREEN, "railway"))
    expected = _FULLY_MAPPED * buildable * np.minimum(roads.branches / 2, 1)
    shared = {"built": built, "measured": measured, "expected": expected, "close": frontage.close}
    logs = {"footprint": built * np.log(footprint), "height": measured * np.log(height / _USUAL_HEIGHT_M)}
    district = smoothed(roads, shared | logs, "district", signed=True)

    # Eight storeys mean offices in one place and homes in another, so sizes are partly relative to the
    # district's. The limits keep a district of towers or halls from looking ordinary.
    usual = {name: np.exp(district[name] / (district["built"] + 0.01)) for name in logs}
    local_scales = np.array([usual["footprint"].clip(0.5, 6), usual["height"].clip(1, 2)]) ** 0.65
    larger, taller = local_scales if fixed_scales is None else fixed_scales
    sizes = {
        "houses": built / (1 + (footprint / larger / 1.2) ** 6),
        "size": built * _log_ramp(footprint / larger, 0.7, 15),
        "height": measured * _log_ramp(height / taller, 15, 70),
    }
    uses = {f"buildings of {use}": share for use, share in zip(BUILDING_USES, frontage.uses.T, strict=True)}
    along = smoothed(roads, sizes | uses | {"built": built, "close": frontage.close}, "frontage")
    skyline = {"skyline": measured * _log_ramp(height / taller, 12, 50)}
    around = smoothed(roads, sizes | shared | skyline, "around")

    # How completely buildings are mapped. Where hardly any are expected, the layer is taken to be complete.
    mapped = np.minimum(
        *((near["built"] + 0.04 * bool(given)) / (near["expected"] + 0.04) for near in (around, district))
    ).clip(0, 1)
    table = {name: along[name] for name in (*uses, "built", "close")}
    for name in sizes:
        table[name], table[f"{name} around"] = (n[name] / (n["built"] + 0.1) for n in (along, around))
    return table | {
        "built around": around["built"],
        "close in district": district["close"],
        "size in district": _log_ramp(usual["footprint"], 0.5, 8),
        "height in district": _log_ramp(usual["height"], 1, 3),
        # The few buildings with a height stand for their neighbours, whose height is unknown and not low.
        "skyline": around["skyline"] / (around["measured"] + 0.06),
        # Mappers measure the towers first, so with 2% of the heights those that matter are known.
        "heights unmapped": np.maximum(1 - district["measured"] / (0.02 * district["built"] + 1e-9), 0),
        "buildings unmapped": 1 - mapped,
        "open": mapped * (1 - along["built"]),
        "empty": mapped * np.maximum(1 - along["built"] / 0.25, 0),
    }


def _venue_features(
    roads: Roads, venues: np.ndarray, known: Features, fixed_scales: np.ndarray | None
) -> Features:
    """Measure each family of venues at several scales, partly relative to the district's density."""
    members = [[group in f.groups for f in FAMILIES.values()] for group in (*GROUPS, "institutions")]
    counts = venues @ np.array(members, float)

    def per_100_m(scale: str, n_families: int = len(FAMILIES)) -> np.ndarray:
        bandwidth_m, turning = _SCALES[scale]
        return 100 * roads.density(counts[:, :n_families], bandwidth_m, turning=turning).T

    raw = {scale: per_100_m(scale, 2) for scale in ("frontage", "ahead")}
    raw |= {scale: per_100_m(scale) for scale in ("along", "around", "district")}
    # A venue counts for a little less in a district that has many, or that is closely built.
    local = (2 * raw["district"][0]).clip(0.2, 30) ** 0.25 * np.sqrt((known["close in district"] + 0.3) / 0.7)
    # Some sources list every office and workshop. One of those counts for as little as a quarter.
    usual = np.array([[family.usual_share or np.inf] for family in FAMILIES.values()])
    listed = ((raw["district"] / usual + 2) / (raw["district"][0] + 2)).clip(1, 4)
    divisor = local * listed if fixed_scales is None else fixed_scales[:, None]
    on, ahead, along, around, district = (
        dict(zip(FAMILIES, values / divisor[: len(values)], strict=False)) for values in raw.values()
    )
    visited = sum(along[name] + around[name] for name in ("trade", "offices", "hotels", "sights"))
    table = {}
    for name, family in FAMILIES.items():
        table[name] = _saturate(along[name], family.half_density)
        table[f"{name} around"] = _saturate(around[name], family.half_density / 2)
        table[f"{name} in district"] = _saturate(district[name], family.half_density / 2)
        table[f"share of {name}"] = _root((along[name] + around[name]) / (visited + PSEUDO_VENUES))
    for name in on:
        half = FAMILIES[name].half_density
        table[f"{name} on the road"] = _saturate(on[name], half)
        table[f"{name} ahead"] = _saturate(ahead[name], half / 2)
        table[f"{name} against side streets"] = _saturate(along[name], 2 * around[name] + 0.3)
        table[f"{name} ahead against district"] = _saturate(ahead[name], 2 * district[name] + 0.3)
    # The features above are all near 1 in a dense centre. These still vary there.
    table |= {f"dense trade {scale}": _saturate(raw[scale][0], 8) for scale in ("along", "ahead", "around")}
    sightseeing = along["hotels"] + around["hotels"] + along["sights"] + around["sights"]
    return table | {"share of sightseeing": sightseeing / (visited + PSEUDO_VENUES)}


def _network_features(data: StreetData) -> Features:
    graph, roads = data.graph, data.graph.roads
    table = {
        kind: graph.on_roads(1.0 * (graph.movement == kind)) for kind in ("collector", "main", "motorway")
    }
    table["unclassed"] = 1 - graph.on_roads(1.0 * graph.movement.astype(bool))
    side_streets = {"": 100 * roads.branches / roads.spans}
    return table | {
        # Local centrality, as in space syntax: the length of the continuous line that a road is part of,
        # its connectivity, and the density of the network around it.
        "continuity": _log_ramp(roads.run_lengths, 100, 1000),
        "side streets ahead": _saturate(smoothed(roads, side_streets, "ahead")[""], 5),
        "junctions around": _saturate(smoothed(roads, side_streets, "around")[""], 5),
        "dead end": roads.dead_ends,
        # Without a road class, a road's shape hints at it.
        "long run": table["unclassed"] * _log_ramp(roads.run_lengths, 100, 3000),
    }


def _interactions(data: StreetData, f: Features) -> Features:
    """Products and thresholds of the features `f`, which a linear model cannot form itself."""
    roads, main_road = data.graph.roads, f["main"] + f["collector"] / 2
    unbranched = smoothed(roads, {"": np.maximum(1 - roads.branches / 3, 0)}, "along")[""]
    sightseeing = f["share of sightseeing"] / 0.12 + 2 * (f["attraction land"] + f["buildings of hotels"])
    workplaces = sum(f[name] for name in ("size around", "height around", "share of offices"))
    workplaces += f["commercial land"] + f["buildings of offices"]
    no_homes, unmapped = 1 - _signs_of_homes(data, f), np.minimum(4 * f["buildings unmapped"], 1)
    # How incompletely venues are mapped: built-up main roads and large buildings should bring some.
    expected = 0.35 * smoothed(roads, {"": f["built"] * (0.1 + main_road + f["size"])}, "district")[""]
    thin = expected**4 / (expected**4 + f["trade in district"] ** 4 + 1e-9)
    return {
        "venues unmapped": thin,
        "main with venues unmapped": thin * main_road * f["built"],
        "main with trade": main_road * np.sqrt(f["trade ahead"] * (1 - f["open"]).clip(0)),
        "size amid trade": f["size around"] * f["trade around"],
        "size without trade": f["size around"] * (1 - f["trade around"]),
        # In a dense centre, large blocks and commercial land line the shopping streets too.
        "workplaces amid trade": (f["size around"] + f["commercial land"]).clip(max=0.65) * f["trade ahead"],
        "open green": f["open"] * np.minimum(sum(f[f"{cover} land"] for cover in _GREEN), 1),
        "open run": f["open"] * f["long run"],
        "no side streets": f["open"] * f["unclassed"] * unbranched,
        # Without heights, large buildings amid trade stand for the office towers.
        "unmeasured size": f["heights unmapped"] * f["size around"],
        "unmeasured size amid trade": f["heights unmapped"]
        * f["size around"]
        * f["trade in district"] ** 0.5,
        # A gallery among fifty shops does not make a street one for visitors, nor a lively district offices.
        "no sights or hotels": 1 - _log_ramp(sightseeing**3, 1e-4, 1),
        "no workplaces": 1 - _log_ramp((workplaces / 0.15) ** 2, 1e-4, 1),
        # Having no shops does not make a street residential.
        "no homes where unmapped": no_homes * unmapped,
        "no homes where mapped": no_homes * (1 - unmapped),
    }


def _signs_of_homes(data: StreetData, f: Features) -> np.ndarray:
    """From 0 to 1: whether buildings, land or the road class suggest that people live here."""
    graph, signs = data.graph, f["built"] + f["housing land"]
    # The class counts only if some layer could have shown that the road has anything else.
    understood = data.frontage or data.land_shares is not None or any(m.of_venues for m in data.meanings)
    if graph.road_class and understood:
        classes = graph.streets.texts(graph.road_class)
        fits = {name: any(word in name.casefold() for word in _RESIDENTIAL_CLASSES) for name in set(classes)}
        signs = signs + graph.on_roads(np.array([fits[name] for name in classes], float))
    # Where buildings are largely unmapped, the neighbours' signs count too.
    nearby = (
        np.clip(2 * f["buildings unmapped"] - 0.5, 0, 1) * smoothed(graph.roads, {"": signs}, "around")[""]
    )
    return np.minimum((signs + nearby) / 0.12, 1)


def smoothed(roads: Roads, values: Features, scale: str, *, signed: bool = False) -> Features:
    """The mean of each of `values` at a scale of `_SCALES`. Negative values need `signed`."""
    present = {name: each for name, each in values.items() if each.any()}
    if not present:
        return values
    columns, (bandwidth_m, turning) = np.column_stack(list(present.values())), _SCALES[scale]
    lowest = columns.min(axis=0) if signed else 0
    means = roads.average(columns - lowest, bandwidth_m, turning=turning) + lowest
    return values | dict(zip(present, means.T, strict=True))


def _saturate(values: np.ndarray, half: np.ndarray | float) -> np.ndarray:
    return values / (values + half)


def _root(shares: np.ndarray) -> np.ndarray:
    """A square root that is not steep at 0."""
    return np.sqrt(shares + 0.01) - 0.1


def _log_ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low` and 1 from `high`, and linear in the logarithm between them."""
    return np.log(np.clip(values, low, high) / low) / np.log(high / low)
