import geotopo_core as gt
from geotopo_core.defaults import answers as defaults

from ...base import LINES, Algorithm, Group, Job


class CompareTypes(Algorithm):
    ID = "comparetypes"
    TITLE = "Compare two years"
    GROUP = Group.ANSWERS
    HELP = """
        Maps the streets whose type has changed, even if they were redrawn in between.

        Type the later year with the earlier one's model, by 'Apply street types'. If the two layers have
        different types, their uses are compared.

        A street that only tips from one type to the next does not count as changed.
        """

    def define(self) -> None:
        self.add_typed("BEFORE", "Street types before", age=1)
        self.add_typed("AFTER", "Street types after", "An output of 'Apply street types'.")
        self.add_number(
            "MIN_SHIFT",
            "Least shift",
            "The part of a street's mix that must have moved. With 0, every new main type is a change.",
            defaults.LEAST_SHIFT,
            maximum=1,
            advanced=True,
        )
        self.add_number(
            "MAX_DISTANCE",
            "Distance of a redrawn street, in metres",
            "A street with none this close in the other year is new, or gone.",
            defaults.REDRAWN_M,
            minimum=defaults.REDRAWN_RANGE_M[0],
            maximum=defaults.REDRAWN_RANGE_M[1],
            advanced=True,
        )
        self.add_output_layer(
            "OUTPUT", "Changes", "Every street of the later year, with gt_changed, gt_from and gt_to.", LINES
        )
        self.add_output_layer(
            "TRANSITIONS", "Transitions", "Kilometres from each type to each.", optional=True
        )
        self.add_output_number("CHANGED_KM", "Kilometres that have changed")

    def execute(self, job: Job) -> dict[str, float]:
        options = job.options("BEFORE", "AFTER", "MIN_SHIFT", "MAX_DISTANCE")
        changes = gt.compare_types(**options, progress=job.progress)
        job.write("OUTPUT", changes)
        job.write("TRANSITIONS", changes.table())
        return {"CHANGED_KM": changes.changed_km}
