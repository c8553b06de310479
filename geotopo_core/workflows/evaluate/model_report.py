"""The outcome of comparing models: its table, plots and maps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...defaults.evaluation import METHOD_LABELS
from ...errors import GeoTopoError
from ...evaluation.agreement import matched_numbers
from ...evaluation.scoring import MEASURES
from ...files.atomic import PathLike
from ...files.layers import write_layer
from ...layer import Layer
from ...progress import QUIET, Progress
from ..score_tables import table_of
from .many_fits import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...report.page import Block

_MOST_TYPES_MAPPED_SINGLY = 4
_EXPLANATIONS = {
    "coherence": "How alike in meaning a type's ten top words are: the mean cosine between their word "
    "vectors. A category stands by its last word.",
    "association": "How well a type's top words in one modality fit those in another: the mean cosine "
    "between each word and its best match.",
    "npmi": "How often a type's ten top words share a street, from -1 (never) through 0 (by chance) to 1.",
    "npmi_association": "The same between each top word and its best match in another modality.",
    "likelihood": "How well a street's types predict words that were hidden from the fit: the mean natural "
    "logarithm of their probability.",
    "seed_agreement": "Whether two runs give the same map: adjusted mutual information, 0 by chance.",
    "coverage": "The share of top words that coherence and association rest on. Where it is low, trust NPMI.",
    "typed": "The share of all streets that the method gives a type.",
}


class Measured(NamedTuple):
    """The mean and standard deviation of a measure over `runs` seeds, or pairs of seeds."""

    measure: str
    modality: str
    method: str
    n_types: int
    mean: float
    spread: float
    runs: int


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """`types` has each run's type per street, and `maps` the types and names of the runs made for drawing."""

    streets: Layer
    scores: list[Measured]
    types: Mapping[Run, np.ndarray]
    maps: Mapping[Run, tuple[np.ndarray, list[str]]]
    skipped: list[str]
    settings: Mapping[str, Any]
    sources: Sequence[Any]

    def __repr__(self) -> str:
        return f"{len(self.types):,} fits compared by {', '.join(self.measures)}"

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(row.measure for row in self.scores))

    def score(self, measure: str, method: str, n_types: int, modality: str = "") -> Measured:
        for row in self.scores:
            if row[:4] == (measure, modality, method, n_types):
                return row
        known = ", ".join(dict.fromkeys(f"{row.measure} '{row.modality}'" for row in self.scores))
        raise GeoTopoError(
            f"There is no {measure} '{modality}' for {method} with {n_types} types. Known: {known}."
        )

    def table(self) -> Layer:
        return table_of("comparison", Measured._fields, self.scores)

    def to_file(self, path: PathLike) -> None:
        write_layer(self.table(), path, inputs=self.sources)

    def plots(self, measures: Sequence[str] | None = None) -> "Figure":
        """Each measure against the number of types, like the paper's figure 3."""
        from ...report.charts import Chart, Series, line_charts

        charts = []
        for (measure, modality), methods in self._grouped(measures or self.measures).items():
            series = [
                Series(METHOD_LABELS[method], *np.array([row[3:6] for row in rows]).T)
                for method, rows in methods.items()
            ]
            charts.append(Chart(_title(measure, modality), series, "Number of types", log_x=True))
        return line_charts(charts)

    def side_by_side(self, progress: Progress = QUIET) -> "Figure":
        """A row of maps per method, like the paper's figure 4: all its types and, if few, each alone."""
        from ...report.maps import side_by_side

        if not self.maps:
            raise GeoTopoError("No method was mapped. Compare again with a number of types to map.")
        panels, singly = {}, next(iter(self.maps)).n_types <= _MOST_TYPES_MAPPED_SINGLY
        reference = next(iter(self.maps.values()))[0]
        for run, (types, names) in self.maps.items():
            numbers = matched_numbers(types, reference, run.n_types)
            panels[run.label] = numbers[types]
            for own in np.argsort(numbers)[1:] if singly else ():
                title = f"{METHOD_LABELS[run.method]} {numbers[own]}: {names[own - 1]}"
                panels[title if len(title) < 46 else f"{title[:44]}…"] = numbers[types] * (types == own)
        columns = len(panels) // len(self.maps) if singly else 2
        return side_by_side(self.streets, panels, columns=columns, progress=progress)

    def report(self, path: PathLike, *, progress: Progress = QUIET) -> None:
        """Write one HTML file with the plots, the maps and the tables."""
        from ...report.page import Heading, Picture, Table, write_page

        blocks: list[Block] = [
            f"{len(self.types):,} fits to the streets of '{self.streets.name}'. Lines are means over seeds, "
            "and bands are one standard deviation. Higher is better in every plot.",
            *self.skipped,
        ]
        for measure in progress.part(0, 0.3).each(self.measures):
            blocks += [Heading(MEASURES[measure]), _EXPLANATIONS[measure], Picture(self.plots([measure]))]
        if self.maps:
            caption = (
                "Types that overlap most share a colour across methods. Grey streets have another or none."
            )
            blocks += [Heading("Maps"), Picture(self.side_by_side(progress.part(0.3, 0.5)), caption)]
        blocks += [Heading("Mean and standard deviation"), *self._tables()]
        settings = [(name, str(value)) for name, value in self.settings.items() if value is not None]
        blocks += [Heading("Settings"), Table(["Setting", "Value"], settings)]
        write_page(path, "Street type models compared", blocks, inputs=self.sources)

    def _grouped(self, measures: Sequence[str]) -> dict[tuple[str, str], dict[str, list[Measured]]]:
        groups: dict[tuple[str, str], dict[str, list[Measured]]] = {}
        for row in self.scores:
            if row.measure in measures:
                groups.setdefault((row.measure, row.modality), {}).setdefault(row.method, []).append(row)
        return groups

    def _tables(self) -> list["Block"]:
        from ...report.page import Table

        counts = sorted({row.n_types for row in self.scores})
        tables: list[Block] = []
        for key, methods in self._grouped(self.measures).items():
            found = [{row.n_types: row for row in rows} for rows in methods.values()]
            means = np.array([[row[n].mean if n in row else -np.inf for n in counts] for row in found])
            rows = [
                [METHOD_LABELS[method], *(_cell(row[n]) if n in row else None for n in counts)]
                for method, row in zip(methods, found, strict=True)
            ]
            best = [
                (row, column + 1)
                for row, column in np.argwhere(means.round(3) == means.round(3).max(axis=0)).tolist()
            ]
            tables.append(Table(["Method", *(f"{n} types" for n in counts)], rows, _title(*key), best))
        return tables


def _title(measure: str, modality: str) -> str:
    return f"{MEASURES[measure]}: {modality}" if modality else MEASURES[measure]


def _cell(row: Measured) -> str:
    return f"{row.mean:.3f} ± {row.spread:.3f}" if row.runs > 1 else f"{row.mean:.3f}"
