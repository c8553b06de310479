"""The jobs that compare methods."""
