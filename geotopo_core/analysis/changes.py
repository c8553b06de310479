"""What changed since last year?"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ..defaults import answers as defaults
from ..defaults.streets import USES
from ..errors import GeoTopoError
from ..io.layer import Layer
from ..io.score_tables import table_of
from ..network.matching import check_overlap
from ..network.overlay import lying_on
from ..progress import QUIET, Progress
from ..render.style.answers import answer_qml
from ..render.style.legend import UNTYPED_LABEL
from ..render.style.palette import FAINT_INK, INK, UNTYPED, use_colours
from ..render.style.symbology import Columns, by_category
from ..street_types.result import Result, TypedLike
from ..utils.arrays import row_sums
from ..utils.options import check_number
from .answer import Answer, flags, kilometres, with_fields
from .stretches import Stretches, place_in_words
from .typed import has_uses, optional_numbers

_ALIASES = {
    "gt_changed": "Changed",
    "gt_from": "Before",
    "gt_to": "After",
    "gt_shift": "Part of its mix that moved",
    "gt_gained": "Venues gained per 100 m",
}
_NO_STREET = "No street"
_SUMMED_UP = 5


@dataclass(frozen=True, eq=False, repr=False)
class Changes(Answer):
    """`transitions` has the kilometres from each class to each, the changes first."""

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
    """Which streets have changed between two typings, even if they were redrawn in between.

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
    old, new = Result.read(before, progress=progress.paused()), Result.read(after, progress=progress.paused())
    by_type = _have_same_types(old, new, progress)
    match = _Match(
        lying_on(new.graph, old.graph, max_distance, progress.part(0.1, 0.5)),
        lying_on(old.graph, new.graph, max_distance, progress.part(0.5, 0.9)),
    )
    known, gone = row_sums(match.new_on_old) >= 0.5, row_sums(match.old_on_new) < 0.5
    if not known.any():
        check_overlap(new.layer(), old.layer())
        raise GeoTopoError(
            f"No street of '{new.layer().name}' lies on one of '{old.layer().name}'. Choose two years of "
            "one place."
        )

    # The main types come from the map, so that the answer names what each year's map shows.
    types = [match.earlier(np.eye(len(old.names) + 1, dtype=np.float32)[old.types]).argmax(axis=1), new.types]
    mixes = [np.column_stack([each.types == 0, each.shares]) for each in (old, new)]
    pools = [np.array(["", *uses])[:, None] == np.array(["", *USES]) for uses in _uses(old, new, by_type)]
    shift = match.shift(mixes[0] @ pools[0], mixes[1] @ pools[1])
    changed = (pools[0].argmax(axis=1)[types[0]] != pools[1].argmax(axis=1)[types[1]]) & (shift >= min_shift)
    if by_type:
        shift, least = match.shift(*mixes), min_shift ** (defaults.WITHIN_USE_POWER if has_uses(new) else 1)
        changed |= (types[0] != types[1]) & (shift >= least)
    activity = optional_numbers(old, "gt_activity"), optional_numbers(new, "gt_activity")
    gained = None if activity[0] is None or activity[1] is None else match.gain(activity[0], activity[1])
    # A street that only comes within reach of the data, or drops out of it, is as it was.
    changed &= known & ((types[0] > 0) & (types[1] > 0) | (gained is not None and np.abs(gained) > 0.01))

    names = [
        np.array([UNTYPED_LABEL, *(each.names if by_type else each.uses)], object) for each in (old, new)
    ]
    was, now = np.where(known, names[0][types[0]], np.array(None)), names[1][types[1]]
    added = {"gt_changed": flags(changed, known), "gt_from": was, "gt_to": now}
    added["gt_shift"] = np.where(known, np.round(shift, 3), np.nan)
    if gained is not None:
        added["gt_gained"] = np.where(known, np.round(gained, 2), np.nan)
    new.graph.prepare(progress.part(0.9, 1))
    metres = new.graph.counted_lengths
    transitions = _transitions(
        np.append(np.where(changed, was, np.where(known, now, _NO_STREET)), names[0][old.types[gone]]),
        np.append(now, np.full(gone.sum(), _NO_STREET, object)),
        np.append(metres, old.graph.counted_lengths[gone] if gone.any() else []),
    )
    summary = "\n".join(_sentences(new, changed, known, was, now, transitions))
    progress.log(summary)
    colours = {UNTYPED_LABEL: FAINT_INK} | dict(
        zip(names[1][:0:-1], use_colours(new.uses)[::-1], strict=True)
    )
    columns, layer = with_fields(new.layer().columns, added), new.layer()
    return Changes(
        "changes",
        layer.geometry,
        layer.crs,
        columns,
        None,
        summary,
        _style(columns, colours),
        [*old.sources, *new.sources],
        transitions,
        float(metres[changed].sum() / 1000),
    )


