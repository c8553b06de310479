"""A grid of named streets whose uses are painted on, for testing the questions asked of typed streets."""

import numpy as np
import shapely

from geotopo_core.geodesy.ground import to_lonlat
from geotopo_core.io.layer import Layer
from geotopo_core.street_types.type_fields import dominant_types, per_street, type_columns

CRS, CORNER, BLOCK_M = "EPSG:32635", np.array([500_000, 6_672_000]), 100
NAMES = ["Shops", "Works", "Houses", "Flats", "Parks"]
USES = ["shopping", "industrial", "residential", "residential", "green"]
SHOPS, WORKS, HOUSES, FLATS, PARKS = range(1, 6)


class Grid:
    """Streets run east and avenues north, a row to a block. All begin as houses."""

    def __init__(self, side=9):
        line, block = np.divmod(np.arange(side * (side - 1)), side - 1)
        east = np.stack([np.column_stack([block, line]), np.column_stack([block + 1, line])], axis=1)
        self.side, self.ends = side, np.vstack([east, east[:, :, ::-1]])
        self.names = np.array([f"{kind} {n}" for kind in ("Street", "Avenue") for n in line], object)
        self.shares = np.eye(len(NAMES))[np.full(len(self.ends), HOUSES - 1)]
        self.road_class = np.full(len(self.ends), "residential", object)

    def street(self, number, start=0, stop=None):
        return number * (self.side - 1) + np.arange(start, stop or self.side - 1)

    def avenue(self, number, start=0, stop=None):
        return self.street(number + self.side, start, stop)

    def paint(self, rows, number):
        self.shares[rows] = np.arange(1, len(NAMES) + 1) == number
        return self

    def layer(self, *, old=False):
        """An `old` layer has only the fields that the first release wrote."""
        venues = 5 * self.shares[:, SHOPS - 1]
        columns = type_columns(
            self.shares,
            NAMES,
            per_street(USES, dominant_types(self.shares)),
            {} if old else {"gt_activity": venues, "gt_venues": venues},
        )
        if old:
            del columns["gt_use"], columns["gt_written"]
        own = {"id": np.arange(len(venues)), "name": self.names, "road_class": self.road_class}
        return Layer("grid", shapely.linestrings(CORNER + BLOCK_M * self.ends), CRS, own | columns)


def lonlat(x, y):
    """Of a place so many blocks east and north of the corner."""
    return tuple(to_lonlat((CORNER + BLOCK_M * np.array([[x, y]])), CRS)[0])
