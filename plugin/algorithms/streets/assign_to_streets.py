import geotopo_core as gt
from geotopo_core.defaults.spatial import MAX_LIMIT_M
from geotopo_core.defaults.streets import MAX_DISTANCE_M

from ...base import ANY_GEOMETRY, ON_REQUEST, Group, Job
from ...dialogs.streets import StreetAlgorithm


class AssignToStreets(StreetAlgorithm):
    ID = "assigntostreets"
    TITLE = "Assign to streets"
    GROUP = Group.STEPS
    HELP = """
        Pairs each point or polygon with the streets near it.

        The result is a table with a row for each pair: item, street and distance. Distances are metres on
        the ground, whatever the layers' coordinate systems. A polygon is measured from its outline.

        Items and streets go by their feature ids, unless you choose id fields. Among streets that are equally
        near, 'Nearest street only' takes the first in the layer.
        """

    def define(self) -> None:
        self.add_streets()
        self.add_layer("ITEMS", "Items", "Points, polygons, or a table with longitude and latitude.")
        self.add_number(
            "MAX_DISTANCE",
            "Distance limit in metres",
            "A street exactly this far away still counts.",
            MAX_DISTANCE_M,
            maximum=MAX_LIMIT_M,
        )
        self.add_boolean(
            "NEAREST", "Nearest street only", "Otherwise an item gets every street inside the limit."
        )
        self.add_field(
            "STREET_ID", "Id field of the streets", "Fills the field 'street'.", "STREETS", optional=True
        )
        self.add_field("ITEM_ID", "Id field of the items", "Fills the field 'item'.", "ITEMS", optional=True)
        self.add_output_layer("OUTPUT", "Pairs", "The table of pairs.")
        self.add_output_layer(
            "UNMATCHED",
            "Items without a street",
            "With their own fields, and the reason in gt_reason.",
            ANY_GEOMETRY,
            **ON_REQUEST,
        )
        self.add_output_number("PAIR_COUNT", "Pairs")
        self.add_output_number("MATCHED_COUNT", "Items with a street")
        self.add_output_number("UNMATCHED_COUNT", "Items without a street")

    def execute(self, job: Job) -> dict[str, int]:
        street_id, item_id = job["STREET_ID"], job["ITEM_ID"]
        streets = job.layer("STREETS", [street_id])
        items = job.layer("ITEMS", None if job.has("UNMATCHED") else [item_id])
        assignment = gt.assign_to_streets(
            streets, items, job["MAX_DISTANCE"], nearest=job["NEAREST"], progress=job.progress
        )
        table = assignment.table(
            items.column(item_id) if item_id else job.source("ITEMS").ids,
            streets.column(street_id) if street_id else job.source("STREETS").ids,
        )
        job.write("OUTPUT", table)
        if job.has("UNMATCHED"):
            job.write("UNMATCHED", assignment.unmatched())
        unmatched = len(assignment.unmatched_rows)
        return {
            "PAIR_COUNT": len(table),
            "MATCHED_COUNT": len(items) - unmatched,
            "UNMATCHED_COUNT": unmatched,
        }
