"""A small grid town whose three districts are known, for testing the evaluations."""

import numpy as np
import shapely

from geotopo_core.io.layer import Layer

CRS = "EPSG:32635"
WEST, SOUTH, BLOCK_M, SIDE = 385_000, 6_672_000, 100, 12
DISTRICTS = np.array(["harbour", "homes", "shops"], object)
WORDS = [["ferry", "crane", "dock"], ["garden", "family", "bedroom"], ["sale", "fashion", "coffee"]]
VENUES = [["Boat Yard", "Warehouse"], ["School", "Playground"], ["Shoe Store", "Book Store"]]

COLUMN, ROW = np.divmod(np.arange(SIDE * SIDE), SIDE)
DISTRICT = COLUMN * 3 // SIDE
MIDDLES = np.column_stack([WEST + BLOCK_M * (COLUMN + 0.5), SOUTH + BLOCK_M * ROW])


def streets(**columns):
    """East-west streets, one block long."""
    lines = shapely.linestrings(MIDDLES[:, None] + [[-BLOCK_M / 2, 0], [BLOCK_M / 2, 0]])
    return Layer(
        "streets", lines, CRS, {"id": np.arange(SIDE * SIDE), "district": DISTRICTS[DISTRICT], **columns}
    )


def typed_streets(types=DISTRICT + 1, **columns):
    names = np.array([None, "Port", "Suburb", "Centre"], object)
    shares = {f"gt_p{number}": (types == number).astype(float) for number in (1, 2, 3)}
    return streets(gt_type=types, gt_name=names[types], **shares, **columns)


def beside(name, per_street, field, value_for):
    """Points within 20 m of one street each. `value_for(district, rng)` fills the field."""
    rng = np.random.default_rng(len(name))
    street = np.repeat(np.arange(SIDE * SIDE), per_street)
    values = np.array([value_for(district, rng) for district in DISTRICT[street]], object)
    return Layer(name, MIDDLES[street] + rng.uniform(-15, 15, (len(street), 2)), CRS, {field: values})


def texts():
    return beside("posts", 5, "text", lambda district, rng: " ".join(rng.choice(WORDS[district], 2)))


def venues():
    return beside("venues", 4, "category", lambda district, rng: str(rng.choice(VENUES[district])))


ASSAULTS = np.random.default_rng(0).poisson(np.array([4, 1, 12])[DISTRICT])


def crimes():
    """`ASSAULTS`, and one burglary on each street."""
    layer = beside("crimes", ASSAULTS + 1, "category", lambda *_: "ASSAULT")
    layer.columns["category"][np.cumsum(ASSAULTS + 1) - 1] = "BURGLARY"
    return layer


def zones():
    """One polygon per district."""
    edges = WEST + BLOCK_M * SIDE // 3 * np.arange(4)
    boxes = shapely.box(edges[:-1], SOUTH - 50, edges[1:], SOUTH + BLOCK_M * SIDE)
    return Layer("zones", boxes, CRS, {"use": DISTRICTS, "income": np.array([20.0, 50, 35])})
