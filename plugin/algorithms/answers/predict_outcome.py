from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import evaluation as defaults
from geotopo_core.defaults.spatial import MAX_LIMIT_M
from geotopo_core.defaults.streets import MAX_DISTANCE_M, METHOD, N_TYPES
from geotopo_core.errors import GeoTopoError

from ...base import LINES, POLYGONS, Group, Job, tr
from ...dialogs import typed_lists
from ...dialogs.evaluation import ManyFitsAlgorithm, many_fits


class PredictOutcome(ManyFitsAlgorithm):
    ID = "predictoutcome"
    TITLE = "Predict an outcome"
    GROUP = Group.ANSWERS
    HELP = """
        Tells which street types go with more crime, price, footfall or any other number, and tests whether
        they predict it.

        Choose streets that have types, or give data to find them in, but never the events that you predict.
        The types are compared with the streets' profile, the three nearest streets, covariates, and their
        combinations. An output of 'Street profile' has the most to go by.

        Random folds flatter every model. Spatial folds hold out whole neighbourhoods. The map shows the best
        model under spatial folds: red streets have more than predicted, blue ones less.

        Past 3,000 training streets the regression is approximated, and a fold learns from at most 30,000.
        """

    def define(self) -> None:
        self.add_streets("Each describes the street itself, in types that are found here.")
        self.suggest_typed()
        self._add_outcome()
        self.add_field(
            "COVARIATES",
            "Covariates among the street fields",
            "Numbers, or text with up to 100 different values.",
            "STREETS",
            multiple=True,
            optional=True,
        )
        self.add_layer("AREAS", "Areas with covariates", "Such as census tracts.", POLYGONS, optional=True)
        self.add_field(
            "AREA_FIELDS",
            "Covariates among the areas' fields",
            "A street takes the mean of the areas that it runs through.",
            "AREAS",
            multiple=True,
            optional=True,
        )
        self.add_data()
        self.add_runs([METHOD], [N_TYPES])
        self.add_integer(
            "N_FOLDS",
            "Folds",
            "The streets are split into this many parts, and each is predicted from the others.",
            defaults.N_FOLDS,
            minimum=defaults.MIN_FOLDS,
            maximum=defaults.MAX_FOLDS,
            advanced=True,
        )
        self.add_output_layer(
            "OUTPUT",
            "Residuals",
            "Every street with gt_actual, and gt_pred, gt_resid and gt_fold under spatial folds. The same "
            "fields ending in _r are under random folds.",
            LINES,
        )
        self.add_output_layer(
            "SCORES", "Prediction scores", "RMSE and Spearman rank correlation of each model.", optional=True
        )
        self.add_output_layer(
            "BY_TYPE", "Outcome by type", "Its mean on each type, beside that of all streets.", optional=True
        )
        self.add_report("The findings, with maps.")
        self.add_output_text("BEST", "The best features under spatial folds")
        self.add_output_number("RMSE_SPATIAL", "Their RMSE under spatial folds")
        self.add_output_number("RMSE_RANDOM", "Their RMSE under random folds")

    def _add_outcome(self) -> None:
        self.add_field(
            "OUTCOME_FIELD",
            "Outcome, if it is a field of the streets",
            "A number, such as a price or footfall. Streets without one are left out.",
            "STREETS",
            optional=True,
        )
        self.add_layer(
            "EVENTS",
            "Outcome, if it is a layer of events",
            "Such as crimes or collisions, counted per street. Points, or a table with longitude and "
            "latitude.",
            optional=True,
        )
        self.add_field(
            "EVENT_FIELD", "Field to filter the events by", "Such as their category.", "EVENTS", optional=True
        )
        self.add_text(
            "EVENT_VALUES",
            "Values to count, such as: assault; robbery",
            "Put semicolons between them. Case does not matter.",
            optional=True,
        )
        self.add_field(
            "MEAN_OF",
            "Field to average, in place of counting",
            "Such as a price. Each point goes to its nearest street, and streets without any are left out.",
            "EVENTS",
            optional=True,
        )
        self.add_number(
            "EVENT_DISTANCE",
            "Distance of events, in metres",
            "An event counts once, for the nearest street within this distance.",
            MAX_DISTANCE_M,
            maximum=MAX_LIMIT_M,
            advanced=True,
        )

    def execute(self, job: Job) -> dict[str, Any]:
        if job.has("EVENTS") == bool(job["OUTCOME_FIELD"]):
            raise GeoTopoError(tr("Give one outcome: a field of the streets, or a layer of events."))
        prediction = gt.predict_outcome(
            job["STREETS"],
            job["OUTCOME_FIELD"] or _events(job),
            **many_fits(job),
            areas=job.layer("AREAS", job["AREA_FIELDS"]) if job.has("AREAS") else None,
            **job.options("COVARIATES", "AREA_FIELDS", "N_FOLDS"),
            progress=job.progress,
        )
        job.progress.log(tr("The layer has the residuals of: {best}.").format(best=prediction.best))
        job.write("OUTPUT", prediction.layer(), qml=prediction.style())
        job.write("SCORES", prediction.table())
        if prediction.effects:
            job.write("BY_TYPE", prediction.by_type())
        job.write_report(prediction)
        best = prediction.scores[prediction.best]
        return {
            "BEST": prediction.best,
            "RMSE_SPATIAL": best["spatial"].rmse,
            "RMSE_RANDOM": best["random"].rmse,
        }


def _events(job: Job) -> Any:
    values = typed_lists.entries(job["EVENT_VALUES"])
    layer = job.layer("EVENTS", [job["EVENT_FIELD"], job["MEAN_OF"], defaults.DATE_FIELDS])
    return gt.Events(
        layer, job["EVENT_FIELD"], values, mean_of=job["MEAN_OF"], max_distance=job["EVENT_DISTANCE"]
    )
