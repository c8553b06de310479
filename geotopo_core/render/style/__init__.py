"""One palette and one set of styles for QGIS, GeoPackages, pictures and the report."""
