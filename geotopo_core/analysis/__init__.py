"""The questions that are asked of typed streets."""
