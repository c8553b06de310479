"""Distances on the ground: assignment of items to streets, the street graph and the sphere."""
