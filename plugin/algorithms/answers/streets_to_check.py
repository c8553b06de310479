import geotopo_core as gt
from geotopo_core.defaults.answers import N_TO_CHECK

from ...base import LINES, Algorithm, Group, Job


class StreetsToCheck(Algorithm):
    ID = "streetstocheck"
    TITLE = "Streets to check"
    GROUP = Group.ANSWERS
    HELP = """
        Suggests the streets whose true use would teach the model most.

        Give each its use, also where the map was right: select it, right-click the map and choose 'Set the
        use of the selected streets', or type the use into gt_use. Skip those that you do not know.

        Then give the layer to 'Discover street types' or 'Apply street types' as corrections.
        """

    def define(self) -> None:
        self.add_typed()
        self.add_integer("N", "Number of streets", "A hundred answers help clearly.", N_TO_CHECK, minimum=1)
        self.add_output_layer(
            "OUTPUT",
            "Streets to check",
            "With their fields, gt_rank, gt_question and an empty gt_use.",
            LINES,
        )

    def execute(self, job: Job) -> None:
        job.write("OUTPUT", gt.streets_to_check(job.layer("STREETS"), job["N"], progress=job.progress))
