"""Algorithms that describe and locate photos."""
