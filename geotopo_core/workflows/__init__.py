"""The region layer of a locator, at the import path that the manual gives."""
