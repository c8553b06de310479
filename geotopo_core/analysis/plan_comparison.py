"""The result of `compare_with_plan`: how well street types agree with a plan, and where they do not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..defaults.answers import LISTED_STRETCHES
from ..evaluation.agreement import PlanAgreement
from ..io.fields import table_of
from ..io.layer import Layer
from ..render.report import Basemap, Map, Place, Reported, render_finding
from ..render.style.answers import answer_qml
from ..render.style.legend import UNTYPED_LABEL
from ..render.style.palette import class_colours
from ..render.style.symbology import Symbology, by_class, by_type
from ..street_types.result import Result
from ..utils.arrays import cross_table
from .answer import Answer, flags, with_fields
from .stretches import Stretches, place_in_words
from .typed import kind_labels, kind_numbers

_ALIASES = {"gt_plan": "Class in the plan", "gt_agrees": "Agrees with the plan", "gt_sure": "How sure"}
_IS_LISTED = f"gt_rank <= {LISTED_STRETCHES}"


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
class PlanComparison(Reported):
    """Street types beside a plan. Classes are numbered from 1 in the order of `agreement.classes`."""

    typed: Result
    agreement: PlanAgreement
    classes: np.ndarray  # each street's class, or 0
    agrees: np.ndarray  # for each street
    type_agrees: np.ndarray  # shape (n_types, n_classes)
    goes_with: Sequence[Sequence[str]]  # for each class, the labels of the uses or types that agree with it
    sources: Sequence[Any]

    def __repr__(self) -> str:
        return render_finding("plan.html", found=self)

    @property
    def ami(self) -> float:
        """Adjusted mutual information: 0 for agreement by chance, 1 for the plan's own classes."""
        return self.agreement.ami

    @property
    def n_compared(self) -> int:
        return int(self.agreement.table.sum())

    @property
    def agreeing_share(self) -> float:
        """The share that agrees, of the length of the typed streets in the plan."""
        return float(self.class_lengths[0].sum() / max(self.class_lengths.sum(), 1e-9))

    @cached_property
    def class_lengths(self) -> np.ndarray:
        """The metres that agree and that disagree, shape (2, n_classes)."""
        return self._lengths_by(self._verdicts, 2)

    @property
    def type_lengths(self) -> np.ndarray:
        """The metres of each type in each class, shape (n_types, n_classes)."""
        return self._lengths_by(self.typed.types, len(self.typed.names))

    @property
    def closest(self) -> list[Closest]:
        """For each type: of the classes that agree with it, the one that has most of its street segments."""
        found, rows, names = self.agreement, [], [UNTYPED_LABEL, *self.typed.names]
        for number, counts, phi in zip(found.types.tolist(), found.table, found.correlation, strict=True):
            best = np.argmax(counts * (self.type_agrees[number - 1] + 1e-9 if number else 1))
            shares = phi[best], counts[best] / counts.sum(), counts[best] / found.table[:, best].sum()
            rows.append(
                Closest(number, names[number], int(counts.sum()), found.classes[best], *map(float, shares))
            )
        return rows

    @property
    def disagreements(self) -> list[Disagreement]:
        """Ranked by length times sureness. The first has `gt_rank` 1."""
        return self._ranked[0]

    @cached_property
    def streets(self) -> Answer:
        """Every street, with its class in the plan and whether the two agree."""
        layer, ranks = self.typed.layer(), self._ranked[1]
        added = {
            "gt_plan": np.array([None, *self.agreement.classes], object)[self.classes],
            "gt_agrees": flags(self.agrees, self._verdicts > 0),
            "gt_sure": np.where(self._verdicts == 2, np.round(self._sureness, 3), np.nan),
            "gt_rank": flags(ranks, ranks > 0),
        }
        columns = with_fields(layer.columns, added)
        qml = answer_qml(self._symbology(), columns, aliases=_ALIASES, named=_IS_LISTED)
        return Answer("agreement", layer.geometry, layer.crs, columns, None, repr(self), qml, self.sources)

    def table(self) -> Layer:
        """Return a row per type: its closest class, then its number of street segments in each class."""
        rows = [
            [*row, *counts] for row, counts in zip(self.closest, self.agreement.table.tolist(), strict=True)
        ]
        return table_of("types by plan", [*Closest._fields, *self.agreement.classes], rows)

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        typed, names, ranks = self.typed, self.agreement.classes, self._ranked[1]
        layer, listed = typed.layer(), self.disagreements[:LISTED_STRETCHES]
        basemap = Basemap(layer, typed.data.land, lengths=typed.graph.counted_lengths)
        places = [Place(row.place, np.flatnonzero(ranks == rank)) for rank, row in enumerate(listed, 1)]
        notes = np.array(["", *(f"In the plan: {name}. " for name in names)], object)[self.classes]
        notes += np.array(["", *(f"Found: {k}." for k in kind_labels(typed))], object)[kind_numbers(typed)]
        uses = np.array(typed.uses)[((self.type_lengths + 1) * self.type_agrees).argmax(axis=0)].tolist()
        colours = class_colours(uses, self.class_lengths.sum(axis=0))
        classes = by_class(self.classes, names, missing="Not in the plan", colours=colours)
        types = by_type(typed.names, typed.uses, {"gt_type": typed.types})
        maps = {
            "plan_map": Map(basemap, classes, "The plan"),
            "type_map": Map(basemap, types, "The street types"),
            "map": Map(basemap, self._symbology(), "The disagreements", places=places, notes=notes),
        }
        return "plan.html", layer, maps

    def _symbology(self) -> Symbology:
        ranks = self._ranked[1]
        return by_class(
            self._verdicts + ((ranks > 0) & (ranks <= LISTED_STRETCHES)),
            ("Agrees", "Disagrees", "The largest disagreements"),
            missing="Not in the plan, or no type",
            colours=("#8fb4d9", "#ee9350", "#b3261e"),
            widths=(0.8, 1.5, 3.4),
            expression=f"if({_IS_LISTED}, 3, 2 - gt_agrees)",
        )

    def _lengths_by(self, groups: np.ndarray, n_groups: int) -> np.ndarray:
        shape = n_groups + 1, len(self.agreement.classes) + 1
        return cross_table(groups, self.classes, shape, self.typed.graph.counted_lengths)[1:, 1:]

    @cached_property
    def _verdicts(self) -> np.ndarray:
        """For each street: 1 if it agrees, 2 if it disagrees, and 0 if it has no class or no type."""
        return (2 - self.agrees) * ((self.classes > 0) & (self.typed.types > 0))

    @cached_property
    def _sureness(self) -> np.ndarray:
        """The share of each street's mix that does not go with its class."""
        return (self.typed.shares * ~self.type_agrees.T[self.classes - 1]).sum(axis=1)

    @cached_property
    def _ranked(self) -> tuple[list[Disagreement], np.ndarray]:
        """The disagreements in order, and for each street the rank of its own, or 0."""
        graph, disagrees, n_kinds = self.typed.graph, self._verdicts == 2, len(kind_labels(self.typed)) + 1
        stretches, kinds = Stretches(graph), kind_labels(self.typed)
        pairs = stretches.of_roads(disagrees * (self.classes * n_kinds + kind_numbers(self.typed)))
        stretch = stretches.find(pairs)
        lengths, places = stretches.lengths(stretch), stretches.whereabouts(stretch).values()
        sure = graph.on_roads(self._sureness * disagrees) / np.maximum(graph.on_roads(1.0 * disagrees), 1e-9)
        weights = stretches.sums(stretch, sure * graph.roads.lengths)
        order, found = np.argsort(-weights, kind="stable"), []
        plan, kind = np.divmod(stretches.label_of(stretch, pairs), n_kinds)
        for at in order.tolist():
            place = place_in_words(*(own[at] for own in places))
            planned = self.agreement.classes[plan[at] - 1]
            figures = float(lengths[at]), float(weights[at] / lengths[at])
            found.append(Disagreement(place, planned, kinds[kind[at] - 1], *figures))
        ranks = np.append(np.argsort(order) + 1, 0)[stretch[graph.main_road]]
        return found, ranks * (disagrees & graph.has_line)
