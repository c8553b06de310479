"""Rename, restyle and correct a layer of street types."""

from typing import Any

import geotopo_core as gt
from geotopo_core.defaults.answers import N_TO_CHECK
from geotopo_core.defaults.streets import MAX_TYPES
from geotopo_core.errors import GeoTopoError

from ..base import LINES, ON_REQUEST, Algorithm, Group, Job, form, tr, typed_lists
from ..dialogs.streets import TYPED
from ..io.project_layers import apply_style

INPUT = form.Layer("INPUT", "Typed streets", LINES).help("An output of 'Discover street types'.")


class RenameStreetTypes(Algorithm):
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
    PARAMETERS = (
        INPUT,
        form.List(
            "NAMES", "New names, such as: 1=High street; 4=Quiet street", typed_lists.names, optional=True
        ).help("A type's number and its new name. Part the types with semicolons."),
        form.List("MERGE", "Types to merge, such as: 2+5; 3+7+8", typed_lists.groups, optional=True).help(
            "Each group becomes one type."
        ),
        form.List(
            "THEME_NAMES",
            "New names of themes, such as: Bookshops=Book quarter; Pubs=Nightlife; Bars=Nightlife; Banks=",
            typed_lists.theme_names,
            optional=True,
        ).help("Themes that get the same name are merged. One that gets no name is hidden."),
        form.File("MODEL", "Model", form.MODEL_FILES, optional=True).help(
            "The model that typed these streets."
        ),
        form.OutputLayer("OUTPUT", "Renamed street types", LINES).help("The streets with the new types."),
        form.OutputFile("OUTPUT_MODEL", "Renamed model", form.MODEL_FILES, **ON_REQUEST).help(
            "Needs the model."
        ),
    )

    def execute(self, job: Job) -> None:
        names, merge = job["NAMES"], job["MERGE"]
        if job.has("OUTPUT_MODEL") and not job["MODEL"]:
            raise GeoTopoError(tr("To save a renamed model, give the model that typed these streets."))
        if job["MODEL"] and not job.has("OUTPUT_MODEL"):
            job.progress.warn(
                tr("The model keeps its old types, since no file was given for the renamed one.")
            )
        renamed = gt.rename_street_types(job["INPUT"], names, merge, job["MODEL"])
        if themes := job["THEME_NAMES"]:
            hidden = [old for old, new in themes.items() if not new]
            renamed = gt.rename_themes(renamed, {old: new for old, new in themes.items() if new}, hide=hidden)
        show = "themes" if themes and not (names or merge) else "types"
        job.write("OUTPUT", renamed.layer(), qml=renamed.style(show=show))
        if job.has("OUTPUT_MODEL"):
            renamed.model.save(job.file("OUTPUT_MODEL"))


class StyleStreetTypes(Algorithm):
    TITLE = "Style street types"
    GROUP = Group.STREETS
    COMPILES = False
    HELP = """
        Colours a layer of typed streets by main type, by the share of one type, or by theme.

        A street is a mixture of types. The share of one type shows where that character is present, even
        where another type leads.

        The layer gets its colours, street names and map tip in the project, and its data stays as it is. To
        keep the style outside the project, ask for a styled copy or a style file.
        """
    PARAMETERS = (
        INPUT,
        form.Integer(
            "TYPE", "Number of the type whose share to show", minimum=1, maximum=MAX_TYPES, optional=True
        ).help("Blank colours each street by its main type."),
        form.Choice("SHOW", "Show", ["types", "themes"], "types").help(
            "The themes are what streets are known for."
        ),
        form.OutputLayer("OUTPUT", "Styled copy", LINES, **ON_REQUEST).help(
            "The same streets, with the style stored."
        ),
        form.OutputFile("STYLE", "Style file", "QGIS styles (*.qml)", **ON_REQUEST).help(
            "For any layer with these types."
        ),
    )

    def execute(self, job: Job) -> None:
        streets, self._layer = job["INPUT"], job.source("INPUT").layer
        self._qml = gt.style_street_types(streets, job["TYPE"], show=job["SHOW"])
        job.write("OUTPUT", streets, qml=self._qml)
        if job.has("STYLE"):
            job.file("STYLE").write_text(self._qml, encoding="utf-8")

    def postProcessAlgorithm(self, context: object, feedback: object) -> dict[str, Any]:
        # This step runs on the main thread, the only one that may touch a loaded layer.
        if self._layer is not None:
            apply_style(self._layer, self._qml)
        return {}


class StreetsToCheck(Algorithm):
    TITLE = "Streets to check"
    GROUP = Group.ANSWERS
    HELP = """
        Suggests the streets whose true use would teach the model most.

        Give each its use, also where the map was right: select it, right-click the map and choose 'Set the
        use of the selected streets', or type the use into gt_use. Skip those that you do not know.

        Then give the layer to 'Discover street types' or 'Apply street types' as corrections.
        """
    PARAMETERS = (
        TYPED,
        form.Integer("N", "Number of streets", N_TO_CHECK, minimum=1).help("A hundred answers help clearly."),
        form.OutputLayer("OUTPUT", "Streets to check", LINES).help(
            "With their fields, gt_rank, gt_question and an empty gt_use."
        ),
    )

    def execute(self, job: Job) -> None:
        job.write("OUTPUT", gt.streets_to_check(job["STREETS"], job["N"], progress=job.progress))
