"""From OpenStreetMap to streets and what lines them."""
