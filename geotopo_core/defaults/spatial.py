"""Limits of assignment."""

# Distances that differ by less are equal: at the limit, and between two nearest streets.
TOLERANCE_M = 0.001

MAX_PAIRS = 50_000_000
MAX_LIMIT_M = 100_000.0
MAX_LINE_KM = 2_000_000
