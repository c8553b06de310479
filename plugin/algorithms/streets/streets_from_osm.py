import geotopo_core as gt

from ...base import LINES, RARE, Group, Job
from ...dialogs.osm import OsmAlgorithm, reading_options, write_town


class StreetsFromOsm(OsmAlgorithm):
    ID = "streetsfromosm"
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

    def define(self) -> None:
        self.add_town()
        self.add_reading_options()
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
        self.add_town_outputs(ticked=True)
        self.add_output_number("STREET_COUNT", "Streets")
        self.add_output_number("PLACE_COUNT", "Places")

    def execute(self, job: Job) -> dict[str, int]:
        options = reading_options(job) | job.options("GROUPS", "FURNITURE") | {"progress": job.progress}
        if any(map(job.has, ["BUILDINGS", "LAND", "PATHS", "STOPS"])):
            layers = vars(gt.read_osm(**options))
        else:
            layers = dict(zip(("streets", "places"), gt.streets_from_osm(**options), strict=True))
        job.write("OUTPUT", layers["streets"])
        write_town(job, layers)
        return {"STREET_COUNT": len(layers["streets"]), "PLACE_COUNT": len(layers["places"])}
