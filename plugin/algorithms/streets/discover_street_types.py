import geotopo_core as gt

from ...base import Group, Job
from ...dialogs.streets import StreetAlgorithm, data_layers, fit_options, write_typed


class DiscoverStreetTypes(StreetAlgorithm):
    ID = "discoverstreettypes"
    TITLE = "Discover street types"
    GROUP = Group.STREETS
    HELP = """
        Finds what kinds of streets a city has and what each is for, from the venues, buildings, land, texts
        and photos along them.

        Give the streets and whatever you have of the rest. Venues, buildings and land together give the best
        map. If you have no data yet, run 'Street types from OpenStreetMap' instead.

        The colour shows each street's main type, and the width how many venues it has. The field gt_why says
        what lines the street. The log counts every item that could not be used, and the report explains each
        type.

        An item counts for the streets within 20 m of it, and a photo for those within 10 m. For other
        distances, or for more layers, make tables with 'Street words' and give them among the advanced
        parameters.
        """

    def define(self) -> None:
        self.add_streets(
            "Each describes the street itself, such as a traffic count. A road class with a usual name is "
            "found without being chosen."
        )
        self.add_item_layers()
        self.add_word_tables(advanced=True)
        self.add_fit_options()
        self.add_typed_outputs(model=True)

    def execute(self, job: Job) -> dict[str, int]:
        streets = job.layer("STREETS")
        result = gt.discover(streets, data_layers(job), progress=job.progress, **fit_options(job, streets))
        return write_typed(job, result)
