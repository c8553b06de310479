import geotopo_core as gt
from geotopo_core.defaults.answers import CENTRE_GAP_M
from geotopo_core.defaults.uses import HIGH_STREETS

from ...base import LINES, Job
from ...dialogs import typed_lists
from ...dialogs.streets import data_layers
from ...dialogs.walking import WalkingAlgorithm, paths_of


class HighStreets(WalkingAlgorithm):
    ID = "highstreets"
    TITLE = "High streets"
    HELP = """
        Finds the city's centres, joined across street names and short gaps, and describes each.

        A centre has at least five venues. It gets a name, its length, theme, footfall and most similar
        centres. Give the venues again for its mix, vacancy and chains, a population for its residents within
        ten minutes' walk, and an earlier year for the change.

        The report has a numbered map, a ranked table and a page for each centre.
        """

    def define(self) -> None:
        self.add_typed()
        self.add_venues_and_buildings()
        self.add_population()
        self.add_layer("BEFORE", "Street types of an earlier year", "For the change.", LINES, optional=True)
        self.add_list(
            "USES",
            "Uses or types of a centre",
            "Separated by semicolons.",
            typed_lists.entries,
            "; ".join(HIGH_STREETS),
        )
        self.add_number("MAX_GAP", "Longest gap, in metres", "Along the streets.", CENTRE_GAP_M)
        self.add_paths()
        self.add_output_layer("OUTPUT", "High streets", "A line for each centre, the largest first.", LINES)
        self.add_report("A map, a table and a page for each centre.")
        self.add_output_number("CENTRE_COUNT", "Number of centres")

    def execute(self, job: Job) -> dict[str, int]:
        options = job.options("USES", "MAX_GAP", "BEFORE", "POPULATION", "POPULATION_FIELD") | paths_of(job)
        centres = gt.high_streets(job["STREETS"], data_layers(job), **options, progress=job.progress)
        job.write_answer(centres)
        return {"CENTRE_COUNT": len(centres)}
