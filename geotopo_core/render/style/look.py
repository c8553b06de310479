"""How each feature of a map is drawn, and the key to it. QGIS, pictures and the report all follow this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...defaults import maps as defaults
from ...io.layer import Layer
from . import legend, palette


class Pen(NamedTuple):
    """Widths are in the units of `unit_mm`. `number` is the class that the pen draws, or 0."""

    colour: str
    width: float
    casing: str | None = None
    casing_width: float = 0.0
    number: int = 0


class Entry(NamedTuple):
    label: str
    pen: Pen


@dataclass(frozen=True, eq=False)
class Look:
    """`numbers` has each feature's class from 1, or 0 for the features that `missing` labels.

    `labels`, `colours` and `widths` are by class. A `mixed` street is paler, `activity` widens a street, and
    `movement` gives main roads a casing.
    """

    numbers: np.ndarray
    labels: Sequence[str]
    colours: Sequence[str]
    widths: Sequence[float]
    missing: str
    mixed: np.ndarray | None = None
    activity: np.ndarray | None = None
    movement: np.ndarray | None = None

    @cached_property
    def levels(self) -> np.ndarray:
        """Each class's place from the bottom, from 1: wide above thin, and then rare above common."""
        counts = np.bincount(self.numbers, minlength=len(self.labels) + 1)[1:]
        return np.lexsort((-counts, np.array(self.widths))).argsort() + 1

    def pens(self) -> tuple[list[Pen], np.ndarray]:
        """The pens in use, from the bottom up, and each feature's place among them."""
        none = np.zeros(len(self.numbers), int)
        traits = [
            np.append(0, self.levels)[self.numbers],
            none if self.activity is None else _activity_steps(self.activity) * (self.numbers > 0),
            none if self.mixed is None else ~self.mixed,
            none + sum(code * (self.movement == kind) for code, kind in enumerate(palette.CASINGS, 1)),
        ]
        shape = (len(self.labels) + 1, len(defaults.ACTIVITY_WIDTHS) + 1, 2, len(palette.CASINGS) + 1)
        _, first, pen_of = np.unique(np.ravel_multi_index(traits, shape), True, True)
        return [self._pen(row, traits[1][row]) for row in first], pen_of

    def _pen(self, row: int, step: int) -> Pen:
        number = int(self.numbers[row])
        pen = self.class_pen(number)
        if step:
            pen = pen._replace(width=max(pen.width, defaults.ACTIVITY_WIDTHS[step - 1]))
        if self.mixed is not None and self.mixed[row]:
            pen = pen._replace(colour=palette.paler(pen.colour))
        return pen if self.movement is None else _cased(pen, self.movement[row])

    def class_pen(self, number: int) -> Pen:
        if not number:
            return Pen(palette.UNTYPED, defaults.UNTYPED_WIDTH)
        return Pen(self.colours[number - 1], self.widths[number - 1], number=number)

    def key(self) -> list[Entry]:
        """What the map shows besides its classes."""
        entries = []
        if self.mixed is not None and self.mixed.any():
            colour = palette.paler(self.colours[0])
            entries.append(Entry(legend.MIXED_LABEL, Pen(colour, defaults.ACTIVITY_WIDTHS[1])))
        if (self.numbers == 0).any():
            entries.append(Entry(self.missing, self.class_pen(0)))
        if self.activity is not None:
            ranges = pairwise([*defaults.ACTIVITY_BREAKS, np.inf])
            entries += [
                Entry(
                    f"{legend.range_label(*limits).capitalize()} venues per 100 m",
                    Pen(palette.FAINT_INK, width),
                )
                for limits, width in zip(ranges, defaults.ACTIVITY_WIDTHS, strict=True)
            ]
        plain = Pen("#ffffff", defaults.PLAIN_WIDTH)
        return entries + [
            Entry(label, _cased(plain, kind))
            for kind, label in legend.CASING_LABELS.items()
            if np.any(self.movement == kind)
        ]

    def only(self, number: int) -> "Look":
        """One class, on a backdrop of the rest."""
        return replace(self, numbers=self.numbers * (self.numbers == number), mixed=None, movement=None)


def by_type(names: Sequence[str], uses: Sequence[str], columns: Mapping[str, np.ndarray]) -> Look:
    """Colour by use, width by activity and casing by movement, as far as the gt_ fields in `columns` go."""
    layer = Layer("typed streets", columns=columns)
    types = np.nan_to_num(layer.numbers("gt_type")).astype(int)
    types[(types < 0) | (types > len(names))] = 0
    share, activity = (
        layer.numbers(name) if name in columns else None for name in ("gt_share", "gt_activity")
    )
    if activity is not None and not _activity_steps(activity).any():
        activity = None
    receding = {"residential", "unknown"} if palette.has_receding_unknowns(uses) else {"residential"}
    # Where no use is known, only their activity can set the high streets off.
    if activity is not None and set(uses) == {"unknown"}:
        receding.add("unknown")
    return Look(
        types,
        legend.type_labels(names),
        palette.use_colours(uses),
        [defaults.RECEDING_WIDTH if use in receding else defaults.PLAIN_WIDTH for use in uses],
        legend.UNTYPED_LABEL,
        None if share is None else (share < defaults.MIXED_BELOW) & (types > 0),
        activity,
        np.array(layer.texts("gt_movement")) if "gt_movement" in columns else None,
    )


def by_class(
    numbers: np.ndarray,
    labels: Sequence[str],
    *,
    missing: str,
    colours: Sequence[str] | None = None,
    widths: Sequence[float] | None = None,
) -> Look:
    """Any classes, numbered from 1."""
    count = len(labels)
    colours = colours or palette.type_colours(count)
    return Look(np.asarray(numbers, int), labels, colours, widths or [defaults.PLAIN_WIDTH] * count, missing)


def by_value(
    values: np.ndarray,
    breaks: Sequence[float],
    *,
    missing: str,
    labels: Sequence[str] | None = None,
    colours: Sequence[str] | None = None,
) -> Look:
    """A class between each two `breaks`, from light to dark. NaN is `missing`."""
    labels = labels or [legend.range_label(low, high) for low, high in pairwise(breaks)]
    numbers = np.where(np.isnan(values), 0, np.searchsorted(breaks[1:-1], values) + 1)
    return by_class(numbers, labels, missing=missing, colours=colours or palette.ramp_colours(len(labels)))


def unit_mm(scale: float) -> float:
    """The width of an ordinary street on a map of 1:`scale`."""
    return float(np.clip(defaults.UNIT_MM * (1e4 / scale) ** defaults.UNIT_GROWTH, *defaults.UNIT_RANGE_MM))


def _activity_steps(activity: np.ndarray) -> np.ndarray:
    return np.searchsorted(defaults.ACTIVITY_BREAKS, np.nan_to_num(activity), side="right")


def _cased(pen: Pen, movement: str) -> Pen:
    if movement not in palette.CASINGS:
        return pen
    return pen._replace(
        casing=palette.CASINGS[movement], casing_width=pen.width + defaults.CASING_WIDTHS[movement]
    )
