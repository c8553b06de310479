"""Limits of the street network, and of assigning items to it."""

# Distances that differ by less than this are equal: at the search limit, and between two nearest streets.
TOLERANCE_M = 0.001

# The most pairs of an item and a street; each takes 24 bytes.
MAX_PAIRS = 50_000_000
# The largest search distance.
MAX_LIMIT_M = 100_000.0
# The largest total length of a layer's lines.
MAX_LINE_KM = 2_000_000
# The world's longest straight road is about 250 km, so a longer edge leads to a misplaced vertex.
MAX_EDGE_KM = 300
