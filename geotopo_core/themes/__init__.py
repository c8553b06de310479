"""Themes: what streets are known for, and the search for streets by a phrase."""
