"""The jobs that describe and locate photos."""
