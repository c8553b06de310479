import geotopo_core as gt

from ...base import LINES, Job
from ...dialogs import typed_lists
from ...dialogs.streets import data_layers
from ...dialogs.walking import WalkingAlgorithm, paths_of


class WalkingAccess(WalkingAlgorithm):
    ID = "walkingaccess"
    TITLE = "Walking access"
    HELP = """
        Finds the minutes on foot from every street to a use, a theme, a venue group or a layer of places.

        With population polygons, it says how many people live beyond 5, 10 and 15 minutes, and where. Give
        the buildings too, so that residents are spread over the homes. A venue group needs the venues.

        A street with no way there is NULL. gt_at_edge marks one whose nearest may lie outside the data.
        """

    def define(self) -> None:
        self.add_typed(help="For a venue group or places, any streets will do.")
        self.add_list(
            "TO",
            "Walk to, such as: shopping; parks",
            "Uses, venue groups, themes, types or 'transit stops'. The nearest of any of them counts.",
            typed_lists.entries,
            "shopping",
        )
        self.add_layer("PLACES", "Or to these places", "Points or polygons, such as schools.", optional=True)
        self.add_population()
        self.add_venues_and_buildings()
        self.add_paths()
        self.add_output_layer("OUTPUT", "Walking access", "Every street, with gt_minutes.", LINES)
        self.add_report("How many live how far away, and where.")
        self.add_output_text("SUMMARY", "The finding in words")

    def execute(self, job: Job) -> dict[str, str]:
        to = job["PLACES" if job.has("PLACES") else "TO"]
        options = job.options("POPULATION", "POPULATION_FIELD") | paths_of(job)
        access = gt.walking_access(job["STREETS"], to, data_layers(job), **options, progress=job.progress)
        return job.write_answer(access)
