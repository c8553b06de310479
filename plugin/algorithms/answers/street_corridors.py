import geotopo_core as gt
from geotopo_core.defaults import answers as defaults
from geotopo_core.defaults.streets import USES

from ...base import LINES, Algorithm, Group, Job


class StreetCorridors(Algorithm):
    ID = "streetcorridors"
    TITLE = "Corridors"
    GROUP = Group.ANSWERS
    HELP = """
        Lists the continuous stretches of one use along one street, such as high streets.

        Each has its street's name, the cross streets at its ends, its length and its venues. The one with
        most venues comes first. On a street profile, the venues are also counted by group.

        Parts of one name are one street. Without names, a street is what carries straight on.
        """

    def define(self) -> None:
        self.add_typed()
        self.add_choice(
            "USES",
            "Uses",
            "Left blank, all but homes and through roads. 'shopping' alone gives the high streets.",
            USES,
            multiple=True,
            optional=True,
        )
        self.add_number(
            "MIN_LENGTH",
            "Least length, in metres",
            "Shorter ones are left out.",
            defaults.SHORTEST_CORRIDOR_M,
        )
        self.add_number(
            "MAX_GAP",
            "Longest gap, in metres",
            "So much of something else does not end a corridor.",
            defaults.CORRIDOR_GAP_M,
        )
        self.add_output_layer("OUTPUT", "Corridors", "A line for each corridor.", LINES)
        self.add_output_number("CORRIDOR_COUNT", "Number of corridors")

    def execute(self, job: Job) -> dict[str, int]:
        found = gt.corridors(
            job["STREETS"], **job.options("USES", "MIN_LENGTH", "MAX_GAP"), progress=job.progress
        )
        job.write("OUTPUT", found)
        return {"CORRIDOR_COUNT": len(found)}
