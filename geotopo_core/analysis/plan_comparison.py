"""Street types beside a plan: how well they agree, where they do not, and the report of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..defaults.answers import LISTED_STRETCHES
from ..evaluation.agreement import PlanAgreement
from ..io.atomic import PathLike
from ..io.layer import Layer
from ..io.layers import write_layer
from ..io.score_tables import table_of
from ..progress import QUIET, Progress
from ..render.report.captions import credit_of, titled
from ..render.report.wording import distance, percent
from ..render.style import answers as style
from ..render.style.legend import UNTYPED_LABEL, USE_LABELS
from ..render.style.look import by_class, by_type
from ..render.style.palette import colours_unlike, use_colours
from ..street_types.result import Result
from .answer import Answer, flags, with_fields
from .stretches import Stretches, place_in_words
from .typed import has_uses, kind_numbers, kinds_of

if TYPE_CHECKING:
    from ..render.report.blocks import Block


class Closest(NamedTuple):
    """A type's closest class. `of_type` and `of_class` are the shares of each that lie in the other."""

    type: int
    name: str
    streets: int
    closest: str
    correlation: float
    of_type: float
    of_class: float


class Disagreement(NamedTuple):
    """A stretch of one street, with one class in the plan and one use that does not go with it."""

    place: str
    plan: str
    found: str
    length_m: float
    sure: float


