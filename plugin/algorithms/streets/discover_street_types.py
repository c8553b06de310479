import geotopo_core as gt

from ...base import Group
from ...dialogs.streets import StreetAlgorithm, fit_options, item_words, word_tables, write_typed
from ...job import Job


class DiscoverStreetTypes(StreetAlgorithm):
    ID = "discoverstreettypes"
    TITLE = "Discover street types"
    GROUP = Group.STREETS
    HELP = """
        Finds what kinds of streets a city has, from the venues, texts and photos along them.

        Give the streets and whatever you have of the rest. If you have no data yet, run 'Streets from
        OpenStreetMap' and give its streets, their field road_class, and its places as the venues,
        with their field group.

        The map shows each street's main type. Mixed streets are paler, and streets without a type are grey.
        The field gt_basis says whether a type rests on the street's own data or on its neighbours. The log
        counts every item that could not be used, and the report explains each type.

        An item counts for the streets within 20 m of it, and a photo for those within 10 m. For other
        distances, or for more layers, make tables with 'Street words' and give them among the advanced
        parameters.
        """

    def define(self) -> None:
        self.add_streets(
            "Each describes the street itself. A road class also tells which streets are freeways."
        )
        self.add_item_layers()
        self.add_word_tables(advanced=True)
        self.add_fit_options()
        self.add_typed_outputs(model=True)

    def execute(self, job: Job) -> dict[str, int]:
        progress = job.progress
        streets = job.layer("STREETS", keep=True, progress=progress.part(0, 0.04))
        options = fit_options(job, streets)
        words = item_words(job, streets, progress.part(0.04, 0.3)) + word_tables(
            job, progress.part(0.3, 0.32)
        )
        result = gt.discover(streets, words, progress=progress.part(0.32, 0.85), **options)
        return write_typed(job, result, progress.part(0.85, 1))
