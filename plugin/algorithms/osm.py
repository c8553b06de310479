"""Make streets, or street types, from OpenStreetMap."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyQuery

import geotopo_core as gt
from geotopo_core.defaults.osm import MAX_DOWNLOAD_KM2, OTHER_ROAD_CLASSES, OVERPASS_SERVER, ROAD_CLASSES
from geotopo_core.errors import GeoTopoError

from ..base import LINES, ON_REQUEST, POINTS, POLYGONS, RARE, Algorithm, Group, Job, form, tr
from ..dialogs.fitting import FIT_OPTIONS, TYPED_OUTPUTS, fit_options, write_typed

TOWN = (
    form.File("INPUT", "OpenStreetMap extract", form.OSM_FILES, optional=True).help(
        "An .osm.pbf file of your town or its region, or XML or JSON from Overpass or JOSM."
    ),
    form.Extent(
        "EXTENT", "Extent to cut from the file or, with no file, to download", "EPSG:4326", optional=True
    ).help(
        "Such as the map canvas. A download sends it to an Overpass server, and may cover "
        f"{MAX_DOWNLOAD_KM2} km². Typed, it is: west,east,south,north [EPSG:4326]."
    ),
    form.Boolean("SAMPLE", "Use the sample of central Helsinki instead").help("It comes with GeoTopo."),
)
READING_OPTIONS = (
    form.Choices(
        "ROAD_CLASSES", "Road classes", ROAD_CLASSES + OTHER_ROAD_CLASSES, ROAD_CLASSES, advanced=True
    ).help("Values of the highway tag. A class brings its slip roads with it."),
    form.Boolean("TUNNELS", "Keep tunnels", advanced=True).help("They take places from the streets above."),
    form.Text("SERVER", "Overpass server", **RARE).help(f"For a download. Blank is {OVERPASS_SERVER}."),
)
TOWN_OUTPUTS = (
    form.OutputLayer("PLACES", "Places", POLYGONS, optional=True).help("With name, category and group."),
    form.OutputLayer("BUILDINGS", "Buildings", POLYGONS, optional=True).help(
        "With their use, and height in metres."
    ),
    form.OutputLayer("LAND", "Land", POLYGONS, optional=True).help("Parks, water, industry and other uses."),
    form.OutputLayer("PATHS", "Paths", LINES, **ON_REQUEST).help("Footways, steps and other ways to walk."),
    form.OutputLayer("STOPS", "Transit stops", POINTS, **ON_REQUEST).help(
        "Bus stops, tram stops and stations."
    ),
)


class StreetTypesFromOsm(Algorithm):
    TITLE = "Street types from OpenStreetMap"
    GROUP = Group.STREETS
    HELP = """
        Maps what kinds of streets a town has, from OpenStreetMap alone. Start here.

        Choose an extract of your town. Or zoom the map to it and choose the map canvas as the extent, which
        downloads it. With both, the extent cuts the town out of a region's file. To try it out, tick the
        sample of central Helsinki.

        Each street gets a type from the places, buildings and land that line it, and the report explains
        each type. Save the model to give a later year the same types. To add data of your own, run
        'Streets from OpenStreetMap' and then 'Discover street types'.

        Wherever you show the result, credit "OpenStreetMap contributors".
        """
    PARAMETERS = (
        *TOWN,
        *form.without(FIT_OPTIONS, "EXAMPLE_FIELD"),
        *READING_OPTIONS,
        *form.without(TYPED_OUTPUTS, "PIECES"),  # these streets are cut at their junctions already
        *(replace(output, ticked=False) for output in TOWN_OUTPUTS),
    )

    def execute(self, job: Job) -> dict[str, int]:
        # With no streets yet, so that a wrong option stops the job before a download.
        options = fit_options(job, gt.Layer("streets"))
        reading, finding = job.progress.stages("Reading OpenStreetMap", "Finding the types")
        town = gt.read_osm(**reading_options(job), progress=reading)
        result = gt.discover(town, progress=finding, **options)
        write_town(job, vars(town))
        return write_typed(job, result)


class StreetsFromOsm(Algorithm):
    TITLE = "Streets from OpenStreetMap"
    GROUP = Group.STREETS
    HELP = """
        Makes streets, places, buildings and land from OpenStreetMap, to combine with your own data in
        'Discover street types'.

        Streets run from junction to junction. Roads, pedestrian streets and named service roads are kept;
        footways, cycleways, steps and tunnels are not. The log gives the kilometres left out.

        Places are shops, offices, schools, hotels, parks and the like. Each has a category and a broader
        group, and either can serve as the category field of the venues. All are polygons: one that is
        mapped as a point becomes a speck, which the map draws as a dot.

        To try it out, tick the sample of central Helsinki. Wherever you show the result, credit
        "OpenStreetMap contributors".
        """
    PARAMETERS = (
        *TOWN,
        *READING_OPTIONS,
        form.Boolean("FURNITURE", "Keep street furniture", advanced=True).help(
            "Benches, bins, parking and the like."
        ),
        form.Layer("GROUPS", "Table of your own groups", **RARE).help(
            "Its fields 'tag' and 'group' change the built-in groups: shop=books or craft=* is a tag, and a "
            "blank group leaves those places out."
        ),
        form.OutputLayer("OUTPUT", "Streets", LINES).help(
            "With name, road_class and their OpenStreetMap ids."
        ),
        *TOWN_OUTPUTS,
        form.OutputNumber("STREET_COUNT", "Streets"),
        form.OutputNumber("PLACE_COUNT", "Places"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        options = reading_options(job) | job.options("GROUPS", "FURNITURE") | {"progress": job.progress}
        if any(map(job.has, ["BUILDINGS", "LAND", "PATHS", "STOPS"])):
            layers = vars(gt.read_osm(**options))
        else:
            layers = dict(zip(("streets", "places"), gt.streets_from_osm(**options), strict=True))
        job.write("OUTPUT", layers["streets"])
        write_town(job, layers)
        return {"STREET_COUNT": len(layers["streets"]), "PLACE_COUNT": len(layers["places"])}


def reading_options(job: Job) -> dict[str, Any]:
    """Return the `TOWN` and the `READING_OPTIONS` as the options of `read_osm`."""
    path, box = gt.TOWN if job["SAMPLE"] else job["INPUT"], job["EXTENT"]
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
    """Write the `TOWN_OUTPUTS`. `layers` are named as in a `Town`."""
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
