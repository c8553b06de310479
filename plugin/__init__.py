"""The QGIS side of GeoTopo. It holds no maths: sources to layers, one workflow call, features out."""
