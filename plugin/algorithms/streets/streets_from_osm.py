import geotopo_core as gt
from geotopo_core.defaults.osm import OTHER_ROAD_CLASSES, ROAD_CLASSES
from geotopo_core.errors import GeoTopoError

from ...base import Algorithm, Group
from ...job import Job
from ...parameters import LINES, POLYGONS, RARE
from ...translation import tr


class StreetsFromOsm(Algorithm):
    ID = "streetsfromosm"
    TITLE = "Streets from OpenStreetMap"
    GROUP = Group.STREETS
    HELP = """
        Makes streets and places from an OpenStreetMap extract, ready for 'Discover street types'.

        Streets run from junction to junction. Roads, pedestrian streets and named service roads are kept;
        footways, cycleways, steps and tunnels are not. The log gives the kilometres left out.

        Places are shops, offices, schools, hotels, parks and the like. Each has a category and a broader
        group, and either can serve as the category field of the venues. All are polygons: one that is
        mapped as a point becomes a speck, which the map draws as a dot.

        To try it out, tick the sample of central Helsinki. Wherever you show the result, credit
        "OpenStreetMap contributors".
        """

    def define(self) -> None:
        self.add_file(
            "INPUT",
            "OpenStreetMap extract",
            "An .osm.pbf or .osm file of your town.",
            "OpenStreetMap extracts (*.pbf *.osm)",
            optional=True,
        )
        self.add_boolean("SAMPLE", "Use the sample of central Helsinki instead", "It comes with GeoTopo.")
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
        self.add_boolean(
            "FURNITURE", "Keep street furniture", "Benches, bins, parking and the like.", advanced=True
        )
        self.add_layer(
            "GROUPS",
            "Table of your own groups",
            "Its fields 'tag' and 'group' change the built-in groups: shop=books or craft=* is a tag, and a "
            "blank group leaves those places out.",
            **RARE,
        )
        self.add_output_layer(
            "OUTPUT", "Streets", "With name, road_class and their OpenStreetMap ids.", LINES
        )
        self.add_output_layer("PLACES", "Places", "With name, category and group.", POLYGONS, optional=True)
        self.add_output_number("STREET_COUNT", "Streets")
        self.add_output_number("PLACE_COUNT", "Places")

    def execute(self, job: Job) -> dict[str, int]:
        from geotopo_core.data import TOWN
        from geotopo_core.osm.places import as_polygons
        from geotopo_core.style.qml import places_qml

        if bool(job["INPUT"]) == job["SAMPLE"]:
            raise GeoTopoError(tr("Choose either an OpenStreetMap extract or the sample of Helsinki."))
        streets, places = gt.streets_from_osm(
            job["INPUT"] or TOWN,
            road_classes=job["ROAD_CLASSES"],
            tunnels=job["TUNNELS"],
            groups=job.layer("GROUPS") if job.has("GROUPS") else None,
            furniture=job["FURNITURE"],
            progress=job.progress.part(0, 0.8),
        )
        job.write("OUTPUT", streets, progress=job.progress.part(0.8, 0.9))
        job.write("PLACES", as_polygons(places), qml=places_qml(), progress=job.progress.part(0.9, 1))
        return {"STREET_COUNT": len(streets), "PLACE_COUNT": len(places)}
