"""Measures of how good street types and photo locations are."""
