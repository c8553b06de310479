"""Fit several methods and numbers of types, to compare them or to predict an outcome."""

from collections.abc import Sequence
from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import evaluation as defaults
from geotopo_core.defaults.spatial import MAX_LIMIT_M
from geotopo_core.defaults.streets import MAX_DISTANCE_M, MAX_TYPES, METHOD, N_TYPES
from geotopo_core.errors import GeoTopoError

from ..base import LINES, POLYGONS, RARE, Algorithm, Group, Job, form, tr, typed_lists
from ..dialogs.fitting import CAPTIONS, FIT_OPTIONS, common_options
from ..dialogs.streets import ALL_DATA, PREFERABLY_TYPED, STREET_FIELDS, STREETS, WORDS, data_layers

DATA = (*ALL_DATA, WORDS, *form.without(FIT_OPTIONS, "N_TYPES", "METHOD", "SEED_WORDS", "EXAMPLE_FIELD"))


def runs(methods: Sequence[str], type_counts: Sequence[int]) -> list[form.Parameter]:
    """Return the parameters that say what to fit, with these defaults."""
    counts = ", ".join(map(str, type_counts))
    return [
        form.Choices("METHODS", "Methods", defaults.COMPARED_METHODS, methods).help(
            "'geotopo' is the default method. 'wmlda' is the street paper's, 'clda' and '3dlda' are its "
            "baselines, and 'random' ignores the data."
        ),
        form.List("TYPE_COUNTS", "Numbers of types", typed_lists.type_counts, counts, keyword="n_types").help(
            "Whole numbers with commas or spaces between them."
        ),
    ]


def many_fits(job: Job) -> dict[str, Any]:
    """The `runs` and the `DATA`, as the library's arguments."""
    own = {"n_types": job["TYPE_COUNTS"], "methods": job["METHODS"], "modalities": data_layers(job)}
    return own | job.options("WEIGHTS", "STREET_FIELDS") | common_options(job)


