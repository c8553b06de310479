"""Read a town from OpenStreetMap: `formats` opens the file, `elements` and `extract` make a table of it."""
