import geotopo_core as gt

from ...base import POLYGONS, Job
from ...dialogs import typed_lists
from ...dialogs.walking import WalkingAlgorithm


class DistrictSummary(WalkingAlgorithm):
    ID = "districtsummary"
    TITLE = "District summary"
    HELP = """
        Gives the kilometres and shares of each use, the themes, activity and access for any polygons.

        A street on a border counts half for each side, so the totals add up. Without polygons there is a row
        for each city in the layer. An output of 'Walking access' keeps its own minutes.
        """

    def define(self) -> None:
        self.add_typed()
        self.add_layer("DISTRICTS", "Districts", "Such as wards or neighbourhoods.", POLYGONS, optional=True)
        self.add_list(
            "TO",
            "Measure the walk to",
            "Uses, themes or types, separated by semicolons.",
            typed_lists.entries,
            "shopping",
        )
        self.add_population()
        self.add_output_layer("OUTPUT", "District summary", "Each polygon, with its figures.", POLYGONS)
        self.add_report("A map and the tables.")

    def execute(self, job: Job) -> None:
        options = job.options("DISTRICTS", "TO", "POPULATION", "POPULATION_FIELD")
        job.write_answer(gt.district_summary(job["STREETS"], **options, progress=job.progress))
