"""The outcome of comparing models: its recommendation, table, plots and maps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..defaults.evaluation import METHOD_LABELS, RANDOM
from ..errors import GeoTopoError
from ..features.street_data import StreetData
from ..io.atomic import PathLike
from ..io.layer import Layer
from ..io.layers import write_layer
from ..io.score_tables import table_of
from ..progress import QUIET, Progress
from ..render.report.captions import credit_of, titled
from ..render.style.look import by_class, by_type
from .agreement import matched_numbers
from .many_fits import Run
from .recommendation import Measured, Recommendation, curve, detail_measure, recommend
from .scoring import MEASURES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..render.report.blocks import Block
    from ..render.report.charts import Chart

_MOST_TYPES_MAPPED_SINGLY = 4
_PLAIN = {
    "likelihood": "How well hidden words are predicted",
    "npmi": "How well top words belong together",
    "seed_agreement": "How well two runs agree",
}
_LEADS = {
    "likelihood": "predicts hidden words best",
    "npmi": "has the top words that belong together best",
    "seed_agreement": "changes least from run to run",
}
_WORDS_ONLY = "None of this measures whether a type says what its streets are for, so read the maps too."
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


class Typed(NamedTuple):
    """One run's type for each street, and the types' names and uses."""

    types: np.ndarray
    names: list[str]
    uses: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """`runs` are those that were measured, and `maps` those that were asked for as maps."""

    data: StreetData
    scores: list[Measured]
    runs: Mapping[Run, Typed]
    maps: Mapping[Run, Typed]
    skipped: list[str]
    settings: Mapping[str, Any]
    sources: Sequence[Any]

    def __repr__(self) -> str:
        return f"{len(self.runs):,} fits compared. {self.finding}"

    @property
    def streets(self) -> Layer:
        return self.data.graph.streets

    @property
    def types(self) -> dict[Run, np.ndarray]:
        return {run: typed.types for run, typed in self.runs.items()}

    @cached_property
    def recommended(self) -> Recommendation:
        return recommend(self.scores)

    @property
    def finding(self) -> str:
        method, n_types, reason = self.recommended
        return f"Use {n_types} types with {METHOD_LABELS[method]}. {reason}"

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
        from ..render.report.charts import line_charts

        return line_charts(self._charts(measures or self.measures))

    def side_by_side(self, progress: Progress = QUIET) -> "Figure":
        """A row of maps per method, like the paper's figure 4: all its types and, if few, each alone."""
        from ..render.report.maps import side_by_side
        from ..render.report.scene import Scene

        maps = self.maps or self._first_runs(n_types=self.recommended.n_types)
        first, reference = next(iter(maps.items()))
        looks, singly = {}, first.n_types <= _MOST_TYPES_MAPPED_SINGLY
        for run, (types, names, _) in maps.items():
            numbers = matched_numbers(types, reference.types, run.n_types)
            looks[run.label] = look = by_class(numbers[types], [""] * run.n_types, missing="")
            for own in np.argsort(numbers)[1:] if singly else ():
                title = f"{METHOD_LABELS[run.method]} {numbers[own]}: {names[own - 1]}"
                looks[title if len(title) < 46 else f"{title[:44]}…"] = look.only(numbers[own])
        columns = len(looks) // len(maps) if singly else 2
        return side_by_side(Scene(self.streets), looks, columns=columns, progress=progress)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        progress: Progress = QUIET,
    ) -> None:
        """Write one HTML file with the recommendation, the candidates' maps and every measure.

        By default the `title` names the place, and the `credit` is that of `Result.report`.
        """
        from ..render.report.blocks import Folded
        from ..render.report.page import write_page

        details = Folded("Every measure, and the settings", list(self._details()))
        write_page(
            path,
            titled("How many street types", self.streets) + "?" if title is None else title,
            [*self.skipped, *self._candidates(progress.part(0, 0.2)), details],
            finding=self.finding,
            credit=credit_of(self.streets, self.sources, credit),
            inputs=self.sources,
            progress=progress.part(0.2, 1),
        )

    def _candidates(self, progress: Progress) -> Iterator["Block"]:
        from ..render.report.blocks import Charts, Heading, Map, Maps, Picture, Table
        from ..render.report.charts import Chart, Series
        from ..render.report.scene import Scene
        from ..render.report.wording import percent

        method, n_types, _ = self.recommended
        scene, own = Scene(self.streets, self.data.land), self._first_runs(method=method)
        graph = self.data.graph
        axes = {"gt_activity": graph.on_rows(self.data.activity), "gt_movement": graph.movement}

        def map_of(run: Run, note: str = "") -> Map:
            types, names, uses = self.runs[run]
            return Map(scene, by_type(names, uses, {"gt_type": types, **axes}), run.label + note)

        (chosen,) = (run for run in own if run.n_types == n_types)
        yield map_of(chosen, " (recommended)")
        place = list(own).index(chosen)
        if nearest := [run for run in list(own)[max(place - 1, 0) : place + 2] if run != chosen]:
            yield Heading("With fewer or more types")
            yield "No measure knows what the map is for. Take the fewest types that show what you need."
            yield Maps([map_of(run) for run in nearest])

        methods = list(dict.fromkeys(row.method for row in self.scores))
        deciding = [m for m in (detail_measure(self.scores), "seed_agreement") if m in self.measures]
        curves = {m: {each: curve(self.scores, m, each) for each in methods} for m in [*deciding, "typed"]}
        if own.keys() - {chosen} and deciding:
            charts = [
                Chart(
                    _PLAIN[measure],
                    [
                        Series(METHOD_LABELS[each], list(found), list(found.values()))
                        for each, found in curves[measure].items()
                    ],
                    "Number of types",
                    MEASURES[measure],
                    log_x=True,
                    mark=n_types,
                )
                for measure in deciding
            ]
            yield Heading(f"Why {n_types}")
            yield Charts(charts, "Higher is better. The dotted line is the recommended number.")
        if others := [run for run in self._first_runs(n_types=n_types) if run != chosen]:
            methods = [each for each in methods if n_types in curves["typed"][each]]
            rows = [
                [
                    METHOD_LABELS[each],
                    *(curves[m][each].get(n_types) for m in deciding),
                    percent(curves["typed"][each][n_types]),
                ]
                for each in methods
            ]
            leaders = [max(methods, key=lambda each: curves[m][each].get(n_types, -np.inf)) for m in deciding]
            yield Heading(f"The methods with {n_types} types")
            yield " ".join(
                [
                    *(
                        f"{METHOD_LABELS[each]} {_LEADS[m]}."
                        for m, each in zip(deciding, leaders, strict=True)
                    ),
                    _WORDS_ONLY,
                ]
            )
            bold = [(methods.index(each), column) for column, each in enumerate(leaders, 1)]
            yield Table(
                ["Method", *(_PLAIN[m] for m in deciding), MEASURES["typed"]], rows, "Higher is better.", bold
            )
            yield Maps([map_of(run) for run in others if run.method != RANDOM])
        if self.maps:
            caption = (
                "Types that overlap most share a colour across methods. Grey streets have another or none."
            )
            labels = "; ".join(run.label for run in self.maps)
            yield Heading("The methods side by side")
            yield Picture(self.side_by_side(progress), f"Maps: {labels}.", caption)

    def _details(self) -> Iterator["Block"]:
        from ..render.report.blocks import Charts, Heading, Table

        yield f"These come from {len(self.runs):,} fits. Lines are means over seeds, and bands the spread."
        for measure in self.measures:
            charts = Charts(self._charts([measure]))
            yield from (Heading(MEASURES[measure]), _EXPLANATIONS[measure], charts, *self._tables(measure))
        settings = [(name, str(value)) for name, value in self.settings.items() if value is not None]
        yield from (Heading("Settings"), Table(["Setting", "Value"], settings))

    def _first_runs(self, **fixed: object) -> dict[Run, Typed]:
        """The runs with the first seed, and with the given method or number of types."""
        fixed["seed"] = self.settings["random_state"]
        return {run: typed for run, typed in self.runs.items() if fixed.items() <= run._asdict().items()}

    def _charts(self, measures: Sequence[str]) -> list["Chart"]:
        from ..render.report.charts import Chart, Series

        charts = []
        for (measure, modality), methods in self._grouped(measures).items():
            series = [
                Series(METHOD_LABELS[method], *np.array([row[3:6] for row in rows]).T)
                for method, rows in methods.items()
            ]
            charts.append(Chart(_title(measure, modality), series, "Number of types", log_x=True))
        return charts

    def _grouped(self, measures: Sequence[str]) -> dict[tuple[str, str], dict[str, list[Measured]]]:
        groups: dict[tuple[str, str], dict[str, list[Measured]]] = {}
        for row in self.scores:
            if row.measure in measures:
                groups.setdefault((row.measure, row.modality), {}).setdefault(row.method, []).append(row)
        return groups

    def _tables(self, measure: str) -> list["Block"]:
        from ..render.report.blocks import Table

        counts = sorted({row.n_types for row in self.scores})
        tables: list[Block] = []
        for key, methods in self._grouped([measure]).items():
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
