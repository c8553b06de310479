"""The default model of street types."""
