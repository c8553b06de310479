"""A grid town with venues, buildings and land, in which the use of every street is known."""

import numpy as np
import shapely

import geotopo_core as gt
from benchmarks.inputs.planted import BLOCK_M, CORNER, CRS, grid

STREETS = grid(18)
X, Y = ((STREETS.centres() - CORNER) / BLOCK_M).T
EAST_WEST = X % 1 > 0


def _within(west, south, east, north):
    return (west < X) & (east > X) & (south < Y) & (north > Y)


def _box(*blocks):
    return shapely.box(*(np.reshape(blocks, (2, 2)) * BLOCK_M + CORNER).ravel())


DISTRICTS = {
    "industrial": (-1, -1, 4, 4),
    "green": (13, -1, 18, 4),
    "institutional": (-1, 13, 4, 18),
    "office": (13, 13, 18, 18),
}
USES = np.full(len(STREETS), "residential", object)
for _use, _bounds in DISTRICTS.items():
    USES[_within(*_bounds)] = _use
USES[(Y == 7) & (X > 2) & (X < 15)] = "shopping"
USES[(Y == 11) & (X > 5) & (X < 11)] = "nightlife"

_CATEGORIES = {
    "shopping": ["clothes", "Chinese Restaurant", "supermarket", "Coffee Shop", "hairdresser", "gift"],
    "nightlife": ["bar", "Cocktail Bar", "pub", "nightclub", "restaurant"],
}


def venues(categories=_CATEGORIES, uses=USES):
    rng = np.random.default_rng(0)
    street = np.repeat(np.flatnonzero(np.isin(uses, list(categories))), 10)
    points = shapely.line_interpolate_point(STREETS.shapes()[street], rng.uniform(15, 85, len(street)))
    values = np.array([rng.choice(categories[use]) for use in uses[street]], object)
    return gt.Layer("venues", points, CRS, {"category": values})


def buildings():
    """Rows of houses 10 m from each centreline, and one large building a block in the districts."""
    outlines, heights = [], []
    for x, y in np.ndindex(17, 17):
        use = next((use for use, (w, s, e, n) in DISTRICTS.items() if w <= x < e and s <= y < n), "")
        corner = CORNER + BLOCK_M * np.array([x, y])
        if not use:
            plots = [(a, b) for a in range(10, 90, 14) for b in range(10, 90, 14) if {a, b} & {10, 80}]
            outlines += [shapely.box(*(corner + plot), *(corner + plot + 10)) for plot in plots]
            heights += [6.0] * len(plots)
        elif use != "green":
            outlines.append(shapely.box(*(corner + 12), *(corner + 88)))
            heights.append({"office": 90.0, "institutional": 15.0, "industrial": 8.0}[use])
    return gt.Layer("buildings", np.array(outlines), CRS, {"height": np.array(heights)})


def land():
    values = {
        "industrial": "industrial",
        "green": "park",
        "institutional": "university",
        "office": "commercial",
    }
    areas = np.array([_box(*DISTRICTS[use]) for use in values])
    return gt.Layer("land", areas, CRS, {"landuse": np.array(list(values.values()), object)})


def layers():
    return [gt.Categories(venues()), gt.Buildings(buildings()), gt.Land(land())]


def uses_of(result):
    return np.array(["", *result.uses], object)[result.types]
