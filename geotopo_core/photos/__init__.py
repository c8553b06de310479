"""Photo files become locations and vectors."""
