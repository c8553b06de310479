import geotopo_core as gt
from geotopo_core.errors import GeoTopoError

from ...base import LINES, OSM_FILES, Group, Job, tr
from ...dialogs.streets import StreetAlgorithm, data_layers


class FindStreets(StreetAlgorithm):
    ID = "findstreets"
    TITLE = "Find streets by a phrase"
    GROUP = Group.ANSWERS
    HELP = """
        Ranks the streets where a subject stands out, such as bookshops, Thai food or going out.

        Give the streets with their venues or texts, or an OpenStreetMap extract alone. The phrase may also
        name measured qualities: quiet, busy, leafy, waterside, high-rise, low-rise, narrow or wide.

        The log says which words the phrase was taken to mean, and the field gt_why gives each street's
        evidence. With too little evidence, no street is returned.
        """

    def define(self) -> None:
        self.add_text(
            "PHRASE", "Phrase, such as: antiques", "A subject, qualities such as 'quiet leafy', or both."
        )
        self.add_layer("STREETS", "Streets", "Centrelines, in any coordinate system.", LINES, optional=True)
        self.suggest("STREETS", "road_class", "osm_ids")
        self.add_file(
            "EXTRACT",
            "Or an OpenStreetMap extract",
            "It brings its own streets, places, buildings and land, and is used in place of the streets.",
            OSM_FILES,
            optional=True,
        )
        self.add_venues_and_buildings()
        self.add_texts()
        self.add_word_tables(advanced=True)
        self.add_output_layer("OUTPUT", "Found streets", "With their rank, score and evidence.", LINES)
        self.add_output_number("MATCH_COUNT", "Number of street segments found")

    def execute(self, job: Job) -> dict[str, int]:
        if not (job["EXTRACT"] or job.has("STREETS")):
            raise GeoTopoError(tr("Give the streets, or an OpenStreetMap extract."))
        reading, searching = job.progress.stages("Reading the streets", "Searching")
        streets = gt.read_osm(job["EXTRACT"], progress=reading) if job["EXTRACT"] else job.layer("STREETS")
        found = gt.find_streets(job["PHRASE"], streets, data_layers(job), progress=searching)
        job.write("OUTPUT", found)
        return {"MATCH_COUNT": len(found)}
