"""The constants of the default street model, each with its reason. The weights of the cues are fitted."""

from typing import NamedTuple

# How far things spread through the network: frontage and land hardly past their own block, venues to the next
# block, a high street's trade through its gaps, a neighbourhood into side streets, a district a short walk.
BESIDE_M = 25.0
ALONG_M = 70.0
AHEAD_M = 300.0
AROUND_M = 250.0
DISTRICT_M = 800.0


class Family(NamedTuple):
    """Groups of venues that speak for one use.

    `many` per 100 m is half of all that they can say, and `usual` is their number for each venue of trade.
    """

    groups: tuple[str, ...]
    many: float
    usual: float


_SHOPS = ("everyday shops", "fashion", "home goods", "other shops")
FAMILIES = {
    "trade": Family((*_SHOPS, "restaurants", "cafes", "nightlife", "personal services", "finance"), 2.2, 1),
    "shops": Family(_SHOPS, 1.5, 0.3),
    "bars": Family(("nightlife",), 1.5, 0.08),
    "offices": Family(("offices", "finance"), 0.75, 0.04),
    "hotels": Family(("hotels",), 0.75, 0.035),
    "sights": Family(("sights", "culture"), 0.75, 0.04),
    "institutions": Family(("institutions", "government"), 0.6, 0.04),
    "workshops": Family(("car services", "workshops and trade"), 0.45, 0.04),
}
# Venues per 100 m below which a family's share of them is not believed.
FEW_VENUES = 3.0

# A usual city has this much trade per 100 m and buildings of this size. The powers say how far a city's own
# averages replace them, and the ranges keep one odd list from being scaled out of all meaning.
USUAL_TRADE = 0.5
OWN_DENSITY = 0.35
PLENTY_RANGE = (0.2, 30.0)
LISTED_RANGE = (0.5, 4.0)
USUAL_FOOTPRINT_M2 = 170.0
USUAL_HEIGHT_M = 10.0
OWN_BUILDINGS = 0.8

# As multiples of the city's usual building: where houses end, and from a house to a hall.
LARGEST_HOUSE = 1.2
SIZE_RANGE = (0.7, 15.0)
# From the five storeys of any old town to a tower.
HEIGHT_RANGE_M = (15.0, 70.0)
# The same for the mean of a whole neighbourhood, which is believed by half where this share of the frontage
# has a height.
SKYLINE_RANGE_M = (12.0, 50.0)
FEW_HEIGHTS = 0.06
# Mappers measure the towers first, so a town with this share of heights has those that matter.
HARDLY_MEASURED = 0.02
RUN_RANGE_M = (100.0, 3000.0)
# Shares of the frontage: a district with less is not fully mapped, and a street with less has hardly any.
FULLY_MAPPED = 0.4
HARDLY_BUILT = 0.25
# Where a district expects fewer buildings than this, the town as a whole says how well they are mapped.
TOWNS_WORD = 0.04
# So much of buildings, housing land or residential roads nearby shows that a plain street has homes.
SURELY_HOMES = 0.12
HOMELY_CLASSES = ("residential", "living", "minor")
# A street is not for visitors unless hotels and sights come near this share of its venues.
SURELY_VISITORS = 0.12
# Nor is it one of offices without this much of offices, banks, large or tall buildings or commercial land.
SURELY_OFFICES = 0.15

# Uses come in quarters and in whole streets, so a road's neighbours have this much of the say on its use.
NEIGHBOURS_SAY = 0.5

# A street further than this from any item, building or land gets no type.
FAR_FROM_DATA_M = 600.0
# A use needs this much street, or in a small town this share of it and a few blocks. A little of "unknown" is
# only a gap in the data, and takes no type.
SMALLEST_TYPE_M = 1000.0
SMALLEST_SHARE = 0.005
FEW_BLOCKS_M = 250.0
SMALLEST_UNKNOWN_SHARE = 0.03
# A further type of a use needs the larger of the two, but in a village no more than this share.
LARGE_SHARE = 0.04
# A split's gain is divided by this power of its use's length, and by the types that the use has, so that a
# distinct quarter comes before one more shade of residential.
SMALL_USES_FIRST = 0.75
# Below about this much street, being smaller is no further reason for a type.
QUARTER_M = 15_000.0
# Within a use, a road's best type leads its second by this many nats on average.
LEAD_NATS = 6.0
# Types are sought among this many roads of a use, which fixes them as well as all would.
SEARCH_ROADS = 15_000

# The say of each block of traits in splitting a use. Their units are fixed and not standardised, so a trait
# that hardly varies in a city hardly counts there.
BALANCE = {
    "venues": 1.0,
    "frontage": 1.0,
    "land": 1.0,
    "centre": 10.0,
    "form": 0.05,
    "density": 0.3,
    "themes": 0.1,
    "field": 0.5,
    "measure": 0.25,
}
# The fewest and most axes of a layer's words.
THEMES = (12, 32)
# A mix of words that rests on this many items is trusted by half, and neighbours lend a road at most so many.
HALF_TRUSTED_ITEMS = 3.0
MOST_BORROWED_ITEMS = 2.0
# The values of a street field of codes that are told apart.
FIELD_VALUES = 64
# A layer with less than this share of the model's density is called thin.
THIN = 0.5
