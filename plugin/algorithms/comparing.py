"""Compare street types with those of another year, or with a plan."""

from dataclasses import replace

import geotopo_core as gt
from geotopo_core.defaults.answers import LEAST_SHIFT, REDRAWN_M, REDRAWN_RANGE_M
from geotopo_core.defaults.evaluation import ZONE_DISTANCE_M
from geotopo_core.defaults.spatial import MAX_LIMIT_M
from geotopo_core.errors import GeoTopoError

from ..base import LINES, RARE, Algorithm, Group, Job, form, tr, typed_lists
from ..dialogs.streets import TYPED


class CompareTypes(Algorithm):
    TITLE = "Compare two years"
    GROUP = Group.ANSWERS
    HELP = """
        Maps the streets whose type has changed, even if they were redrawn in between.

        Type the later year with the earlier one's model, by 'Apply street types'. If the two layers have
        different types, their uses are compared.

        A street that only tips from one type to the next does not count as changed.
        """
    PARAMETERS = (
        replace(TYPED, name="BEFORE", label="Street types before", skip=1),
        replace(TYPED, name="AFTER", label="Street types after").help("An output of 'Apply street types'."),
        form.Number("MIN_SHIFT", "Least shift", LEAST_SHIFT, maximum=1, advanced=True).help(
            "The part of a street's mix that must have moved. With 0, every new main type is a change."
        ),
        form.Number(
            "MAX_DISTANCE",
            "Distance of a redrawn street, in metres",
            REDRAWN_M,
            *REDRAWN_RANGE_M,
            advanced=True,
        ).help("A street with none this close in the other year is new, or gone."),
        form.OutputLayer("OUTPUT", "Changes", LINES).help(
            "Every street of the later year, with gt_changed, gt_from and gt_to."
        ),
        form.OutputLayer("TRANSITIONS", "Transitions", optional=True).help(
            "Kilometres from each type to each."
        ),
        form.OutputNumber("CHANGED_KM", "Kilometres that have changed"),
    )

    def execute(self, job: Job) -> dict[str, float]:
        options = job.options("BEFORE", "AFTER", "MIN_SHIFT", "MAX_DISTANCE")
        changes = gt.compare_types(**options, progress=job.progress)
        job.write("OUTPUT", changes)
        job.write("TRANSITIONS", changes.table())
        return {"CHANGED_KM": changes.changed_km}


class CompareWithPlan(Algorithm):
    TITLE = "Compare with a plan"
    GROUP = Group.ANSWERS
    HELP = """
        Maps and ranks the streets that are not what a plan or zoning leads one to expect.

        The plan is a field of the streets, a table joined by id, or a layer of zoning polygons or lines. With
        polygons or lines, a street takes the class along most of its length.

        Unless you say what a class allows, its name tells, such as 'Residential'. Failing that, it allows the
        uses that go with it in this city. A plan may have up to 1,000 classes.
        """
    PARAMETERS = (
        TYPED,
        form.Field(
            "FIELD", "The plan's class, if it is a field of the streets", "STREETS", optional=True
        ).help("Leave it blank if the plan is another layer."),
        form.Layer("PLAN", "Plan", optional=True).help(
            "Zoning polygons, lines, or a table with a row per street."
        ),
        form.Field("PLAN_FIELD", "Class field of the plan", "PLAN", optional=True).help(
            "Such as the land use."
        ),
        form.Field("STREET_ID", "Id field of the streets, to join a table", "STREETS", optional=True).help(
            "Leave both ids blank to match polygons or lines by their place."
        ),
        form.Field("PLAN_ID", "Id field of the plan", "PLAN", optional=True).help(
            "Needed only if it has another name."
        ),
        form.Number(
            "MAX_DISTANCE",
            "Distance to a zone, in metres",
            ZONE_DISTANCE_M,
            maximum=MAX_LIMIT_M,
            advanced=True,
        ).help(
            "Zones often stop at the kerb. A street outside them all takes the nearest within this distance."
        ),
        form.List(
            "ALLOWED",
            "What classes allow, such as: Centre: shopping, office; Housing: residential",
            typed_lists.named_lists,
            **RARE,
        ).help("Each class, followed by the uses or types that agree with it."),
        form.OutputLayer("AGREEMENT", "Agreement with the plan", LINES, optional=True).help(
            "Every street with gt_plan and gt_agrees, and for a disagreement gt_sure and gt_rank."
        ),
        form.OutputLayer("OUTPUT", "Types by plan").help(
            "A row per type: its closest class, and its number of streets in each class."
        ),
        form.REPORT.help("The disagreements, mapped and named."),
        form.OutputNumber("AMI", "Adjusted mutual information: 0 by chance, 1 for the plan's own classes"),
        form.OutputNumber("COMPARED_COUNT", "Streets that the plan covers"),
    )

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
