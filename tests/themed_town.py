"""A grid of streets with ordinary venues and posts everywhere, in which subjects can be planted."""

import numpy as np
import shapely

import geotopo_core as gt
from tests.grid_town import BLOCK_M, CORNER, CRS, Grid

GRID = Grid(16)
STREETS = gt.Layer("streets", shapely.linestrings(CORNER + BLOCK_M * GRID.ends), CRS, {"name": GRID.names})
EVERYWHERE = np.arange(len(STREETS))
# Six blocks each, far apart.
SOUTH, NORTH = GRID.street(2, 1, 7), GRID.street(13, 8, 14)
CATEGORIES = ["cafe", "restaurant", "bank", "bakery", "hairdresser", "pharmacy", "florist", "butcher"]
WORDS = [first + second for first in ("sun", "rain", "lunch", "walk", "dog", "bus") for second in "abcdefgh"]


def points(rows, count, seed=0):
    """So many points beside these streets, away from the junctions."""
    rng = np.random.default_rng(seed)
    ends = GRID.ends[np.resize(rng.permutation(rows), count)]
    along = ends[:, 0] + rng.uniform(0.25, 0.75, (count, 1)) * (ends[:, 1] - ends[:, 0])
    return CORNER + BLOCK_M * along + rng.uniform(-5, 5, (count, 2))


def layer(name, everywhere, planted):
    """`planted` lists rows of streets, and the fields of the items to put there."""
    parts = [(EVERYWHERE, everywhere), *planted]
    sizes = [len(next(iter(fields.values()))) for _, fields in parts]
    xy = [points(rows, size, seed) for seed, ((rows, _), size) in enumerate(zip(parts, sizes, strict=True))]
    names = dict.fromkeys(field for _, fields in parts for field in fields)
    columns = {
        field: np.array(
            [v for (_, own), n in zip(parts, sizes, strict=True) for v in own.get(field, [None] * n)], object
        )
        for field in names
    }
    return gt.Layer(name, np.vstack(xy), CRS, columns)


def venues(*planted, seed=0):
    ordinary = {"category": np.random.default_rng(seed).choice(CATEGORIES, 1500).tolist()}
    return gt.Categories(layer("venues", ordinary, planted))


def shops(rows, category, count=18, **fields):
    return rows, {"category": [category] * count, **fields}


def chatter(count, seed=0):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, 3)) for _ in range(count)]


def texts(*planted):
    ordinary = {"text": chatter(2000), "author": [f"user{n % 700}" for n in range(2000)]}
    return gt.Text(layer("posts", ordinary, planted), author="author")


def posts(rows, text, authors=60, count=60):
    written = [f"{filler} {text}" for filler in chatter(count, 1)]
    return rows, {"text": written, "author": [f"fan{n % authors}" for n in range(count)]}
