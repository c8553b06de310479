"""Every default value and limit, once. Standard library only, so that QGIS can list the algorithms."""
