"""From a file or a server to OpenStreetMap's own elements: nodes, ways and relations."""
