"""The models that find street types."""
