"""The jobs that make typed streets."""
