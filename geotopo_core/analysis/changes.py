"""Find the streets whose type or use has changed between two years."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from ..defaults import answers as defaults
from ..defaults.streets import USES
from ..errors import GeoTopoError
from ..io.fields import table_of
from ..io.layer import Layer
from ..network.matching import check_overlap
from ..network.overlay import lying_on
from ..network.street_graph import StreetGraph
from ..progress import QUIET, Progress
from ..render.style.palette import FAINT_INK, INK, UNTYPED, use_colours
from ..render.style.symbology import Symbology, by_category
from ..render.wording import UNTYPED_LABEL
from ..street_types.result import Result, TypedLike
from ..utils.arrays import row_sums
from ..utils.options import check_number
from .answer import Answer, format_length, nullable_ints
from .stretches import StreetLinks
from .typed import encode_labels, has_uses

_ALIASES = {"gt_changed": "Changed", "gt_from": "Before", "gt_to": "After"}
_ALIASES |= {"gt_shift": "Part of its mix that moved", "gt_gained": "Venues gained per 100 m"}
_STYLE = {"aliases": _ALIASES, "outline": INK, "named": "gt_changed = 1"}
_NO_STREET = "No street"
_N_IN_SUMMARY = 5


@dataclass(frozen=True, eq=False, repr=False)
class Changes(Answer):
    """The later year's streets. `transitions` has rows of (before, after, km), the changed ones first."""

    transitions: list[tuple[str, str, float]] = field(default_factory=list)
    changed_km: float = 0.0

    def table(self) -> Layer:
        return table_of("transitions", ["before", "after", "km"], self.transitions)


