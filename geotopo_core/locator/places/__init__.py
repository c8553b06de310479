"""The default locator."""
