import geotopo_core as gt
from geotopo_core.defaults import evaluation as defaults
from geotopo_core.defaults.streets import MAX_TYPES

from ...base import RARE, Group, Job
from ...dialogs.evaluation import ManyFitsAlgorithm, many_fits


class CompareModels(ManyFitsAlgorithm):
    ID = "comparemodels"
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

    def define(self) -> None:
        self.add_streets("Each describes the street itself.")
        self.add_runs(defaults.COMPARED_METHODS, defaults.TYPE_COUNTS)
        self.add_integer(
            "N_SEEDS",
            "Repeats (fewer are quicker)",
            "Each method and number of types is fitted with this many seeds.",
            defaults.N_SEEDS,
            minimum=1,
            maximum=defaults.MAX_FITS,
        )
        self.add_data()
        self.add_file(
            "WORD_VECTORS",
            "Word vectors",
            "A GloVe or word2vec file in the language of your data, for the paper's coherence and "
            "association. Without it, words are judged by how often they share a street.",
            optional=True,
        )
        self.add_number(
            "HELD_OUT",
            "Share of words to hide",
            "These words are kept from every fit, and then predicted. With 0, likelihood is not measured.",
            defaults.HELD_OUT_SHARE,
            maximum=defaults.MAX_HELD_OUT_SHARE,
            advanced=True,
        )
        self.add_integer(
            "MAPPED_TYPES",
            "Also map every method with this many types",
            "With four or fewer, each type is also drawn alone.",
            minimum=2,
            maximum=MAX_TYPES,
            **RARE,
        )
        self.add_scheduler("The fits then run on its cluster, and your data goes there.")
        self.add_captions()
        self.add_output_layer(
            "OUTPUT",
            "Model comparison",
            "The mean and spread of each measure, per method and number of types.",
        )
        self.add_report("The recommendation, the maps and every measure.")
        self.add_output_number("FIT_COUNT", "Fits compared")
        self.add_output_number("RECOMMENDED_TYPES", "Recommended number of types")

    def execute(self, job: Job) -> dict[str, int]:
        comparison = gt.compare_models(
            job.layer("STREETS"),
            **many_fits(job),
            **job.options("N_SEEDS", "WORD_VECTORS", "HELD_OUT", "SCHEDULER"),
            mapped_types=job["MAPPED_TYPES"] if job.has("REPORT") else None,
            progress=job.progress,
        )
        job.progress.log(comparison.finding)
        job.write("OUTPUT", comparison.table())
        job.write_report(comparison, **job.options("TITLE", "CREDIT"))
        return {"FIT_COUNT": len(comparison.runs), "RECOMMENDED_TYPES": comparison.recommended.n_types}
