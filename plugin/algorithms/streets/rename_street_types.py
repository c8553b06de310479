import geotopo_core as gt
from geotopo_core.errors import GeoTopoError

from ...base import LINES, MODEL_FILES, ON_REQUEST, Algorithm, Group, Job, tr
from ...dialogs import typed_lists


class RenameStreetTypes(Algorithm):
    ID = "renamestreettypes"
    TITLE = "Rename and merge street types"
    GROUP = Group.STREETS
    COMPILES = False
    HELP = """
        Gives types your own names, and joins types that mean the same to you.

        Refer to the types by their numbers in the legend. A merged type takes the lowest number of its group
        and the sum of its shares, and the later types close up.

        Themes can be renamed, merged and hidden too. Refer to those by their names.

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
        self.add_text(
            "THEME_NAMES",
            "New names of themes, such as: Bookshops=Book quarter; Pubs=Nightlife; Bars=Nightlife; Banks=",
            "Themes that get the same name are merged. One that gets no name is hidden.",
            optional=True,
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
        if themes := typed_lists.theme_names(job["THEME_NAMES"]):
            hidden = [old for old, new in themes.items() if not new]
            renamed = gt.rename_themes(renamed, {old: new for old, new in themes.items() if new}, hide=hidden)
        show = "themes" if themes and not (names or merge) else "types"
        job.write("OUTPUT", renamed.layer(), qml=renamed.style(show=show))
        if job.has("OUTPUT_MODEL"):
            renamed.model.save(job.file("OUTPUT_MODEL"))
