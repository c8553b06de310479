"""Compare street types with a plan or zoning, as in section 4.4.1 of the street paper."""

import re
from collections.abc import Mapping

import numpy as np

from ..defaults.answers import CLASS_WORDS
from ..defaults.evaluation import MAX_PLAN_CLASSES, ZONE_DISTANCE_M
from ..errors import GeoTopoError
from ..evaluation.agreement import going_with, plan_agreement
from ..features.vocabulary.land import land_covers
from ..features.words.categories import categories_of
from ..io.layer import Layer, LayerLike, fold_name
from ..io.layers import read_layer
from ..network.overlay import commonest, features_along, joined_texts
from ..progress import QUIET, Progress
from ..street_types.result import Result, TypedLike
from ..utils.arrays import cross_table
from .plan_comparison import PlanComparison
from .typed import Kinds, has_uses, kind_labels, kind_numbers, kinds_of, select_streets, select_types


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
    types, layer = streets.types, streets.layer() if plan is None else read_layer(plan)
    if plan is None:
        codes, classes = categories_of(layer.texts(field))
    elif key := street_id or plan_id:
        codes, classes = categories_of(joined_texts(streets.layer(), key, layer, plan_id or key, field))
    else:
        codes, classes = _by_place(streets, layer, field, max_distance, progress)
    _check_classes(len(np.unique(codes[codes >= 0])), layer, field)
    agreement = plan_agreement(types, np.array([*classes, ""])[codes])
    number_of = {name: number for number, name in enumerate(agreement.classes, 1)}
    numbers = np.array([number_of.get(name, 0) for name in [*classes, ""]])[codes]
    # Which uses or types go with each class: those that the user allows, else those that its name says,
    # else those that it holds.
    (type_kinds, kinds), street_kinds = kinds_of(streets), kind_numbers(streets)
    goes = going_with(cross_table(street_kinds, numbers, (len(kinds) + 1, len(number_of) + 1))[1:, 1:])
    for column, name in enumerate(agreement.classes):
        if has_uses(streets) and (named := _uses_named_in(name)):
            goes[:, column] = np.where(np.array(kinds) == "unknown", goes[:, column], np.isin(kinds, named))
    agrees, type_agrees = goes[street_kinds - 1, numbers - 1], type_kinds @ goes > 0
    for name, chosen in (allowed or {}).items():
        if fold_name(str(name)) not in map(fold_name, classes):
            raise GeoTopoError(f"The plan has no class '{name}'. Its classes are: {', '.join(classes[:30])}.")
        columns = np.array([fold_name(each) == fold_name(str(name)) for each in agreement.classes])
        selected = select_streets(streets, "allowed", chosen)
        agrees = np.where(columns[numbers - 1], selected, agrees)
        type_agrees[:, columns] = select_types(streets, "allowed", chosen)[1:, None]
        goes[:, columns] = np.isin(np.arange(len(kinds)) + 1, street_kinds[selected])[:, None]
    goes_with = [np.array(kind_labels(streets))[column].tolist() for column in goes.T]
    found = PlanComparison(
        streets, agreement, numbers, agrees, type_agrees, goes_with, [*streets.sources, layer.path]
    )
    progress.log(f"{found} Adjusted mutual information is {found.ami:.3f}.")
    return found


def _uses_named_in(name: str) -> list[str]:
    words = set(re.findall(r"[a-z]+", name.casefold()))
    if words & {"non", "not", "no", "outside"}:
        return []
    # A "Research Park" is commercial land, and no park.
    if "park" in words and (cover := land_covers([name])[0]) != "park":
        words = words - {"park"} | {cover}
    return [use for saying, uses in CLASS_WORDS.items() if words & {*saying.split()} for use in uses]


def _by_place(
    streets: Result, plan: Layer, field: str, max_distance: float, progress: Progress
) -> tuple[np.ndarray, list[str]]:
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
