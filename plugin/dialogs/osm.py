"""The parameters and outputs that the two OpenStreetMap dialogs share."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from qgis.core import QgsCoordinateReferenceSystem, QgsNetworkAccessManager, QgsProcessingParameterExtent
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyQuery

import geotopo_core as gt
from geotopo_core.defaults.osm import MAX_DOWNLOAD_KM2, OTHER_ROAD_CLASSES, OVERPASS_SERVER, ROAD_CLASSES
from geotopo_core.errors import GeoTopoError

from ..base import LINES, OSM_FILES, POINTS, POLYGONS, RARE, Algorithm, Job, tr


class OsmAlgorithm(Algorithm):
    def add_town(self) -> None:
        self.add_file(
            "INPUT",
            "OpenStreetMap extract",
            "An .osm.pbf file of your town or its region, or XML or JSON from Overpass or JOSM.",
            OSM_FILES,
            optional=True,
        )
        self.add(
            QgsProcessingParameterExtent("EXTENT"),
            "Extent to cut from the file or, with no file, to download",
            "Such as the map canvas. A download sends it to an Overpass server, and may cover "
            f"{MAX_DOWNLOAD_KM2} km². Typed, it is: west,east,south,north [EPSG:4326].",
            optional=True,
        )
        self.add_boolean("SAMPLE", "Use the sample of central Helsinki instead", "It comes with GeoTopo.")

    def add_reading_options(self) -> None:
        self.add_choice(
            "ROAD_CLASSES",
            "Road classes",
            "Values of the highway tag. A class brings its slip roads with it.",
            ROAD_CLASSES + OTHER_ROAD_CLASSES,
            ROAD_CLASSES,
            multiple=True,
            advanced=True,
        )
        self.add_boolean("TUNNELS", "Keep tunnels", "They take places from the streets above.", advanced=True)
        self.add_text("SERVER", "Overpass server", f"For a download. Blank is {OVERPASS_SERVER}.", **RARE)

    def add_town_outputs(self, *, ticked: bool) -> None:
        flags = {"optional": True, "created": ticked}
        self.add_output_layer("PLACES", "Places", "With name, category and group.", POLYGONS, **flags)
        self.add_output_layer(
            "BUILDINGS", "Buildings", "With their use, and height in metres.", POLYGONS, **flags
        )
        self.add_output_layer("LAND", "Land", "Parks, water, industry and other uses.", POLYGONS, **flags)
        flags["created"] = False
        self.add_output_layer("PATHS", "Paths", "Footways, steps and other ways to walk.", LINES, **flags)
        self.add_output_layer(
            "STOPS", "Transit stops", "Bus stops, tram stops and stations.", POINTS, **flags
        )


def reading_options(job: Job) -> dict[str, Any]:
    """Return the parameters of `add_town` and `add_reading_options` as the options of `read_osm`."""
    path = gt.TOWN if job["SAMPLE"] else job["INPUT"]
    box = job.extent(QgsCoordinateReferenceSystem("EPSG:4326"))
    extent = None if box is None else (box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum())
    if (job["INPUT"] and job["SAMPLE"]) or not (path or extent):
        raise GeoTopoError(
            tr("Choose either an OpenStreetMap extract, an extent to download, or the sample of Helsinki.")
        )
    options = {"path": path, "extent": extent, "road_classes": job["ROAD_CLASSES"], "tunnels": job["TUNNELS"]}
    if path:
        return options
    server = gt.server_address(job["SERVER"])
    return options | {"server": server, "proxy": _proxy(server)}


def write_town(job: Job, layers: Mapping[str, "gt.Layer"]) -> None:
    """Write the outputs that `add_town_outputs` declared. `layers` are named as in a `Town`."""
    if job.has("PLACES"):
        job.write("PLACES", gt.as_polygons(layers["places"]), qml=gt.places_qml())
    if job.has("BUILDINGS"):
        job.write("BUILDINGS", layers["buildings"], qml=gt.buildings_qml())
    if job.has("LAND"):
        job.write("LAND", layers["land"], qml=gt.osm_land_qml())
    for name in filter(job.has, ["PATHS", "STOPS"]):
        job.write(name, layers[name.lower()])


def _proxy(address: str) -> str | None:
    """Return the proxy that QGIS would use for an address: "" if it is exempt, None if QGIS has none."""
    manager = QgsNetworkAccessManager.instance()
    proxy = manager.proxyFactory().queryProxy(QNetworkProxyQuery(QUrl(address)))[0]
    if not proxy.hostName():
        return "" if manager.fallbackProxy().hostName() else None
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    return f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"
