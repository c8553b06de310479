import geotopo_core as gt
from geotopo_core.defaults import locator as defaults

from ...base import LINES, ON_REQUEST, Group, Job
from ...dialogs.locator import METHODS_HELP, LocatorAlgorithm, training_options
from ...dialogs.photos import photo_source


class EvaluateLocator(LocatorAlgorithm):
    ID = "evaluatelocator"
    TITLE = "Evaluate photo locator"
    GROUP = Group.EVALUATION
    HELP = """
        Shows how well photos of your collection can be located, and by which method.

        It hides the locations of some authors, trains on the rest, and measures the distance from each
        guess to the truth, until every author has had a turn. The report gives the errors, plots whether
        the radii keep their promise, and shows the error by photo density.

        Each method is trained once for each fold. 'ghbdbn' and 'flat' take about ten times as long as the
        others. A method that lacks its kind of input is skipped.
        """

    def define(self) -> None:
        self.add_photos(
            "Points, or a table with longitude and latitude. Photos without a location are left out."
        )
        self.add_training()
        self.add_choice(
            "METHODS", "Methods", METHODS_HELP, defaults.METHODS, defaults.COMPARED_METHODS, multiple=True
        )
        self.add_boolean(
            "STUDIES",
            "Also study content and training size",
            "Tags against pixels and both, and the error with less to learn from. It takes about twice "
            "as long.",
        )
        self.add_integer(
            "N_FOLDS",
            "Folds",
            "The authors are split into this many groups.",
            defaults.N_FOLDS,
            minimum=2,
            maximum=defaults.MAX_FOLDS,
            advanced=True,
        )
        self.add_integer(
            "MAX_TEST_PHOTOS",
            "Most photos to test in a fold",
            "A larger fold is sampled at random.",
            defaults.MAX_TEST_PHOTOS,
            minimum=1,
            advanced=True,
        )
        self.add_output_layer(
            "OUTPUT",
            "Locator errors",
            "For each method, the errors, the shares within set distances and the coverage.",
        )
        self.add_output_layer(
            "LINES",
            "Truth to guess",
            "For the first method, a line from each photo to its guess.",
            LINES,
            optional=True,
        )
        self.add_output_layer("STUDY_TABLE", "Studies", "The figures behind the plots.", **ON_REQUEST)
        self.add_report("The tables and plots.")
        self.add_output_number("MEAN_ERROR_KM", "Mean error of the first method")
        self.add_output_number("MEDIAN_ERROR_KM", "Median error of the first method")

    def execute(self, job: Job) -> dict[str, float]:
        methods = job["METHODS"] or list(defaults.COMPARED_METHODS)
        evaluation = gt.evaluate_locator(
            photo_source(job),
            methods,
            n_folds=job["N_FOLDS"] or defaults.N_FOLDS,
            **job.options("MAX_TEST_PHOTOS", "STUDIES"),
            **training_options(job, methods),
            progress=job.progress,
        )
        for line in repr(evaluation).splitlines():
            job.progress.log(line)
        job.write("OUTPUT", evaluation.table())
        job.write("STUDY_TABLE", evaluation.studies())
        if job.has("LINES"):
            job.write("LINES", evaluation.lines(), qml=evaluation.lines_style())
        job.write_report(evaluation)
        first = next(iter(evaluation.scores.values()))
        return {"MEAN_ERROR_KM": first["mean_km"], "MEDIAN_ERROR_KM": first["median_km"]}
