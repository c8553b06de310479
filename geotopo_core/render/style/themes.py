"""The style of the themes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...errors import GeoTopoError
from ...io.layer import Layer
from . import palette
from .answers import answer_qml
from .symbology import Symbology, by_category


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


def themes_qml(layer: Layer, order: Sequence[str] = ()) -> str:
    """Return the QGIS style of the themes. Streets that have one are named at any scale."""
    drawn = by_theme(layer, order)
    return answer_qml(replace(drawn, labels=drawn.values), layer.columns, named="gt_theme IS NOT NULL")
