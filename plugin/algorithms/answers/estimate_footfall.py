import geotopo_core as gt
from geotopo_core.defaults import walking as defaults

from ...base import LINES, Job
from ...dialogs import typed_lists
from ...dialogs.walking import FootfallAlgorithm, footfall_inputs


class EstimateFootfall(FootfallAlgorithm):
    ID = "estimatefootfall"
    TITLE = "Estimate footfall"
    HELP = """
        Estimates how many people walk along each street, from the network, venues, buildings and stops.

        Give streets with venues and buildings, or an OpenStreetMap extract alone. Without counts, the median
        street has a footfall of 1. With counts, the estimate is in their unit and has an 80% interval.

        Each street also gets its reach and its betweenness, by length, floor area and venues.
        """

    def define(self) -> None:
        self.add_city()
        self.add_list(
            "RADII",
            "Radii of reach and betweenness, in metres",
            "Walking distances, such as: 400; 2000. They do not change the footfall.",
            typed_lists.radii,
            "; ".join(map(str, defaults.RADII_M)),
            advanced=True,
        )
        self.add_output_layer("OUTPUT", "Footfall", "Every street, with gt_footfall and its measures.", LINES)
        self.add_report("The busiest streets, and the error of the estimate.")
        self.add_output_text("SUMMARY", "The finding in words")

    def execute(self, job: Job) -> dict[str, str]:
        return job.write_answer(gt.estimate_footfall(**footfall_inputs(job), radii=job["RADII"]))
