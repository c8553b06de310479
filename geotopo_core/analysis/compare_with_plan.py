"""Compare street types with a plan or zoning, as in section 4.4.1 of the street paper."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

from ..defaults.answers import CLASS_WORDS, GOES_WITH, LISTED_STRETCHES
from ..defaults.evaluation import MAX_PLAN_CLASSES, ZONE_DISTANCE_M
from ..errors import GeoTopoError
from ..features.vocabulary.land import land_covers
from ..features.words.categories import categories_of
from ..io.fields import table_of
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..network.overlay import commonest, features_along, joined_texts
from ..progress import QUIET, Progress
from ..render.report import Basemap, Map, Place, Reported, render_finding
from ..render.style.palette import class_colours
from ..render.style.symbology import Symbology, by_class, by_type
from ..render.wording import UNTYPED_LABEL
from ..street_types.result import Result, TypedLike
from ..utils.arrays import cross_table
from .answer import Answer, nullable_ints
from .stretches import StreetLinks
from .typed import Kinds, encode_labels, has_uses, select_streets, select_types, street_kinds

_ALIASES = {"gt_plan": "Class in the plan", "gt_agrees": "Agrees with the plan", "gt_sure": "How sure"}
# A cell with most of its row or column is compatible if its count is at least this times the expected count.
_MIN_LIFT = 0.85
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


class PlanComparison(Reported):
    """How street types agree with a plan. `numbers` has each street's class from 1, or 0 for none.

    Attributes
    ----------
    classes : the names of the plan's classes, sorted.
    ami : adjusted mutual information: 0 for agreement by chance, 1 for the plan's own classes.
    n_compared : how many streets have a class.
    counts, type_lengths : the streets and the metres of no type and of each type, in each class.
    class_lengths : the metres that agree and that disagree, shape (2, n_classes).
    goes_with : for each class, the labels of the uses or types that agree with it.
    disagreements : ranked by length times sureness. The first has `gt_rank` 1.
    """

    def __init__(
        self,
        typed: Result,
        classes: list[str],
        numbers: np.ndarray,
        allowed: Mapping[str, Kinds],
        sources: Sequence[Any],
    ) -> None:
        self.typed, self.classes, self.numbers, self.sources = typed, classes, numbers, sources
        types, planned, metres = typed.types, numbers > 0, typed.graph.counted_lengths
        # Streets without a type form one more group, so that leaving the hard streets untyped gains nothing.
        self.ami = float(adjusted_mutual_info_score(types[planned], numbers[planned]))
        self.n_compared = int(planned.sum())
        self.counts = self._sum_by_class(types, len(typed.names))
        self.type_lengths = self._sum_by_class(types, len(typed.names), metres)
        self._kinds = street_kinds(typed)
        agrees, self._type_agrees, self.goes_with = self._match_classes(allowed)
        # For each street: 1 if it agrees, 2 if it disagrees, and 0 if it has no class or no type.
        self._verdicts = (2 - agrees) * (planned & (types > 0))
        self.class_lengths = self._sum_by_class(self._verdicts, 2, metres)[1:]
        # The share of each street's mix that does not go with its class.
        self._sureness = (typed.shares * ~self._type_agrees.T[numbers - 1]).sum(axis=1)
        self.disagreements, self._ranks = self._rank_disagreements()

    def __repr__(self) -> str:
        return render_finding("plan.html", found=self)

    @property
    def agreeing_share(self) -> float:
        """The share that agrees, of the length of the typed streets in the plan."""
        return float(self.class_lengths[0].sum() / max(self.class_lengths.sum(), 1e-9))

    @property
    def closest(self) -> list[Closest]:
        """For each type: of the classes that agree with it, the one that has most of its street segments."""
        rows, names, phi = [], [UNTYPED_LABEL, *self.typed.names], phi_coefficients(self.counts)
        for number in np.flatnonzero(self.counts.any(axis=1)).tolist():
            counts = self.counts[number]
            best = np.argmax(counts * (self._type_agrees[number - 1] + 1e-9 if number else 1))
            shares = phi[number, best], counts[best] / counts.sum(), counts[best] / self.counts[:, best].sum()
            rows.append(
                Closest(number, names[number], int(counts.sum()), self.classes[best], *map(float, shares))
            )
        return rows

    @cached_property
    def streets(self) -> Answer:
        """Every street, with its class in the plan and whether the two agree."""
        added = {
            "gt_plan": np.array([None, *self.classes], object)[self.numbers],
            "gt_agrees": nullable_ints(self._verdicts == 1, self._verdicts > 0),
            "gt_sure": np.where(self._verdicts == 2, np.round(self._sureness, 3), np.nan),
            "gt_rank": nullable_ints(self._ranks, self._ranks > 0),
        }
        answer = Answer.of("agreement", self.typed.layer(), added, self.sources)
        return answer.described(
            repr(self), self._symbology(), QUIET.muted(), aliases=_ALIASES, named=_IS_LISTED
        )

    def table(self) -> Layer:
        """Return a row per type: its closest class, then its number of street segments in each class."""
        rows = [[*row, *self.counts[row.type].tolist()] for row in self.closest]
        return table_of("types by plan", [*Closest._fields, *self.classes], rows)

    def _sum_by_class(self, groups: np.ndarray, n_groups: int, weights: Any = 1) -> np.ndarray:
        """Cross-tabulate the streets' `groups`, from 0, by class: shape (n_groups + 1, n_classes)."""
        return cross_table(groups, self.numbers, (n_groups + 1, len(self.classes) + 1), weights)[:, 1:]

    def _match_classes(self, allowed: Mapping[str, Kinds]) -> tuple[np.ndarray, np.ndarray, list[list[str]]]:
        """Return whether each street agrees, which types agree with each class, and `goes_with`.

        A class goes with what the user allows, else with what its name says, else with what it holds.
        """
        typed, kinds = self.typed, self._kinds
        compatible = compatible_pairs(self._sum_by_class(kinds.of_streets, len(kinds.names))[1:])
        is_known = np.array(kinds.names) != "unknown"
        for column, name in enumerate(self.classes):
            if has_uses(typed) and (named := _uses_named_in(name)):
                compatible[is_known, column] = np.isin(kinds.names, named)[is_known]
        agrees = compatible[kinds.of_streets - 1, self.numbers - 1]
        type_agrees = kinds.of_types @ compatible > 0
        for name, chosen in allowed.items():
            columns = np.array([fold_name(each) == fold_name(str(name)) for each in self.classes])
            selected = select_streets(typed, "allowed", chosen)
            agrees = np.where(columns[self.numbers - 1], selected, agrees)
            type_agrees[:, columns] = select_types(typed, "allowed", chosen)[:, None]
            selected_kinds = np.isin(np.arange(len(compatible)) + 1, kinds.of_streets[selected])
            compatible[:, columns] = selected_kinds[:, None]
        return agrees, type_agrees, [np.array(kinds.labels)[column].tolist() for column in compatible.T]

    def _rank_disagreements(self) -> tuple[list[Disagreement], np.ndarray]:
        """Return the disagreements in order, and for each street the rank of its own, or 0."""
        graph, kinds, disagrees = self.typed.graph, self._kinds, self._verdicts == 2
        links, n_kinds = StreetLinks(graph), len(kinds.names) + 1
        pairs = links.majority_labels(disagrees * (self.numbers * n_kinds + kinds.of_streets))
        sure = graph.on_roads(self._sureness * disagrees) / np.maximum(graph.on_roads(1.0 * disagrees), 1e-9)
        found, ranks = [], np.zeros(len(graph.roads), int)
        for place, pair, metres, total, roads, _ in links.rank_stretches(pairs, sure * graph.roads.lengths):
            planned, kind = self.classes[pair // n_kinds - 1], kinds.labels[pair % n_kinds - 1]
            found.append(Disagreement(place, planned, kind, metres, total / metres))
            ranks[roads] = len(found)
        return found, ranks[graph.main_road] * (disagrees & graph.has_line)

    def _page(self) -> tuple[str, Layer, dict[str, Any]]:
        typed, kinds, listed = self.typed, self._kinds, self.disagreements[:LISTED_STRETCHES]
        basemap = Basemap(typed.layer(), typed.data.land, lengths=typed.graph.counted_lengths)
        places = [Place(row.place, np.flatnonzero(self._ranks == rank)) for rank, row in enumerate(listed, 1)]
        notes = np.array(["", *(f"In the plan: {name}. " for name in self.classes)], object)[self.numbers]
        notes += np.array(["", *(f"Found: {label}." for label in kinds.labels)], object)[kinds.of_streets]
        uses = np.array(typed.uses)[((self.type_lengths[1:] + 1) * self._type_agrees).argmax(axis=0)].tolist()
        colours = class_colours(uses, self.class_lengths.sum(axis=0))
        classes = by_class(self.numbers, self.classes, missing="Not in the plan", colours=colours)
        types = by_type(typed.names, typed.uses, {"gt_type": typed.types})
        maps = {
            "plan_map": Map(basemap, classes, "The plan"),
            "type_map": Map(basemap, types, "The street types"),
            "map": Map(basemap, self._symbology(), "The disagreements", places=places, notes=notes),
        }
        return "plan.html", typed.layer(), maps

    def _symbology(self) -> Symbology:
        return by_class(
            self._verdicts + ((self._ranks > 0) & (self._ranks <= LISTED_STRETCHES)),
            ("Agrees", "Disagrees", "The largest disagreements"),
            missing="Not in the plan, or no type",
            colours=("#8fb4d9", "#ee9350", "#b3261e"),
            widths=(0.8, 1.5, 3.4),
            expression=f"if({_IS_LISTED}, 3, 2 - gt_agrees)",
        )


def _uses_named_in(name: str) -> list[str]:
    """Return the uses that the English words in a class's name imply."""
    words = set(re.findall(r"[a-z]+", name.casefold()))
    if words & {"non", "not", "no", "outside"}:
        return []
    # A "Research Park" is commercial land, and no park.
    if "park" in words and (cover := land_covers([name])[0]) != "park":
        words = words - {"park"} | {cover}
    return [use for saying, uses in CLASS_WORDS.items() if words & {*saying.split()} for use in uses]


def compatible_pairs(table: np.ndarray) -> np.ndarray:
    """Return a mask of a cross-table's compatible cells. Every row and column with any count has one.

    By plain majority, a class that covers most of the city would go with nearly every row. By correlation
    alone, a row that lies mostly in that class might go with a rare one instead.
    """
    rows, columns = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    most = (2 * table > np.minimum(rows, columns)) & (table * table.sum() >= _MIN_LIFT * rows * columns)
    compatible = most | (phi_coefficients(table) >= GOES_WITH)
    largest = [(table == table.max(axis, keepdims=True)) & (table > 0) for axis in (0, 1)]
    compatible |= ~compatible.any(axis=1, keepdims=True) & largest[1]
    # A class such as alleys says little of use, and most of it must not count as a disagreement.
    return compatible | ((3 * (table * compatible).sum(axis=0) < columns) & largest[0])


def phi_coefficients(table: np.ndarray) -> np.ndarray:
    """Return the phi coefficient of each row and column of a cross-table, from -1 to 1."""
    joint = table / max(table.sum(), 1)
    of_row, of_column = joint.sum(axis=1, keepdims=True), joint.sum(axis=0)
    spread = np.sqrt(np.maximum(of_row * (1 - of_row) * of_column * (1 - of_column), 1e-24))
    return np.round((joint - of_row * of_column) / spread, 12)


def compare_with_plan(
    typed: TypedLike,
    field: str,
    plan: LayerLike | None = None,
    *,
    street_id: str | None = None,
    plan_id: str | None = None,
    max_distance: float = ZONE_DISTANCE_M,
    allowed: Mapping[str, Kinds] | None = None,
    progress: Progress = QUIET,
) -> PlanComparison:
    """Set street types beside a plan or zoning, and find the streets where the two disagree.

    Parameters
    ----------
    typed : a `Result` or a typed layer.
    field : the field that holds the plan's class: of `plan`, or without one of the streets.
    plan : zoning polygons, lines, or a table. A street takes the class along most of it.
    street_id, plan_id : the fields that join a table to the streets. One serves for both.
    max_distance : a street outside every zone takes the nearest within so many metres.
    allowed : for some classes, the uses or types that agree with them. For the others, it is what their
        names say, such as "Residential", or failing that what goes with them in this city.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    PlanComparison : `streets` is an `Answer` with `gt_plan`, `gt_agrees`, `gt_sure` and `gt_rank`. It also
        has `ami`, `disagreements`, `table()`, `to_file(path)` for that table, and `report(path)`.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> found = gt.compare_with_plan(gt.discover(TOWN), "road_class", allowed={"pedestrian": "shopping"})
    >>> sorted(set(found.streets.texts("gt_agrees")))
    ['0', '1']
    >>> found.streets.to_file("agreement.gpkg")
    """
    streets = Result.read(typed, progress=progress.paused())
    layer = streets.layer() if plan is None else read_layer(plan)
    if plan is None:
        codes, classes = categories_of(layer.texts(field))
    elif key := street_id or plan_id:
        codes, classes = categories_of(joined_texts(streets.layer(), key, layer, plan_id or key, field))
    else:
        codes, classes = _join_by_location(streets, layer, field, max_distance, progress)
    present = sorted(classes[code] for code in np.unique(codes[codes >= 0]))
    _check_classes(len(present), layer, field)
    for name in allowed or {}:
        if fold_name(str(name)) not in map(fold_name, classes):
            raise GeoTopoError(f"The plan has no class '{name}'. Its classes are: {', '.join(classes[:30])}.")
    numbers = encode_labels(present, [*classes, ""])[codes]
    found = PlanComparison(streets, present, numbers, allowed or {}, [*streets.sources, layer.path])
    progress.log(f"{found} Adjusted mutual information is {found.ami:.3f}.")
    return found


def _join_by_location(
    streets: Result, plan: Layer, field: str, max_distance: float, progress: Progress
) -> tuple[np.ndarray, list[str]]:
    """Return the code of the class along most of each street, or -1, and the classes."""
    codes, classes = categories_of(plan.texts(field))
    if plan.geometry is None:
        raise GeoTopoError(
            f"The plan '{plan.name}' is a table without geometry. Name the id field that joins it to the "
            "streets."
        )
    _check_classes(len(classes), plan, field)
    rows = features_along(streets.graph, plan.take(codes >= 0), max_distance, progress)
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
