from ...base import Group
from .discover_street_types import DiscoverStreetTypes


class FitStreetTypes(DiscoverStreetTypes):
    ID = "fitstreettypes"
    TITLE = "Fit street types"
    GROUP = Group.STEPS
    HELP = """
        Finds street types in tables from 'Street words'.

        The tables are made once, so this is the quick way to try several numbers of types, weights or
        seeds. With the same layers in the same order, it gives the same result as 'Discover street types'.

        The streets must be those that the tables were made from, with the same selection and order.
        """

    def define(self) -> None:
        self.add_streets("Each describes the street itself.")
        self.add_word_tables()
        self.add_frontage_layers()
        self.add_fit_options()
        self.add_typed_outputs(model=True)
