"""The styles of the themes, and of the streets that a search found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...errors import GeoTopoError
from ...io.layer import Layer
from . import palette
from .answers import answer_qml
from .symbology import Columns, Symbology, by_category, by_range

# A search shows its best streets, and the next so many, more boldly than the rest.
_RANK_BREAKS = (10, 50)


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


def found_qml(columns: Columns) -> str:
    """Return the QGIS style of a search's streets, by their rank."""
    first, second = _RANK_BREAKS
    labels = [f"Rank 1 to {first}", f"Rank {first + 1} to {second}", "Further matches"]
    colours = ["#b8005c", "#f2662b", "#f5b83d"]
    drawn = by_range(columns, "gt_rank", _RANK_BREAKS, labels=labels, colours=colours, widths=[6, 4.2, 2.4])
    aliases = {"gt_rank": "Rank", "gt_score": "Score", "gt_why": "Evidence"}
    return answer_qml(drawn, columns, aliases=aliases, outline="#ffffff", named=f"gt_rank <= {second}")