@dataclass(frozen=True, eq=False, repr=False)
class PlanComparison:
    """`plan` has each street's class, or "". `agreeing` is types x the classes of `agreement`."""

    typed: Result
    plan: np.ndarray
    agreement: PlanAgreement
    agreeing: np.ndarray
    sources: Sequence[Any]

    def __repr__(self) -> str:
        return "\n".join(self.sentences())

    @property
    def ami(self) -> float:
        """Adjusted mutual information: 0 for agreement by chance, 1 for the plan's own classes."""
        return self.agreement.ami

    @property
    def n_compared(self) -> int:
        return int(self.agreement.table.sum())

    @property
    def agreeing_share(self) -> float:
        """Of the typed streets in the plan."""
        return float(self._agrees.sum() / max(self._judged.sum(), 1))

    @property
    def closest(self) -> list[Closest]:
        """Of the classes that agree with a type, the one that has most of its streets."""
        found, rows = self.agreement, []
        for number, counts, phi in zip(found.types, found.table, found.correlation, strict=True):
            best = np.argmax(counts * (self.agreeing[number - 1] + 1e-9 if number else 1))
            name = self.typed.names[number - 1] if number else UNTYPED_LABEL
            shares = phi[best], counts[best] / counts.sum(), counts[best] / found.table[:, best].sum()
            rows.append(
                Closest(int(number), name, int(counts.sum()), found.classes[best], *map(float, shares))
            )
        return rows

    @cached_property
    def streets(self) -> Answer:
        """Every street, with its class in the plan and whether the two agree."""
        layer, ranks = self.typed.layer(), self._ranked[1]
        added = {
            "gt_plan": np.where(self.plan == "", np.array(None), self.plan.astype(object)),
            "gt_agrees": flags(self._agrees, self._judged),
            "gt_sure": np.where(self._disagrees, np.round(self._sure, 3), np.nan),
            "gt_rank": flags(ranks, ranks > 0),
        }
        columns = with_fields(layer.columns, added)
        qml = style.plan_qml(columns, LISTED_STRETCHES)
        return Answer(
            "agreement", layer.geometry, layer.crs, columns, None, self._finding(), qml, self.sources
        )

    @property
    def disagreements(self) -> list[Disagreement]:
        """By length times sureness. The first has `gt_rank` 1."""
        return self._ranked[0]

    def sentences(self) -> list[str]:
        return [
            f"{percent(self.agreeing_share)} of the streets that the plan covers agree with it.",
            f"Adjusted mutual information is {self.ami:.3f} on the {self.n_compared:,} of "
            f"{len(self.plan):,} streets that the plan covers.",
            *(
                f"{row.type} {row.name}: closest to '{row.closest}', which has {percent(row.of_type)} of it."
                for row in self.closest
            ),
        ]

    def table(self) -> Layer:
        """A row per type: its closest class, then its number of streets in each class."""
        rows = [
            [*row, *counts] for row, counts in zip(self.closest, self.agreement.table.tolist(), strict=True)
        ]
        return table_of("types by plan", [*Closest._fields, *self.agreement.classes], rows)

    def to_file(self, path: PathLike) -> None:
        """Write the `table`. For the map, there is `streets.to_file`."""
        write_layer(self.table(), path, inputs=self.sources)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        credit: str | None = None,
        progress: Progress = QUIET,
    ) -> None:
        """Write one HTML file that maps and names the disagreements."""
        from ..render.report.page import write_page

        layer = self.typed.layer()
        write_page(
            path,
            title or titled("Street types and the plan", layer),
            self._blocks(),
            finding=self._finding(),
            credit=credit_of(layer, self.sources, credit),
            inputs=self.sources,
            progress=progress,
        )

    @cached_property
    def _classes(self) -> np.ndarray:
        """Numbered from 1."""
        return np.where(self.plan == "", 0, np.searchsorted(self.agreement.classes, self.plan) + 1)

    @cached_property
    def _judged(self) -> np.ndarray:
        return (self._classes > 0) & (self.typed.types > 0)

    @cached_property
    def _agrees(self) -> np.ndarray:
        return self._judged & self.agreeing[self.typed.types - 1, self._classes - 1]

    @cached_property
    def _disagrees(self) -> np.ndarray:
        return self._judged & ~self._agrees

    @cached_property
    def _sure(self) -> np.ndarray:
        """The share of a street's mix that does not go with its class."""
        return (self.typed.shares * ~self.agreeing.T[self._classes - 1]).sum(axis=1)

    @cached_property
    def _ranked(self) -> tuple[list[Disagreement], np.ndarray]:
        """The disagreements, and the rank of each street's, or 0."""
        graph, disagrees, kinds = self.typed.graph, self._disagrees, kinds_of(self.typed)[1]
        stretches, n_kinds = Stretches(graph), len(kinds) + 1
        labels = stretches.of_roads(disagrees * (self._classes * n_kinds + kind_numbers(self.typed)))
        stretch = stretches.find(labels)
        lengths = stretches.lengths(stretch)
        sure = graph.on_roads(self._sure * disagrees) / np.maximum(graph.on_roads(1.0 * disagrees), 1e-9)
        weights = stretches.sums(stretch, sure * graph.roads.lengths)
        order, label_of = np.argsort(-weights, kind="stable"), np.zeros(len(lengths) + 1, int)
        label_of[stretch] = labels
        places, found = list(stretches.whereabouts(stretch).values()), []
        for number in order.tolist():
            plan, kind = divmod(label_of[number], n_kinds)
            words = place_in_words(*(values[number] for values in places)), self.agreement.classes[plan - 1]
            figures = float(lengths[number]), float(weights[number] / lengths[number])
            found.append(Disagreement(*words, self._kind_labels[kind - 1], *figures))
        ranks = np.append(np.argsort(order) + 1, 0)[stretch[graph.main_road]]
        return found, ranks * (disagrees & graph.has_line)

    @cached_property
    def _kind_labels(self) -> list[str]:
        return [USE_LABELS[kind] if has_uses(self.typed) else kind for kind in kinds_of(self.typed)[1]]

    def _finding(self) -> str:
        metres = self.typed.graph.counted_lengths
        finding = (
            f"Of the {self._judged.sum():,} typed streets that the plan covers, "
            f"{percent(self.agreeing_share)} are what their class leads one to expect."
        )
        if not self.disagreements:
            return finding
        first = self.disagreements[0]
        return (
            f"{finding} The others are {distance(metres[self._disagrees].sum())} long. The largest "
            f"disagreement is {first.place}: {distance(first.length_m)} of '{first.found}' "
            f"where the plan has '{first.plan}'."
        )

    def _class_colours(self, of_types: Sequence[str]) -> list[str]:
        """A further shade of the main use that goes with each class, so that a hue means one thing."""
        uses, found = self.typed.uses, self.agreement
        if "unknown" in uses:
            return colours_unlike(of_types, len(found.classes))
        streets = np.zeros((len(uses) + 1, len(found.classes)))
        streets[found.types] = found.table
        main = (kinds_of(self.typed)[0].T @ ((streets[1:] + 1e-3) * self.agreeing)).argmax(axis=0)
        return use_colours([*uses, *(kinds_of(self.typed)[1][kind] for kind in main)])[len(uses) :]

    def _blocks(self) -> list["Block"]:
        from ..render.report.blocks import Folded, Heading, Map, Maps, Table
        from ..render.report.scene import Scene

        typed, found, ranks = self.typed, self.agreement, self._ranked[1]
        scene = Scene(typed.layer(), typed.data.land)
        verdicts = by_class(
            1 * self._judged + self._disagrees + ((ranks > 0) & (ranks <= LISTED_STRETCHES)),
            style.PLAN_LABELS,
            missing=style.UNJUDGED_LABEL,
            colours=style.PLAN_COLOURS,
            widths=(0.8, 1.5, 3.4),
        )
        blocks: list[Block] = [Map(scene, verdicts, "Where the streets and the plan disagree")]
        if listing := self.disagreements[:LISTED_STRETCHES]:
            blocks += [
                Heading("The largest disagreements"),
                "A plan says what is wanted or allowed, and the types say what is mapped there now. Either "
                "may be out of date, so these are places to go and look at. They are ranked by length times "
                "sureness, which is the part of a street's mix that does not go with its class.",
                Table(
                    ["Street", "In the plan", "Found", "Length", "How sure"],
                    [[*row[:3], distance(row.length_m), percent(row.sure)] for row in listing],
                ),
            ]
        goes = kinds_of(typed)[0].T @ self.agreeing > 0
        counts = [
            np.bincount(self._classes, rows, len(goes.T) + 1)[1:] for rows in (self._judged, self._agrees)
        ]
        types = by_type(typed.names, typed.uses, {"gt_type": typed.types})
        colours = self._class_colours(types.colours)
        classes = by_class(self._classes, found.classes, missing="Not in the plan", colours=colours)
        return [
            *blocks,
            Heading("What goes with each class"),
            "Unless it was stated, a class goes with the uses that its name speaks of. Failing that, it goes "
            "with what makes up most of it, or is clearly commoner in it than elsewhere.",
            Table(
                ["Class", "Goes with", "Streets", "Agree"],
                [
                    [
                        name,
                        "; ".join(np.array(self._kind_labels)[kinds]) or None,
                        int(judged),
                        percent(agree / max(judged, 1)),
                    ]
                    for name, kinds, judged, agree in zip(found.classes, goes.T, *counts, strict=True)
                ],
            ),
            Heading("Where each type lies"),
            Table(
                ["Type", "Streets in the plan", "Its commonest classes"],
                [
                    [
                        typed.names[number - 1] if number else UNTYPED_LABEL,
                        int(row.sum()),
                        _commonest(row, found.classes),
                    ]
                    for number, row in zip(found.types, found.table, strict=True)
                ],
            ),
            Maps([Map(scene, classes, "The plan"), Map(scene, types, "The street types")]),
            Folded(
                "All the counts",
                [
                    f"Adjusted mutual information is {self.ami:.3f}. It is 0 if the types say nothing of the "
                    "plan, and 1 if they are its classes.",
                    Table(
                        ["Class", *(f"Type {number}" if number else UNTYPED_LABEL for number in found.types)],
                        [
                            [name, *row]
                            for name, row in zip(found.classes, found.table.T.tolist(), strict=True)
                        ],
                        "Streets in each class and type.",
                    ),
                ],
            ),
        ]


def _commonest(counts: np.ndarray, classes: Sequence[str]) -> str:
    shares = counts / counts.sum()
    top = np.argsort(-shares, kind="stable")[:3]
    return ", ".join(
        f"{classes[at]} {percent(shares[at])}" for at in top if at == top[0] or shares[at] >= 0.1
    )
