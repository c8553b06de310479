"""Layers, OpenStreetMap extracts and models on disk."""
