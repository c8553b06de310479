"""Named places: the world's, which are bundled, and a user's own."""
