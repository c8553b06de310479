"""What users look at: QGIS styles, maps, charts and HTML reports."""