def compare_types(
    before: TypedLike,
    after: TypedLike,
    *,
    min_shift: float = defaults.LEAST_SHIFT,
    max_distance: float = defaults.REDRAWN_M,
    progress: Progress = QUIET,
) -> Changes:
    """Return which streets have changed between two typings, even if they were redrawn in between.

    Types are compared if both have the same ones, as after `apply_street_types`, and otherwise uses.

    Parameters
    ----------
    before, after : results or typed layers.
    min_shift : the part of a street's mix that must have moved. Less than that is taken for noise.
    max_distance : how far a street may have been moved by redrawing, in metres.
    progress : receives the finished fraction and the log, and can cancel.

    Returns
    -------
    Answer : every street of `after`, with `gt_changed` (1, 0, or NULL for a new street), `gt_from`, `gt_to`,
        `gt_shift` and `gt_gained`. Its `table()` has the transitions in km.

    Examples
    --------
    >>> from geotopo_core.data import TOWN
    >>> result = gt.discover(TOWN)
    >>> changes = gt.compare_types(result, gt.apply_street_types(result.model, TOWN))
    >>> changes.changed_km
    0.0
    >>> gt.write_layer(changes.table(), "transitions.csv")
    """
    check_number("min_shift", min_shift, 0, 1)
    check_number("max_distance", max_distance, *defaults.REDRAWN_RANGE_M)
    reading, matching, measuring = progress.stages("Reading", "Matching the streets", "Measuring the change")
    old, new = (Result.read(each, progress=step) for each, step in reading.steps([before, after]))
    by_type, layer = _have_same_types(old, new, progress), new.layer()
    pairs = matching.steps([(new.graph, old.graph), (old.graph, new.graph)])
    new_on_old, old_on_new = (lying_on(*graphs, max_distance, step) for graphs, step in pairs)
    known, gone = row_sums(new_on_old) >= 0.5, row_sums(old_on_new) < 0.5
    if not known.any():
        check_overlap(layer, old.layer())
        problem = f"No street of '{layer.name}' lies on one of '{old.streets.name}'."
        raise GeoTopoError(f"{problem} Choose two years of one place.")

    def earlier_class(numbers: np.ndarray) -> np.ndarray:
        """Return the old class along most of each new row."""
        return _overlap_mean(new_on_old, np.eye(numbers.max() + 1, dtype=np.float32)[numbers]).argmax(axis=1)

    def both_years(then: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Both are averaged over the old rows, so cutting a long, mixed row into plain parts changes nothing.
        return _overlap_mean(new_on_old, then), _overlap_mean(new_on_old, _overlap_mean(old_on_new, now))

    def share_moved(then: np.ndarray, now: np.ndarray) -> np.ndarray:
        """Return the part of each new row's shares that other classes held before."""
        earlier, later = both_years(then, now)
        return np.einsum("ij,ij->i", now, np.maximum(later - earlier, 0) / np.maximum(later, 1e-9))

    # A saved layer does not know the use of a type that leads on none of its streets, but the other may.
    common_uses = [b if a == "unknown" else a for a, b in zip(old.uses, new.uses, strict=False)]
    # For each year, a one-hot matrix that sums the shares of types into those of uses.
    type_to_use = [
        np.array(["", *(common_uses if by_type else each.uses)])[:, None] == ["", *USES]
        for each in (old, new)
    ]
    mixes = [np.column_stack([each.types == 0, each.shares]) for each in (old, new)]
    shift = share_moved(mixes[0] @ type_to_use[0], mixes[1] @ type_to_use[1])
    if by_type:
        classes, labels = [old.types, new.types], [[UNTYPED_LABEL, *each.names] for each in (old, new)]
        use_of, then = type_to_use[0].argmax(axis=1), earlier_class(old.types)
        changed = (use_of[then] != use_of[new.types]) & (shift >= min_shift)
        shift, power = share_moved(*mixes), defaults.WITHIN_USE_POWER if has_uses(new) else 1
        changed |= (then != new.types) & (shift >= min_shift**power)
    else:
        classes = [encode_labels(USES, each.street_uses) for each in (old, new)]
        labels = [[UNTYPED_LABEL, *USES]] * 2
        then = earlier_class(classes[0])
        changed = (then != classes[1]) & (shift >= min_shift)
    old_labels = np.array(labels[0], object)
    was, now = np.where(known, old_labels[then], np.array(None)), np.array(labels[1], object)[classes[1]]
    added = {"gt_from": was, "gt_to": now, "gt_shift": np.where(known, np.round(shift, 3), np.nan)}
    if all("gt_activity" in each.layer().columns for each in (old, new)):
        earlier, later = both_years(np.nan_to_num(old.activity), np.nan_to_num(new.activity))
        added["gt_gained"] = np.where(known, np.round(later - earlier, 2), np.nan)
    # A street that only comes within reach of the data, or drops out of it, is as it was.
    changed &= known & ((then > 0) & (classes[1] > 0) | (np.abs(added.get("gt_gained", 0)) > 0.01))

    new.graph.prepare(measuring)
    metres = new.graph.counted_lengths
    transitions = _transitions(
        np.append(np.where(changed, was, np.where(known, now, _NO_STREET)), old_labels[classes[0][gone]]),
        np.append(now, np.full(gone.sum(), _NO_STREET, object)),
        np.append(metres, old.graph.counted_lengths[gone] if gone.any() else []),
    )
    known_m, changed_m = metres[known].sum(), float(metres[changed].sum())
    summary = f"Of {format_length(known_m)} of street, {format_length(changed_m)} changed."
    for side, verb in enumerate(["new", "gone"]):
        if km := sum(row[2] for row in transitions if row[side] == _NO_STREET):
            summary += f" Another {format_length(1000 * km)} is {verb}."
    summary = "\n".join([summary, *_largest_changes(new.graph, changed, was, now)])
    added = {"gt_changed": nullable_ints(changed, known), **added}
    answer = Changes.of("changes", layer, added, [*old.sources, *new.sources])
    answer = replace(answer, transitions=transitions, changed_km=changed_m / 1000)
    colour_of = dict(zip(labels[1], [FAINT_INK, *use_colours(new.uses if by_type else USES)], strict=True))
    states = np.where(changed, "Now: " + now, np.where(known, "Unchanged", "New street"))
    return answer.described(summary, _symbology(states, colour_of), progress, **_STYLE)


def _symbology(states: np.ndarray, colour_of: dict[str, str]) -> Symbology:
    """Give a changed street the colour of what it has become."""
    expression = "if(gt_changed = 1, 'Now: ' || gt_to, if(gt_changed = 0, 'Unchanged', 'New street'))"
    strokes = {f"Now: {name}": (colour, 3.4) for name, colour in colour_of.items()}
    strokes |= {"New street": (INK, 1.1), "Unchanged": (UNTYPED, 0.6)}
    labels = {label: label for label in strokes if label in states}
    colours, widths = zip(*(strokes[label] for label in labels), strict=True)
    return by_category({expression: states}, expression, labels, colours=colours, widths=widths)


def _overlap_mean(weights: sparse.csr_matrix, values: np.ndarray) -> np.ndarray:
    """Average the other year's values over each row, by how much of the row lies on each."""
    return np.asarray((weights @ values).T / np.maximum(row_sums(weights), 1e-9)).T


def _have_same_types(old: Result, new: Result, progress: Progress) -> bool:
    """Tell whether both years have the same types. Raise if they have neither those nor uses."""
    first, second = (each.fit.model.names for each in (old, new))
    if len(first) == len(second) and all(a == b for a, b in zip(first, second, strict=True) if a and b):
        return True
    if not (has_uses(old) and has_uses(new)):
        raise GeoTopoError(
            f"'{old.layer().name}' and '{new.layer().name}' have different types, and no uses to compare "
            "instead. Type both years with one model, by 'Apply street types'."
        )
    progress.log("The two have different types, so their uses are compared.")
    return False


def _transitions(was: np.ndarray, now: np.ndarray, metres: np.ndarray) -> list[tuple[str, str, float]]:
    """Sum the kilometres of each pair of classes: the changes first, and then by length."""
    totals: dict[tuple[str, str], float] = {}
    for a, b, length in zip(was.tolist(), now.tolist(), metres.tolist(), strict=True):
        totals[a, b] = totals.get((a, b), 0) + length
    rows = [(a, b, round(length / 1000, 3)) for (a, b), length in totals.items() if length]
    return sorted(rows, key=lambda row: (row[0] == row[1], -row[2]))


def _largest_changes(
    graph: StreetGraph, changed: np.ndarray, was: np.ndarray, now: np.ndarray
) -> Iterator[str]:
    """Yield a sentence on each of the longest changed stretches."""
    links = StreetLinks(graph)
    changed_roads = links.majority_labels(changed.astype(int))
    for stretch in links.rank_stretches(changed_roads, graph.roads.lengths, _N_IN_SUMMARY):
        own = stretch.rows[changed[stretch.rows]]
        before, after, _ = _transitions(was[own], now[own], graph.counted_lengths[own])[0]
        yield f"{stretch.place}: {format_length(stretch.length_m)}, mostly from '{before}' to '{after}'."
