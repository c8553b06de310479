"""The job of setting street types beside an official plan (the street paper's section 4.4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...defaults.evaluation import MAX_PLAN_CLASSES, ZONE_DISTANCE_M
from ...errors import GeoTopoError
from ...evaluation.agreement import PlanAgreement, plan_agreement
from ...files.atomic import PathLike
from ...files.layers import read_layer, write_layer
from ...layer import Layer
from ...progress import QUIET, Progress
from ...spatial.matching import check_streets
from ...spatial.overlay import commonest, features_along, joined_texts
from ...spatial.street_graph import StreetGraph
from ...style.legend import UNTYPED_LABEL
from ...style.look import by_class, by_type
from ...words.categories import categories_of
from ..captions import credit_of
from ..score_tables import table_of
from ..streets.result import Result
from ..streets.typed_streets import dominant_types, read_types


class Closest(NamedTuple):
    """A type's closest class. `of_type` and `of_class` are the shares of each that lie in the other."""

    type: int
    name: str
    streets: int
    closest: str
    correlation: float
    of_type: float
    of_class: float


@dataclass(frozen=True, eq=False, repr=False)
class PlanComparison:
    """`types` and `plan` have a value per street: 0 and "" are none."""

    streets: Layer
    types: np.ndarray
    names: Sequence[str]
    plan: np.ndarray
    agreement: PlanAgreement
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
    def closest(self) -> list[Closest]:
        found, rows = self.agreement, []
        for number, counts, phi, best in zip(
            found.types, found.table, found.correlation, found.closest, strict=True
        ):
            name = self.names[number - 1] if number else UNTYPED_LABEL
            shares = phi[best], counts[best] / counts.sum(), counts[best] / found.table[:, best].sum()
            rows.append(
                Closest(int(number), name, int(counts.sum()), found.classes[best], *map(float, shares))
            )
        return rows

    def sentences(self) -> list[str]:
        return [self._headline()] + [
            f"{row.type} {row.name}: closest to '{row.closest}' (correlation {row.correlation:.2f})."
            for row in self.closest
        ]

    def table(self) -> Layer:
        """A row per type: its closest class, then its number of streets in each class."""
        rows = [
            [*row, *counts] for row, counts in zip(self.closest, self.agreement.table.tolist(), strict=True)
        ]
        return table_of("types by plan", [*Closest._fields, *self.agreement.classes], rows)

    def to_file(self, path: PathLike) -> None:
        write_layer(self.table(), path, inputs=self.sources)

    def report(self, path: PathLike, *, progress: Progress = QUIET) -> None:
        """Write one HTML file with the two maps and the tables."""
        from ...report.blocks import Block, Heading, Map, Table
        from ...report.page import write_page
        from ...report.scene import Scene

        found, closest = self.agreement, self.closest
        classes = np.where(self.plan == "", 0, np.searchsorted(found.classes, self.plan) + 1)
        of_class = found.table.T.tolist()
        scene, types = (
            Scene(self.streets),
            by_type(self.names, ["unknown"] * len(self.names), {"gt_type": self.types}),
        )
        blocks: list[Block] = [
            f"{self._headline()} It is 0 for agreement by chance, and 1 for the plan's own classes.",
            Heading("Each type's closest class"),
            "The closest class is the one that goes with the type most beyond chance. A correlation "
            "near 0 means that the plan has nothing like the type.",
            Table(
                [
                    "Type",
                    "Name",
                    "Streets",
                    "Closest class",
                    "Correlation",
                    "Share of type",
                    "Share of class",
                ],
                [[*row[:5], *(f"{share:.0%}" for share in row[5:])] for row in closest],
            ),
            Heading("Cross-table"),
            Table(
                ["Class", *(f"Type {number}" if number else UNTYPED_LABEL for number in found.types)],
                [[name, *counts] for name, counts in zip(found.classes, of_class, strict=True)],
                "Streets in each class and type. A type's closest class is bold.",
                [(int(row), column + 1) for column, row in enumerate(found.closest)],
            ),
            Heading("Maps"),
            Map(
                scene,
                by_class(classes, found.classes, missing="Not in the plan", unlike=types.colours),
                "Plan",
            ),
            Map(scene, types, "Types"),
        ]
        write_page(
            path,
            "Street types and the plan",
            blocks[1:],
            finding=str(blocks[0]),
            credit=credit_of(self.streets, self.sources),
            inputs=self.sources,
            progress=progress,
        )

    def _headline(self) -> str:
        return (
            f"Adjusted mutual information is {self.ami:.3f} on the {self.n_compared:,} of "
            f"{len(self.types):,} streets that the plan covers."
        )


def compare_with_plan(
    typed: Any,
    field: str,
    plan: Any = None,
    *,
    street_id: str | None = None,
    plan_id: str | None = None,
    max_distance: float = ZONE_DISTANCE_M,
    progress: Progress = QUIET,
) -> PlanComparison:
    """Compare the types of `typed`, a Result or a typed layer, with the classes in `field`.

    Without `plan`, that is a field of the streets. With `street_id` or `plan_id` (one serves for both),
    `plan` is a table joined by id. Otherwise it is a layer of zoning polygons or of lines, and a street takes
    the class along most of it, up to `max_distance` metres away.
    """
    if isinstance(typed, Result):
        streets, types, names, sources = typed.streets, typed.types, typed.names, list(typed.sources)
    else:
        streets = read_layer(typed)
        shares, names = read_types(streets)
        types, sources = dominant_types(shares), [streets.path]
    layer = streets if plan is None else read_layer(plan)
    if plan is None:
        codes, classes = categories_of(streets.texts(field))
    elif key := street_id or plan_id:
        codes, classes = categories_of(joined_texts(streets, key, layer, plan_id or key, field))
    else:
        codes, classes = _by_place(streets, layer, field, max_distance, progress.part(0, 0.9))
    _check_classes(len(np.unique(codes[codes >= 0])), layer, field)
    labels = np.array([*classes, ""])[codes]
    comparison = PlanComparison(
        streets, types, names, labels, plan_agreement(types, labels), [*sources, layer.path]
    )
    for sentence in comparison.sentences():
        progress.log(sentence)
    return comparison


def _by_place(
    streets: Layer, plan: Layer, field: str, max_distance: float, progress: Progress
) -> tuple[np.ndarray, list[str]]:
    codes, classes = categories_of(plan.texts(field))
    if plan.geometry is None:
        raise GeoTopoError(
            f"The plan '{plan.name}' is a table without geometry. Name the id field that joins it to the "
            "streets."
        )
    _check_classes(len(classes), plan, field)
    check_streets(streets)
    rows = features_along(StreetGraph(streets), plan.take(codes >= 0), max_distance, progress)
    return commonest(np.append(codes[codes >= 0], -1)[rows]), classes


def _check_classes(count: int, plan: Layer, field: str) -> None:
    where = f"field '{field}' of '{plan.name}'"
    if not count:
        raise GeoTopoError(
            f"The plan matches no street: {where} gives none a class. Check that the field is filled in, and "
            "that the plan covers these streets."
        )
    if count == 1:
        raise GeoTopoError(
            f"The {where} gives the streets one class only, so there is nothing to agree with."
        )
    if count > MAX_PLAN_CLASSES:
        raise GeoTopoError(
            f"The {where} has {count:,} classes, over the limit of {MAX_PLAN_CLASSES:,}. Choose the field "
            "that holds the class, not a name or an id."
        )
