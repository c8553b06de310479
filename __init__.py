"""The entry point that QGIS calls: the repository root is the plugin."""


def classFactory(iface: object) -> object:
    from .plugin.lifecycle import GeoTopoPlugin

    return GeoTopoPlugin()
