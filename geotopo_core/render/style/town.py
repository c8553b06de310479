"""Styles for a town's buildings and land, pale enough to lie under the streets."""

from ...defaults.osm import GREEN_LAND, WATER
from .qml import categorised_qml

_OUTLINE_MM = 0.1


def buildings_qml() -> str:
    # The empty value stands for every other.
    return categorised_qml(
        "polygon", "building", [""], labels=["Building"], colours=["#dedad5"], sizes=[_OUTLINE_MM]
    )


def osm_land_qml() -> str:
    water, green = (", ".join(f"'{use}'" for use in uses) for uses in (WATER, GREEN_LAND))
    return categorised_qml(
        "polygon",
        f"if(landuse IN ({water}), 'water', if(landuse IN ({green}), 'green', 'other'))",
        ["other", "green", "water"],
        labels=["Other land", "Green", "Water"],
        colours=["#f6f4f1", "#e2f0d9", "#d9eaf5"],
        sizes=[_OUTLINE_MM] * 3,
    )
