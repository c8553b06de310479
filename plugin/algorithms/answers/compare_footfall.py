import geotopo_core as gt

from ...base import LINES, Job
from ...dialogs.walking import FootfallAlgorithm, footfall_inputs


class CompareFootfall(FootfallAlgorithm):
    ID = "comparefootfall"
    TITLE = "Footfall before and after a scheme"
    HELP = """
        Estimates how a scheme, such as a new bridge or 30 new shops, changes the footfall of every street.

        Give the city as for 'Estimate footfall', and draw the scheme in a layer of its own. Each end of a new
        line is joined to the nearest street within 30 m. The line passes over whatever it crosses.
        """

    def define(self) -> None:
        self.add_layer(
            "NEW_STREETS", "New streets, paths or bridges", "Their centrelines.", LINES, optional=True
        )
        self.add_layer("NEW_VENUES", "New venues", "A point for each.", optional=True)
        self.add_city()
        self.add_output_layer(
            "OUTPUT", "Change in footfall", "With gt_before, gt_footfall and gt_change.", LINES
        )
        self.add_report("The streets that change most.")
        self.add_output_text("SUMMARY", "The finding in words")

    def execute(self, job: Job) -> dict[str, str]:
        scheme = job.options("NEW_STREETS", "NEW_VENUES")
        return job.write_answer(gt.compare_footfall(**footfall_inputs(job), **scheme))
