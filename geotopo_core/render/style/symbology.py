"""Classify a layer's features and give each class a colour and a width.

QGIS styles, PNG maps and the reports' maps are all drawn from one `Symbology`, so they look alike.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...defaults import maps as defaults
from ...defaults.uses import USE_LABELS
from ...errors import GeoTopoError
from ...io.layer import Layer
from .. import wording
from . import palette

Columns = Mapping[str, np.ndarray]


class Stroke(NamedTuple):
    """How a line is drawn. Widths are multiples of `unit_mm`. `number` is the line's class, or 0."""

    colour: str
    width: float
    casing: str | None = None
    casing_width: float = 0.0
    number: int = 0


@dataclass(frozen=True, eq=False)
class Symbology:
    """Each feature's class, and how the classes are drawn. Make one with the `by_` functions below."""

    numbers: np.ndarray  # each feature's class from 1, or 0 where it has none
    labels: Sequence[str]
    colours: Sequence[str]
    widths: Sequence[float]
    missing: str  # the label of class 0
    # What QGIS classifies by: a field or an expression, and each class's value or the breaks between them.
    field: str = ""
    values: Sequence[Any] = ()
    breaks: Sequence[float] = ()
    # For each typed street: mixed ones are paler, active ones wider, and main roads have a casing.
    mixed: np.ndarray | None = None
    activity: np.ndarray | None = None
    movement: np.ndarray | None = None
    # Each feature's own colour, which replaces its class's. QGIS reads it from the field gt_colour.
    own_colours: np.ndarray | None = None

    @cached_property
    def levels(self) -> np.ndarray:
        """Each class's drawing order from 1: wide above thin, and then rare above common."""
        counts = np.bincount(self.numbers, minlength=len(self.labels) + 1)[1:]
        return np.lexsort((-counts, np.array(self.widths))).argsort() + 1

    @cached_property
    def strokes(self) -> tuple[list[Stroke], np.ndarray]:
        """The distinct strokes in drawing order, and each feature's index among them."""
        zeros = np.zeros(len(self.numbers), int)
        steps = zeros if self.activity is None else _activity_steps(self.activity) * (self.numbers > 0)
        own = zeros if self.own_colours is None else np.unique(self.own_colours, return_inverse=True)[1]
        keys = [
            np.append(0, self.levels)[self.numbers],
            steps,
            zeros if self.mixed is None else ~self.mixed,
            zeros + sum(code * (self.movement == kind) for code, kind in enumerate(palette.CASINGS, 1)),
            own,
        ]
        shape = [int(key.max(initial=0)) + 1 for key in keys]
        _, first_rows, stroke_of = np.unique(np.ravel_multi_index(keys, shape), True, True)
        return [self._row_stroke(row, steps[row]) for row in first_rows], stroke_of

    def _row_stroke(self, row: int, activity_step: int) -> Stroke:
        stroke = self.class_stroke(int(self.numbers[row]))
        if self.own_colours is not None and stroke.number:
            stroke = stroke._replace(colour=str(self.own_colours[row]))
        if activity_step:
            stroke = stroke._replace(width=max(stroke.width, defaults.ACTIVITY_WIDTHS[activity_step - 1]))
        if self.mixed is not None and self.mixed[row]:
            stroke = stroke._replace(colour=palette.paler(stroke.colour))
        return stroke if self.movement is None else _with_casing(stroke, self.movement[row])

    def class_stroke(self, number: int) -> Stroke:
        if not number:
            return Stroke(palette.UNTYPED, defaults.UNTYPED_WIDTH)
        return Stroke(self.colours[number - 1], self.widths[number - 1], number=number)

    def extra_legend(self) -> list[tuple[str, Stroke]]:
        """Return the legend's entries other than the classes: paleness, no class, widths and casings."""
        entries = []
        if self.mixed is not None and self.mixed.any():
            pale = Stroke(palette.paler(self.colours[0]), defaults.ACTIVITY_WIDTHS[1])
            entries.append((wording.MIXED_LABEL, pale))
        if (self.numbers == 0).any():
            entries.append((self.missing, self.class_stroke(0)))
        if self.activity is not None:
            ranges = pairwise([*defaults.ACTIVITY_BREAKS, np.inf])
            for limits, width in zip(ranges, defaults.ACTIVITY_WIDTHS, strict=True):
                label = f"{wording.range_label(*limits).capitalize()} venues per 100 m"
                entries.append((label, Stroke(palette.FAINT_INK, width)))
        for kind, label in wording.CASING_LABELS.items():
            if np.any(self.movement == kind):
                entries.append((label, _with_casing(Stroke("#ffffff", defaults.PLAIN_WIDTH), kind)))
        return entries


def by_class(
    numbers: np.ndarray,
    labels: Sequence[str],
    *,
    missing: str = "",
    colours: Sequence[str] | None = None,
    widths: Sequence[float] | float = defaults.PLAIN_WIDTH,
    expression: str = "",
) -> Symbology:
    """Draw classes that are numbered from 1. For QGIS, `expression` must compute the same numbers."""
    count = len(labels)
    return Symbology(
        np.asarray(numbers, int),
        labels,
        colours or palette.type_colours(count),
        np.broadcast_to(widths, count).tolist(),
        missing,
        expression,
        range(1, count + 1),
    )


