import geotopo_core as gt

from ...base import MODEL_FILES, ON_REQUEST, Group, Job
from ...dialogs.streets import StreetAlgorithm, data_layers, write_typed


class ApplyStreetTypes(StreetAlgorithm):
    ID = "applystreettypes"
    TITLE = "Apply street types"
    GROUP = Group.STREETS
    HELP = """
        Types new streets or new data with a saved model.

        The types keep their numbers, names and colours, so that two years or two cities can be compared.

        Give the same kinds of layers that the model was made from. Each is read with the model's distances
        and, unless you choose one, from the model's field. If a layer is left out, the types rest
        on the others, and the log says so.
        """

    def define(self) -> None:
        self.add_file(
            "MODEL", "Model", "A model saved by 'Discover street types' or 'Fit street types'.", MODEL_FILES
        )
        self.add_streets("Needed only where the fields are not called what the model's were.")
        self.add_item_layers(usual_fields=False)
        self.add_word_tables(advanced=True)
        self.add_boolean(
            "MATCH_DENSITY",
            "Match the model's densities",
            "For venues or texts that were collected less fully than the model's. Leave it off to compare "
            "two years.",
            advanced=True,
        )
        self.add_threads()
        self.add_typed_outputs(model=False)
        self.add_output_file(
            "CORRECTED_MODEL",
            "Corrected model",
            "The model with the new corrections.",
            MODEL_FILES,
            **ON_REQUEST,
        )

    def execute(self, job: Job) -> dict[str, int]:
        options = job.options("STREET_FIELDS", "MATCH_DENSITY", "CORRECTIONS", "THREADS")
        result = gt.apply_street_types(
            job["MODEL"], job["STREETS"], data_layers(job), **options, progress=job.progress
        )
        if job.has("CORRECTED_MODEL"):
            result.model.save(job.file("CORRECTED_MODEL"))
        return write_typed(job, result)
