"""Layers into and out of QGIS."""