def by_category(columns: Columns, field: str, labels: Mapping[Any, str], **style: Any) -> Symbology:
    """Draw a class for each value of `field` that has a label. `style` is as for `by_class`."""
    number_of = {value: number for number, value in enumerate(labels, 1)}
    numbers = np.array([number_of.get(value, 0) for value in columns[field].tolist()], int)
    return replace(by_class(numbers, list(labels.values()), **style), field=field, values=list(labels))


def by_range(
    columns: Columns,
    field: str,
    breaks: Sequence[float],
    *,
    unit: str = "",
    labels: Sequence[str] = (),
    **style: Any,
) -> Symbology:
    """Draw the ranges of a numeric `field` below, between and above `breaks`, by default from light to dark.

    A range includes its upper break. `style` is as for `by_class`.
    """
    values, bounds = Layer("", columns=columns).numbers(field), [-np.inf, *breaks, np.inf]
    labels = labels or [wording.range_label(*limits).capitalize() + unit for limits in pairwise(bounds)]
    numbers = np.where(np.isnan(values), 0, np.searchsorted(breaks, values) + 1)
    style.setdefault("colours", palette.ramp_colours(len(labels)))
    return replace(by_class(numbers, labels, **style), field=field, breaks=bounds)


def by_type(names: Sequence[str], uses: Sequence[str], columns: Columns) -> Symbology:
    """Draw typed streets: colour by use, and if `columns` have them width by activity and casing by road."""
    layer = Layer("typed streets", columns=columns)
    types = np.nan_to_num(layer.numbers("gt_type")).astype(int)
    types[(types < 0) | (types > len(names))] = 0
    activity = layer.numbers("gt_activity") if "gt_activity" in columns else None
    if activity is not None and not _activity_steps(activity).any():
        activity = None
    # Where no use is known, only their activity can make the high streets stand out.
    no_uses = activity is not None and set(uses) == {"unknown"}
    thin = {"residential", "unknown"} if no_uses or palette.has_receding_unknowns(uses) else {"residential"}
    return Symbology(
        types,
        wording.type_labels(names),
        palette.use_colours(uses),
        [defaults.RECEDING_WIDTH if use in thin else defaults.PLAIN_WIDTH for use in uses],
        wording.UNTYPED_LABEL,
        mixed=(layer.numbers("gt_share") < defaults.MIXED_BELOW) & (types > 0)
        if "gt_share" in columns
        else None,
        activity=activity,
        movement=np.array(layer.texts("gt_movement")) if "gt_movement" in columns else None,
    )


def by_use(columns: Columns, widths: Mapping[str, float] | None = None, width: float = 3.4) -> Symbology:
    """Draw lines by `gt_use`, or by `gt_name` where no use is known. `widths` are for some of the uses."""
    labels = {use: label for use, label in USE_LABELS.items() if use in columns["gt_use"]}
    style: dict[str, Any] = {"missing": wording.UNTYPED_LABEL, "widths": width}
    if labels.keys() <= {"unknown"}:
        return by_category(
            columns, "gt_name", {n: n for n in sorted(filter(None, {*columns["gt_name"]}))}, **style
        )
    style["widths"] = [(widths or {}).get(use, width) for use in labels]
    return by_category(columns, "gt_use", labels, colours=palette.use_colours(list(labels)), **style)


def by_theme(layer: Layer, order: Sequence[str] = ()) -> Symbology:
    """Draw streets by gt_theme. Themes keep the colours of their places in `order`, which is the model's."""
    if "gt_theme" not in layer.columns:
        raise GeoTopoError(f"Layer '{layer.name}' has no themes. Find them with the default method.")
    present = Counter(filter(None, layer.texts("gt_theme")))
    names = list(dict.fromkeys([*order, *(name for name, _ in present.most_common())]))
    colours = {n: c for n, c in zip(names, palette.type_colours(len(names)), strict=True) if n in present}
    labels = {name: f"{number} {name}" for number, name in enumerate(colours, 1)}
    drawn = by_category(layer.columns, "gt_theme", labels, missing="No theme", widths=3.4)
    return replace(drawn, colours=list(colours.values()))


def unit_mm(scale: float) -> float:
    """Return the width in millimetres of an ordinary street on a map of 1:`scale`."""
    return float(np.clip(defaults.UNIT_MM * (1e4 / scale) ** defaults.UNIT_GROWTH, *defaults.UNIT_RANGE_MM))


def _activity_steps(activity: np.ndarray) -> np.ndarray:
    return np.searchsorted(defaults.ACTIVITY_BREAKS, np.nan_to_num(activity), side="right")


def _with_casing(stroke: Stroke, movement: str) -> Stroke:
    if movement not in palette.CASINGS:
        return stroke
    width = stroke.width + defaults.CASING_WIDTHS[movement]
    return stroke._replace(casing=palette.CASINGS[movement], casing_width=width)
