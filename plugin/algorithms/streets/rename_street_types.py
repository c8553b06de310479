import geotopo_core as gt
from geotopo_core.errors import GeoTopoError

from ...base import Algorithm, Group
from ...dialogs import typed_lists
from ...job import Job
from ...parameters import LINES, MODEL_FILES, ON_REQUEST
from ...translation import tr


class RenameStreetTypes(Algorithm):
    ID = "renamestreettypes"
    TITLE = "Rename and merge street types"
    GROUP = Group.STREETS
    COMPILES = False
    HELP = """
        Gives types your own names, and joins types that mean the same to you.

        Refer to the types by their numbers in the legend. A merged type takes the lowest number of its group
        and the sum of its shares, and the later types close up.

        The result is a new layer with a new legend. Give the model too, and save the renamed one, so that
        'Apply street types' uses your types from now on.
        """

    def define(self) -> None:
        self.add_layer("INPUT", "Typed streets", "An output of 'Discover street types'.", LINES)
        self.add_text(
            "NAMES",
            "New names, such as: 1=High street; 4=Quiet street",
            "A type's number and its new name. Part the types with semicolons.",
            optional=True,
        )
        self.add_text(
            "MERGE", "Types to merge, such as: 2+5; 3+7+8", "Each group becomes one type.", optional=True
        )
        self.add_file("MODEL", "Model", "The model that typed these streets.", MODEL_FILES, optional=True)
        self.add_output_layer("OUTPUT", "Renamed street types", "The streets with the new types.", LINES)
        self.add_output_file("OUTPUT_MODEL", "Renamed model", "Needs the model.", MODEL_FILES, **ON_REQUEST)

    def execute(self, job: Job) -> None:
        names, merge = typed_lists.names(job["NAMES"]), typed_lists.groups(job["MERGE"])
        if job.has("OUTPUT_MODEL") and not job["MODEL"]:
            raise GeoTopoError(tr("To save a renamed model, give the model that typed these streets."))
        if job["MODEL"] and not job.has("OUTPUT_MODEL"):
            job.progress.warn(
                tr("The model keeps its old types, since no file was given for the renamed one.")
            )
        renamed = gt.rename_street_types(job.layer("INPUT"), names, merge, job["MODEL"])
        job.write("OUTPUT", renamed.layer(), qml=renamed.style())
        if job.has("OUTPUT_MODEL"):
            renamed.model.save(job.file("OUTPUT_MODEL"))
