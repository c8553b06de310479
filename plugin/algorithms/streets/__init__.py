"""Algorithms that make typed streets."""
