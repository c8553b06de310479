"""The styles of the answers to questions about typed streets."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement  # nosec B405 (only writes)

import numpy as np

from ...defaults.answers import PROFILE_FIELDS
from ...defaults.maps import ACTIVITY_BREAKS, UNIT_GROWTH
from ...io.layer import name_field_in
from . import elements, palette
from .fields import ALIASES
from .legend import UNTYPED_LABEL, USE_LABELS
from .qml import Columns

_ALIASES = PROFILE_FIELDS | {
    "gt_length_m": "Length, m",
    "gt_similarity": "Similarity",
    "gt_rank": "Rank",
    "gt_start": "From the cross street",
    "gt_end": "To the cross street",
    "gt_changed": "Changed",
    "gt_from": "Before",
    "gt_to": "After",
    "gt_shift": "Part of its mix that moved",
    "gt_gained": "Venues gained per 100 m",
    "gt_plan": "Class in the plan",
    "gt_agrees": "Agrees with the plan",
    "gt_sure": "How sure the disagreement is",
    "gt_step": "Step",
    "gt_actual": "Outcome",
    "gt_pred": "Predicted",
    "gt_resid": "Outcome minus predicted",
}
_BACKDROP_MM, _BOLD_MM, _WALK_MM, _EDGE_MM = 0.2, 1.2, 1.6, 0.9
# Bold lines widen on zooming in, as do the typed streets below them.
_GROWTH = f"clamp(1, (1e4 / @map_scale) ^ {UNIT_GROWTH}, 2.7)"
_ALL_NAMED_SCALE, _ANY_SCALE = 10_000, 10_000_000

PLAN_COLOURS = ("#8fb4d9", "#ee9350", "#b3261e")
PLAN_LABELS = ("Agrees", "Disagrees", "The largest disagreements")
UNJUDGED_LABEL = "Not in the plan, or no type"

# A value of the styled expression, and its label, colour and width in millimetres. Later ones lie on top.
Classes = dict[int | str, tuple[str, str, float]]


def profile_qml(columns: Columns) -> str:
    """By the first of venues, frontage and green land that was measured."""
    if "gt_activity" in columns:
        field, breaks, unit = "gt_activity", (0.01, *ACTIVITY_BREAKS), " venues per 100 m"
        labels = ["No venues", f"Under {breaks[1]}{unit}"]
    else:
        known = [name for name in ("gt_built_pct", "gt_park_pct") if name in columns]
        if not known:
            return _document("1", {1: ("Street", palette.FAINT_INK, _BACKDROP_MM)}, columns)
        field, breaks = known[0], (0.01, 25, 50, 75)
        unit = "% built up" if field == "gt_built_pct" else "% beside a park"
        labels = [f"0{unit}", f"Under {breaks[1]}{unit}"]
    labels += [f"{least}{unit} or more" for least in breaks[1:]]
    colours, widths = [palette.UNTYPED, *palette.ramp_colours(5)[1:]], (_BACKDROP_MM, 0.35, 0.55, 0.8, 1.1)
    step = " + ".join(f"if({field} >= {least}, 1, 0)" for least in breaks)
    return _document(step, dict(enumerate(zip(labels, colours, widths, strict=True))), columns)


def similar_qml(columns: Columns) -> str:
    """In loud colours that no use has, since they are drawn over the typed map."""
    top = max(len(columns["gt_rank"]) // 4, 1)
    classes: Classes = {0: ("Alike", "#00d5e8", 1.6), 1: (f"The {top} most alike", "#0b35e0", 2.2)}
    return _document(f"if(gt_rank <= {top}, 1, 0)", classes, columns, "#ffffff", named="TRUE")


def corridors_qml(columns: Columns) -> str:
    """The busy uses are bolder."""
    field, classes = _by_use(columns, _BOLD_MM)
    for use in classes.keys() & {"institutional", "industrial", "residential", "green", "through"}:
        classes[use] = (*classes[use][:2], _BOLD_MM / 2)
    return _document(field, classes, columns, "#ffffff", named="TRUE")


def walk_qml(columns: Columns) -> str:
    return _document(*_by_use(columns, _WALK_MM), columns, palette.INK, named="TRUE")


def _by_use(columns: Columns, width_mm: float) -> tuple[str, Classes]:
    """Where no use is known, by type."""
    uses = [use for use in USE_LABELS if use in columns["gt_use"]]
    if set(uses) <= {"unknown"}:
        field, values = "gt_name", sorted(set(filter(None, columns["gt_name"])))
        labels, colours = values, palette.type_colours(len(values))
    else:
        field, values = "gt_use", uses[::-1]
        labels, colours = [USE_LABELS[use] for use in values], palette.use_colours(values)
    classes: Classes = {"": (UNTYPED_LABEL, palette.UNTYPED, width_mm)} if None in columns["gt_name"] else {}
    return field, classes | {
        v: (text, c, width_mm) for v, text, c in zip(values, labels, colours, strict=True)
    }


def shortest_qml(columns: Columns) -> str:
    symbol = elements.symbol("line", palette.INK, 0.6)
    SubElement(symbol[0][0], "Option", name="line_style", type="QString", value="dot")
    elements.define(symbol[0], {"outlineWidth": f"0.6 * {_GROWTH}"})
    renderer = elements.with_symbols(Element("renderer-v2", type="singleSymbol"), [symbol])
    return elements.document(renderer, _aliases(columns))


def changes_qml(columns: Columns, colours: Mapping[str, str]) -> str:
    """A changed street has the colour of what it has become. `colours` has one for each value of gt_to."""
    become = set(columns["gt_to"][np.ma.filled(columns["gt_changed"], 0) == 1])
    classes: Classes = {"-": ("Unchanged", palette.UNTYPED, _BACKDROP_MM)}
    if np.ma.is_masked(columns["gt_changed"]):
        classes["+"] = ("New street", palette.INK, 0.4)
    classes |= {f">{to}": (f"Now: {to}", colour, _BOLD_MM) for to, colour in colours.items() if to in become}
    value = "CASE WHEN gt_changed = 1 THEN '>' || gt_to WHEN gt_changed = 0 THEN '-' ELSE '+' END"
    return _document(value, classes, columns, palette.INK, named="gt_changed = 1")


def plan_qml(columns: Columns, listed: int) -> str:
    """The disagreements up to the rank `listed` stand out."""
    classes: Classes = {
        0: (UNJUDGED_LABEL, palette.UNTYPED, _BACKDROP_MM),
        1: (PLAN_LABELS[0], PLAN_COLOURS[0], 0.25),
        2: (PLAN_LABELS[1], PLAN_COLOURS[1], 0.5),
        3: (PLAN_LABELS[2], PLAN_COLOURS[2], _BOLD_MM),
    }
    value = (
        f"CASE WHEN gt_rank <= {listed} THEN 3 WHEN gt_agrees = 0 THEN 2 WHEN gt_agrees = 1 THEN 1 ELSE 0 END"
    )
    return _document(value, classes, columns, named=f"gt_rank <= {listed}")


def _document(value: str, classes: Classes, columns: Columns, edge: str = "", named: str = "FALSE") -> str:
    """Bold lines get an `edge` of that colour. Streets for which `named` holds are named at any scale."""
    symbols = []
    for level, (_, colour, width) in enumerate(classes.values(), 1):
        symbols.append(elements.symbol("line", colour, width, level=level))
        if edge and width >= _BOLD_MM / 2:
            symbols[-1].insert(0, elements.symbol("line", edge, width + _EDGE_MM)[0])
            for stroke, mm in zip(symbols[-1], (width + _EDGE_MM, width), strict=True):
                elements.define(stroke, {"outlineWidth": f"{mm:.2f} * {_GROWTH}"})
    labels = [label for label, _, _ in classes.values()]
    parts = [elements.categorised(value, list(classes)[::-1], labels[::-1], symbols[::-1]), _aliases(columns)]
    if name := name_field_in(columns):
        text = f"if(@map_scale <= {_ALL_NAMED_SCALE} OR {named}, {elements.quoted(name)}, NULL)"
        parts.append(elements.line_labels(text, _ANY_SCALE))
    return elements.document(*parts)


def _aliases(columns: Columns) -> Element:
    aliases = Element("aliases")
    for name, alias in (ALIASES | _ALIASES).items():
        if name in columns:
            SubElement(aliases, "alias", field=name, name=alias)
    return aliases