class CompareModels(Algorithm):
    TITLE = "Compare models"
    GROUP = Group.EVALUATION
    HELP = """
        Recommends a number of types for your data, and compares the methods, by fitting each several times.

        It measures how well hidden words are predicted, whether two runs give the same map, and whether a
        type's top words belong together. The report says why it recommends a number, and shows that map
        beside those with fewer and more types.

        The defaults are the street paper's experiment: 300 fits, which take minutes for a city. Start with
        two or three repeats. The limit is 2,000 fits. '3dlda' needs two or three layers or street fields in
        all, and is skipped otherwise.
        """
    PARAMETERS = (
        STREETS,
        STREET_FIELDS,
        *runs(defaults.COMPARED_METHODS, defaults.TYPE_COUNTS),
        form.Integer(
            "N_SEEDS", "Repeats (fewer are quicker)", defaults.N_SEEDS, minimum=1, maximum=defaults.MAX_FITS
        ).help("Each method and number of types is fitted with this many seeds."),
        *DATA,
        form.File("WORD_VECTORS", "Word vectors", optional=True).help(
            "A GloVe or word2vec file in the language of your data, for the paper's coherence and "
            "association. Without it, words are judged by how often they share a street."
        ),
        form.Number(
            "HELD_OUT",
            "Share of words to hide",
            defaults.HELD_OUT_SHARE,
            maximum=defaults.MAX_HELD_OUT_SHARE,
            advanced=True,
        ).help(
            "These words are kept from every fit, and then predicted. With 0, likelihood is not measured."
        ),
        form.Integer(
            "MAPPED_TYPES", "Also map every method with this many types", minimum=2, maximum=MAX_TYPES, **RARE
        ).help("With four or fewer, each type is also drawn alone."),
        form.scheduler("The fits then run on its cluster, and your data goes there."),
        *CAPTIONS,
        form.OutputLayer("OUTPUT", "Model comparison").help(
            "The mean and spread of each measure, per method and number of types."
        ),
        form.REPORT.help("The recommendation, the maps and every measure."),
        form.OutputNumber("FIT_COUNT", "Fits compared"),
        form.OutputNumber("RECOMMENDED_TYPES", "Recommended number of types"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        comparison = gt.compare_models(
            job["STREETS"],
            **many_fits(job),
            **job.options("N_SEEDS", "WORD_VECTORS", "HELD_OUT", "SCHEDULER"),
            mapped_types=job["MAPPED_TYPES"] if job.has("REPORT") else None,
            progress=job.progress,
        )
        job.progress.log(comparison.finding)
        job.write("OUTPUT", comparison.table())
        job.write_report(comparison, **job.options("TITLE", "CREDIT"))
        return {"FIT_COUNT": len(comparison.runs), "RECOMMENDED_TYPES": comparison.recommended.n_types}


class PredictOutcome(Algorithm):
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
    PARAMETERS = (
        PREFERABLY_TYPED,
        STREET_FIELDS.help("Each describes the street itself, in types that are found here."),
        form.Field(
            "OUTCOME_FIELD", "Outcome, if it is a field of the streets", "STREETS", optional=True
        ).help("A number, such as a price or footfall. Streets without one are left out."),
        form.Layer("EVENTS", "Outcome, if it is a layer of events", optional=True).help(
            "Such as crimes or collisions, counted per street. Points, or a table with longitude and "
            "latitude."
        ),
        form.Field("EVENT_FIELD", "Field to filter the events by", "EVENTS", optional=True).help(
            "Such as their category."
        ),
        form.List(
            "EVENT_VALUES", "Values to count, such as: assault; robbery", typed_lists.entries, optional=True
        ).help("Put semicolons between them. Case does not matter."),
        form.Field("MEAN_OF", "Field to average, in place of counting", "EVENTS", optional=True).help(
            "Such as a price. Each point goes to its nearest street, and streets without any are left out."
        ),
        form.Number(
            "EVENT_DISTANCE",
            "Distance of events, in metres",
            MAX_DISTANCE_M,
            maximum=MAX_LIMIT_M,
            advanced=True,
            keyword="max_distance",
        ).help("An event counts once, for the nearest street within this distance."),
        form.Fields("COVARIATES", "Covariates among the street fields", "STREETS", optional=True).help(
            "Numbers, or text with up to 100 different values."
        ),
        form.Layer("AREAS", "Areas with covariates", POLYGONS, optional=True).help("Such as census tracts."),
        form.Fields("AREA_FIELDS", "Covariates among the areas' fields", "AREAS", optional=True).help(
            "A street takes the mean of the areas that it runs through."
        ),
        *DATA,
        *runs([METHOD], [N_TYPES]),
        form.Integer(
            "N_FOLDS", "Folds", defaults.N_FOLDS, defaults.MIN_FOLDS, defaults.MAX_FOLDS, advanced=True
        ).help("The streets are split into this many parts, and each is predicted from the others."),
        form.OutputLayer("OUTPUT", "Residuals", LINES).help(
            "Every street with gt_actual, and gt_pred, gt_resid and gt_fold under spatial folds. The same "
            "fields ending in _r are under random folds."
        ),
        form.OutputLayer("SCORES", "Prediction scores", optional=True).help(
            "RMSE and Spearman rank correlation of each model."
        ),
        form.OutputLayer("BY_TYPE", "Outcome by type", optional=True).help(
            "Its mean on each type, beside that of all streets."
        ),
        form.REPORT.help("The findings, with maps."),
        form.OutputText("BEST", "The best features under spatial folds"),
        form.OutputNumber("RMSE_SPATIAL", "Their RMSE under spatial folds"),
        form.OutputNumber("RMSE_RANDOM", "Their RMSE under random folds"),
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
        job.write("OUTPUT", prediction.layer())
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


def _events(job: Job) -> "gt.Events":
    layer = job.layer("EVENTS", [job["EVENT_FIELD"], job["MEAN_OF"], defaults.DATE_FIELDS])
    return gt.Events(
        layer, job["EVENT_FIELD"], job["EVENT_VALUES"], **job.options("MEAN_OF", "EVENT_DISTANCE")
    )
