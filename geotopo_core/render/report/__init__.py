"""Maps, charts and the HTML report."""
