"""Defaults and limits of routes, footfall and walking access."""

WALKING_M_PER_MINUTE = 80.0

# How much longer than the shortest walk a route may be: 0.3 is 30%.
MAX_DETOUR = 0.3
LARGEST_DETOUR = 3.0
# The end of a route, or a destination, may lie this far from the network.
MAX_SNAP_M = 500.0
# If the nearest line is not connected to the rest, one that is at most this much further away is used.
SNAP_SLACK_M = 60.0

# The network distances within which reach and betweenness are output. 800 m is ten minutes.
RADII_M = (800,)
RADIUS_RANGE_M = (50, 10_000)
# A count belongs to the streets within this distance, which at a junction are all its arms.
COUNT_DISTANCE_M = 25.0
# Calibration takes time in proportion to the cube of the number of sites.
MAX_COUNT_SITES = 3000
# Where a count is looked for, if its field is not named.
COUNT_FIELDS = ("count", "counts", "footfall", "pedestrians", "people", "volume", "total")
# The ends of a new street are joined to the network within this distance.
JOIN_M = 30.0

# How many venues a transit stop counts as, by its category. These are assumptions: the cities on which the
# footfall model was trained have too few stops in their data to fit them.
STOP_WEIGHTS = {
    **dict.fromkeys(("station", "subway", "bus station", "ferry terminal"), 10),
    **dict.fromkeys(("train station", "railway station", "metro station", "subway station"), 10),
    **dict.fromkeys(("tram stop", "tram station", "light rail station", "subway entrance"), 2),
    "bus stop": 1,
}

# The walking times by which streets are coloured and residents are counted.
ACCESS_MINUTES = (5, 10, 15)
# Where the number of residents is looked for, if its field is not named.
POPULATION_FIELDS = ("population", "residents", "total_pop", "total_population", "pop", "inhabitants")

# The streets that a report on footfall or access lists.
LISTED_STRETCHES = 15
