"""Algorithms that answer questions about typed streets."""
