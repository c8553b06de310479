"""Typed streets as a layer, a picture and a report."""

from dataclasses import dataclass, replace
from typing import Any

from ...files.atomic import PathLike
from ...files.fields import merged_columns
from ...files.layers import write_layer
from ...style.qml import types_qml
from .typology import Typology


@dataclass(frozen=True, eq=False, repr=False)
class Result(Typology):
    """One row for each input street, in input order. Types are numbered from 1, and 0 is none."""

    def style(self) -> str:
        return types_qml(self.names)

    def to_file(self, path: PathLike) -> None:
        """Write the streets with their own fields and the gt_ fields, styled by type."""
        typed = replace(self.streets, columns=merged_columns(self.streets.columns, self.columns()))
        write_layer(typed, path, qml=self.style(), inputs=self.sources)

    def report(self, path: PathLike, **options: Any) -> None:
        """Write one HTML file that explains the types."""
        from .reporting import write_report

        write_report(self, path, **options)

    def to_png(self, path: PathLike, **options: Any) -> None:
        from .reporting import write_map

        write_map(self, path, **options)
