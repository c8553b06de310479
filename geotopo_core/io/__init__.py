"""Read and write files. `layer` is the table that all code shares; `layers` reads and writes it."""
