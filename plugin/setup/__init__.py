"""The libraries that the plugin needs, and their installation."""