def _style(columns: Columns, colour_of: dict[str, str]) -> str:
    """Give a changed street the colour of what it has become."""
    expression = "if(gt_changed = 1, 'Now: ' || gt_to, if(gt_changed = 0, 'Unchanged', 'New street'))"
    changed = np.ma.filled(columns["gt_changed"], -1)
    values = np.where(
        changed == 1, "Now: " + columns["gt_to"], np.where(changed == 0, "Unchanged", "New street")
    )
    strokes = {f"Now: {name}": (colour, 3.4) for name, colour in colour_of.items()}
    strokes |= {"New street": (INK, 1.1), "Unchanged": (UNTYPED, 0.6)}
    labels = {label: label for label in strokes if label in values}
    colours, widths = zip(*(strokes[label] for label in labels), strict=True)
    symbology = by_category({expression: values}, expression, labels, colours=colours, widths=widths)
    return answer_qml(symbology, columns, aliases=_ALIASES, outline=INK, named="gt_changed = 1")


@dataclass(frozen=True, eq=False)
class _Match:
    """How much of each row of one year lies on each of the other. Results have a row for each new street."""

    new_on_old: sparse.csr_matrix
    old_on_new: sparse.csr_matrix

    def earlier(self, old: np.ndarray) -> np.ndarray:
        return _mean(self.new_on_old, old)

    def gain(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Measured over the old rows. Cutting a long, mixed row into its plain parts changes nothing."""
        return self.earlier(_mean(self.old_on_new, new) - old)

    def shift(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """The part of each street's mix that the old rows did not have."""
        later = self.earlier(_mean(self.old_on_new, new))
        fresh = np.maximum(later - self.earlier(old), 0) / np.maximum(later, 1e-9)
        return np.einsum("ij,ij->i", new, fresh)


def _mean(weights: sparse.csr_matrix, values: np.ndarray) -> np.ndarray:
    return np.asarray((weights @ values).T / np.maximum(row_sums(weights), 1e-9)).T


def _have_same_types(old: Result, new: Result, progress: Progress) -> bool:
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


def _uses(old: Result, new: Result, by_type: bool) -> list[list[str]]:
    """A saved layer does not know the use of a type that leads on none of its streets, but the other may."""
    if not by_type:
        return [old.uses, new.uses]
    return [[b if a == "unknown" else a for a, b in zip(old.uses, new.uses, strict=True)]] * 2


def _transitions(was: np.ndarray, now: np.ndarray, metres: np.ndarray) -> list[tuple[str, str, float]]:
    totals: dict[tuple[str, str], float] = {}
    for a, b, length in zip(was.tolist(), now.tolist(), metres.tolist(), strict=True):
        totals[a, b] = totals.get((a, b), 0) + length
    rows = [(a, b, round(length / 1000, 3)) for (a, b), length in totals.items() if length]
    return sorted(rows, key=lambda row: (row[0] == row[1], -row[2]))


def _sentences(
    new: Result,
    changed: np.ndarray,
    known: np.ndarray,
    was: np.ndarray,
    now: np.ndarray,
    transitions: list[tuple[str, str, float]],
) -> list[str]:
    metres = new.graph.counted_lengths
    lines = [
        f"{changed.sum():,} of {known.sum():,} streets have changed, {kilometres(metres[changed].sum())} of "
        f"{kilometres(metres[known].sum())}."
    ]
    for side, verb in enumerate(["new", "gone"]):
        if km := sum(row[2] for row in transitions if row[side] == _NO_STREET):
            lines[0] += f" {kilometres(1000 * km)} of streets are {verb}."
    if changed.any():
        stretches, rows = Stretches(new.graph), np.flatnonzero(changed)
        stretch = stretches.find(stretches.of_roads(changed.astype(int)))
        lengths, places = stretches.lengths(stretch), stretches.whereabouts(stretch)
        for number in np.argsort(-lengths, kind="stable")[:_SUMMED_UP]:
            on = rows[new.graph.road_metres[rows] @ (stretch == number) > 0]
            a, b, _ = _transitions(was[on], now[on], metres[on])[0]
            place = place_in_words(*(values[number] for values in places.values()))
            lines.append(f"{place}: {kilometres(lengths[number])}, mostly from '{a}' to '{b}'.")
    return lines
