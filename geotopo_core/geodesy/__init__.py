"""Coordinate systems, and distances and shapes on the Earth, in metres."""
