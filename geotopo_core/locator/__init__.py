"""The models that find where a photo was taken."""
