"""Constants of the default street model. The classifier's weights are trained, and are not here."""

from typing import NamedTuple

# Bandwidths: the network distance over which a smoothed value fades by a factor of e.
# Buildings and land, which say little beyond their own block.
FRONTAGE_BANDWIDTH_M = 25.0
# Venues, straight on to the next block.
BLOCK_BANDWIDTH_M = 70.0
# Venues, straight on through the gaps in a high street.
CORRIDOR_BANDWIDTH_M = 300.0
# Into the side streets.
NEIGHBOURHOOD_BANDWIDTH_M = 250.0
# A short walk. Nothing reaches further, so that a district has the same uses with or without its city.
DISTRICT_BANDWIDTH_M = 800.0


class VenueFamily(NamedTuple):
    """Groups of venues that are counted together."""

    groups: tuple[str, ...]
    # The venues per 100 m at which the family's feature is 0.5.
    half_density: float
    # Its venues for each one of trade in the training cities, if some sources list far more of them.
    usual_share: float = 0.0


_SHOPS = ("everyday shops", "fashion", "home goods", "other shops")
FAMILIES = {
    "trade": VenueFamily((*_SHOPS, "restaurants", "cafes", "nightlife", "personal services", "finance"), 2.2),
    "shops": VenueFamily(_SHOPS, 1.5),
    "bars": VenueFamily(("nightlife",), 1.5),
    "offices": VenueFamily(("offices", "finance"), 0.75, 0.04),
    "hotels": VenueFamily(("hotels",), 0.75),
    "sights": VenueFamily(("sights", "culture"), 0.75, 0.04),
    "institutions": VenueFamily(("institutions", "government"), 0.6, 0.04),
    "workshops": VenueFamily(("car services", "workshops and trade"), 0.45, 0.04),
}
# Smoothing: venues per 100 m that are added to the total before a family's share of it is taken.
PSEUDO_VENUES = 3.0
# Smoothing: a mix of words that rests on this many items has half of its full weight.
PSEUDO_ITEMS = 3.0

# A street further than this from any item, building or land gets no type.
FAR_FROM_DATA_M = 600.0
# `apply` warns of a layer with less than this share of the density that the model was fitted on.
THIN_LAYER_SHARE = 0.5

# A use gets a type if it is the likeliest on this much street.
SMALLEST_TYPE_M = 1000.0
# In a small network, this share of its length is enough...
SMALLEST_SHARE = 0.005
# ...but no less than a few blocks.
FEW_BLOCKS_M = 250.0
# No minimum is larger than this share of the network.
LARGEST_MINIMUM_SHARE = 0.04
# Less "unknown" than this share of the network is a gap in the data, and gets no type.
SMALLEST_UNKNOWN_SHARE = 0.03
# The gain of a split is divided by this power of its use's length, so that a small distinct quarter gets
# a type before one more shade of residential does.
SMALL_USES_FIRST = 0.75
# Added to each use's length in that rule, so that being smaller than a quarter is no further advantage.
QUARTER_M = 15_000.0
# Within a use, a road's best type leads its second by this many nats on average.
TYPE_MARGIN_NATS = 6.0
# Types are fitted on a sample of this many roads of a use, which gives the same types as all would.
SAMPLED_ROADS = 15_000

# The weight of each block of features in dividing a use into types. The features are not standardised, so
# one that hardly varies in a city hardly counts there.
BLOCK_WEIGHTS = {
    "venues": 1.0,
    "frontage": 1.0,
    "land": 1.0,
    "centre": 10.0,
    "form": 0.05,
    "density": 0.3,
    "words": 0.1,
    "field": 0.5,
    "measure": 0.25,
}
# Beside venues, buildings or land, the blocks of texts and photos keep this part of their weight. At full
# weight they split types on stray words; what a street is known for is the job of the themes.
LOOSE_WORDS_WEIGHT = 0.1
# The fewest and the most principal components of a layer's words.
WORD_COMPONENTS = (12, 32)
# The most values of a street field that are told apart.
FIELD_VALUES = 64
