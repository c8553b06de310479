import geotopo_core as gt

from ...base import LINES, Group, Job
from ...dialogs.streets import StreetAlgorithm, data_layers


class StreetProfile(StreetAlgorithm):
    ID = "streetprofile"
    TITLE = "Street profile"
    GROUP = Group.ANSWERS
    HELP = """
        Measures each street: its venues by group, its frontage, width and height, and the land beside it.

        Give any of venues, buildings and land. Buildings count up to 45 m from the centreline, and a side
        without one counts as that wide.

        The profile of typed streets keeps their types, and gives the other questions more to go by.
        """

    def define(self) -> None:
        self.add_streets()
        self.suggest_typed()
        self.add_venues_and_buildings()
        self.add_output_layer("OUTPUT", "Street profile", "Every street with its fields and measures.", LINES)

    def execute(self, job: Job) -> None:
        job.write("OUTPUT", gt.street_profile(job["STREETS"], data_layers(job), progress=job.progress))
