"""Typed streets as a layer, a picture and a report."""

from dataclasses import dataclass

from ..io.atomic import PathLike
from ..io.layers import write_layer
from ..progress import QUIET, Progress
from ..render.style.qml import types_qml
from .typology import Typology


@dataclass(frozen=True, eq=False, repr=False)
class Result(Typology):
    """The typed streets that `discover` and `apply_street_types` return.

    Arrays have a row for each input street, in input order. Types are numbered from 1, and 0 is none.

    Attributes
    ----------
    names, uses, length_shares
        For each type: its name, what it is for, and its share of the typed length.
    types
        Each street's main type.
    shares
        Streets x types. A typed street's row sums to 1.
    activity, movement
        Each street's venues per 100 m, and what it carries: "local", "collector", "main" or "motorway".
    why, descriptions, type_profile
        What lines each street and each type in plain words, and each type's measures by their labels.
    model
        The types themselves, to `save` and to apply to other streets.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> result = gt.discover(TOWN)
    >>> result.shares.shape == (len(result.streets), len(result.names))
    True
    >>> result.to_file("types.gpkg")
    >>> result.to_png("map.png", title="Central Helsinki")
    >>> result.report("report.html", data_note="Prepared for the walking plan.")
    """

    def style(self) -> str:
        """The QGIS style of the layer that `to_file` writes, as the text of a .qml file."""
        return types_qml(self.names, self.uses, self.layer().columns)

    def to_file(self, path: PathLike, *, progress: Progress = QUIET) -> None:
        """Write the streets with their own fields and the gt_ fields, styled by type.

        Parameters
        ----------
        path
            Its extension gives the format. A GeoPackage holds the style, and other files get a .qml.
        progress
            Receives the progress, and may cancel.
        """
        typed = self.layer()
        style = types_qml(self.names, self.uses, typed.columns)
        write_layer(typed, path, qml=style, inputs=self.sources, progress=progress)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        name_field: str | None = None,
        data_note: str = "",
        progress: Progress = QUIET,
    ) -> None:
        """Write one HTML file that explains the types, with a map in which streets can be looked up.

        Parameters
        ----------
        path
            The file to write.
        title
            The heading. By default it names the place.
        credit
            Whose data it is. By default, OpenStreetMap's credit where that is due, or the files' names.
        name_field
            The field with the streets' names, if its heading is not a usual one such as "name".
        data_note
            A paragraph on where the data came from.
        progress
            Receives the progress and any warning, and may cancel.
        """
        from .report.writing import write_report

        write_report(self, path, title, credit, name_field, data_note, progress)

    def to_png(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        name_field: str | None = None,
        progress: Progress = QUIET,
    ) -> None:
        """Write a map with a title, a legend, a scale bar and the credit.

        Parameters
        ----------
        path, title, credit, name_field, progress
            As for `report`.
        """
        from .report.writing import write_map

        write_map(self, path, title, credit, name_field, progress)
