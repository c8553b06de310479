from typing import Any

import geotopo_core as gt
from geotopo_core.defaults.streets import MAX_TYPES

from ...base import LINES, ON_REQUEST, Algorithm, Group, Job
from ...io.project_layers import apply_style


class StyleStreetTypes(Algorithm):
    ID = "stylestreettypes"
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

    def define(self) -> None:
        self.add_layer("INPUT", "Typed streets", "An output of 'Discover street types'.", LINES)
        self.add_integer(
            "TYPE",
            "Number of the type whose share to show",
            "Blank colours each street by its main type.",
            minimum=1,
            maximum=MAX_TYPES,
            optional=True,
        )
        self.add_choice(
            "SHOW", "Show", "The themes are what streets are known for.", ["types", "themes"], "types"
        )
        self.add_output_layer(
            "OUTPUT", "Styled copy", "The same streets, with the style stored.", LINES, **ON_REQUEST
        )
        self.add_output_file(
            "STYLE", "Style file", "For any layer with these types.", "QGIS styles (*.qml)", **ON_REQUEST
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
