"""Helpers that scripts import by their module, as the manual shows."""
