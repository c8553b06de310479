"""The default method: a trained classifier gives each road a use, and clustering finds types in each."""
