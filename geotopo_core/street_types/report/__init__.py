"""The map and the report of a set of street types."""
