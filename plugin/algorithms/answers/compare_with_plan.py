import geotopo_core as gt
from geotopo_core.defaults.evaluation import ZONE_DISTANCE_M
from geotopo_core.defaults.spatial import MAX_LIMIT_M
from geotopo_core.errors import GeoTopoError

from ...base import LINES, RARE, Algorithm, Group, Job, tr
from ...dialogs import typed_lists


class CompareWithPlan(Algorithm):
    ID = "comparewithplan"
    TITLE = "Compare with a plan"
    GROUP = Group.ANSWERS
    HELP = """
        Maps and ranks the streets that are not what a plan or zoning leads one to expect.

        The plan is a field of the streets, a table joined by id, or a layer of zoning polygons or lines. With
        polygons or lines, a street takes the class along most of its length.

        Unless you say what a class allows, its name tells, such as 'Residential'. Failing that, it allows the
        uses that go with it in this city. A plan may have up to 1,000 classes.
        """

    def define(self) -> None:
        self.add_typed()
        self.add_field(
            "FIELD",
            "The plan's class, if it is a field of the streets",
            "Leave it blank if the plan is another layer.",
            "STREETS",
            optional=True,
        )
        self.add_layer(
            "PLAN", "Plan", "Zoning polygons, lines, or a table with a row per street.", optional=True
        )
        self.add_field(
            "PLAN_FIELD", "Class field of the plan", "Such as the land use.", "PLAN", optional=True
        )
        self.add_field(
            "STREET_ID",
            "Id field of the streets, to join a table",
            "Leave both ids blank to match polygons or lines by their place.",
            "STREETS",
            optional=True,
        )
        self.add_field(
            "PLAN_ID", "Id field of the plan", "Needed only if it has another name.", "PLAN", optional=True
        )
        self.add_number(
            "MAX_DISTANCE",
            "Distance to a zone, in metres",
            "Zones often stop at the kerb. A street outside them all takes the nearest within this distance.",
            ZONE_DISTANCE_M,
            maximum=MAX_LIMIT_M,
            advanced=True,
        )
        self.add_list(
            "ALLOWED",
            "What classes allow, such as: Centre: shopping, office; Housing: residential",
            "Each class, followed by the uses or types that agree with it.",
            typed_lists.allowed,
            **RARE,
        )
        self.add_output_layer(
            "AGREEMENT",
            "Agreement with the plan",
            "Every street with gt_plan and gt_agrees, and for a disagreement gt_sure and gt_rank.",
            LINES,
            optional=True,
        )
        self.add_output_layer(
            "OUTPUT",
            "Types by plan",
            "A row per type: its closest class, and its number of streets in each class.",
        )
        self.add_report("The disagreements, mapped and named.")
        self.add_output_number(
            "AMI", "Adjusted mutual information: 0 by chance, 1 for the plan's own classes"
        )
        self.add_output_number("COMPARED_COUNT", "Streets that the plan covers")

    def execute(self, job: Job) -> dict[str, float]:
        separate = job.has("PLAN")
        field = job["PLAN_FIELD" if separate else "FIELD"]
        if not field or (separate and job["FIELD"]):
            raise GeoTopoError(tr("Give either a field of the streets, or a plan and its class field."))
        options = job.options("PLAN", "STREET_ID", "PLAN_ID", "MAX_DISTANCE", "ALLOWED")
        comparison = gt.compare_with_plan(job["STREETS"], field, **options, progress=job.progress)
        job.write("OUTPUT", comparison.table())
        job.write_report(comparison)
        if job.has("AGREEMENT"):
            job.write("AGREEMENT", comparison.streets)
        return {"AMI": comparison.ami, "COMPARED_COUNT": comparison.n_compared}
