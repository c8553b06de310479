"""Algorithms that compare methods."""
