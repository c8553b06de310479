"""Draw maps as matplotlib figures."""

import math
import textwrap
from typing import Any

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.transforms import offset_copy

from ...defaults.maps import NAME_CLEARANCE, NAME_CLEARANCE_SCALE, PRINT_DPI
from ...progress import QUIET, Progress
from ..style.palette import FAINT_INK, INK
from ..style.symbology import Stroke, unit_mm
from ..wording import distance_label, round_distance, today
from .basemap import Map
from .named_streets import place_names
from .pictures import has_glyphs
from .projection import Lines

_POSTER_INCHES, _POSTER_DPI = 9.0, 220
_MARGIN_FACTOR = 1.04
_SCALE_BAR_INCHES = 0.25
_MAX_LEGEND_ROWS = 36
_POINTS_PER_MM = 72 / 25.4
_NAME_POINTS, _MARKER_POINTS = 7.5, 14
# Agg is fastest with many lines to a path, but overflows on very long paths.
_LINES_PER_PATH = 2000


class _CancelPoint(Artist):
    """Draws nothing. Between other artists, it lets the user cancel while matplotlib renders a figure."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress, self.zorder = progress, PathCollection.zorder

    def draw(self, renderer: Any) -> None:
        self.progress.check()


def plain_map(map: Map, inches: float, progress: Progress = QUIET) -> Figure:
    """Draw a map with a scale bar alone, for a page that adds the title and the legend itself."""
    map.basemap.prepare(progress.paused())
    size = map.basemap.lines.size
    width, height = shape = np.maximum(inches * size / size.max(), inches / 3)
    figure = Figure(figsize=(width, height + _SCALE_BAR_INCHES), dpi=PRINT_DPI)
    axes = figure.add_axes(
        (0, _SCALE_BAR_INCHES / figure.get_figheight(), 1, height / figure.get_figheight())
    )
    metres_per_point = _MARGIN_FACTOR * size.max() / (72 * inches)
    xlim, ylim = size[:, None] / 2 + np.outer(72 * shape * metres_per_point, [-0.5, 0.5])
    axes.set(xlim=xlim, ylim=ylim, aspect="equal")
    axes.set_axis_off()
    _draw_features(axes, map, _POINTS_PER_MM * unit_mm(_map_scale(metres_per_point)), progress)
    _draw_names(axes, map, metres_per_point, _draw_markers(axes, map, metres_per_point))
    _draw_scale_bar(figure, axes)
    return figure


def poster(map: Map, credit: str = "", progress: Progress = QUIET) -> Figure:
    """Draw a map that stands alone, with its title, date, legend, scale bar and credit."""
    figure = plain_map(map, _POSTER_INCHES, progress)
    figure.set_dpi(_POSTER_DPI)
    (axes,), symbology = figure.axes, map.symbology
    axes.set_title(textwrap.fill(map.title, 80, max_lines=3), loc="left", fontsize=19, color=INK, pad=28)
    offset: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "color": FAINT_INK}
    axes.annotate(today(), (0, 1), (0, 10), fontsize=10.5, **offset)
    notes = textwrap.fill(f"{map.basemap.lines.note} {credit}".strip(), 150)
    axes.annotate(notes, (0, 0), (0, -24), va="top", fontsize=8.5, **offset)

    entries: list[tuple[str, Artist]] = [
        (label, _legend_line(Stroke(colour, 3.6)))
        for label, colour in zip(symbology.labels, symbology.colours, strict=True)
    ]
    entries.append(("", Patch(visible=False)))
    entries += [(label, _legend_line(stroke)) for label, stroke in symbology.extra_legend()]
    entries += [(label, Patch(color=colour)) for label, colour in map.basemap.land_legend.items()]
    wrap = textwrap.TextWrapper(42, max_lines=2, placeholder="…", subsequent_indent="    ").fill
    axes.legend(
        [handle for _, handle in entries],
        [wrap(label) for label, _ in entries],
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=math.ceil(len(entries) / _MAX_LEGEND_ROWS),
        fontsize=10.5 if len(entries) <= 26 else 8.5,
        labelspacing=0.9,
        labelcolor=INK,
        frameon=False,
    )
    return figure


def _map_scale(metres_per_point: float) -> float:
    return 1000 * metres_per_point * _POINTS_PER_MM


def _draw_features(axes: Axes, map: Map, unit: float, progress: Progress) -> None:
    """Draw the land and the layer. `unit` is the width of an ordinary street, in typographic points."""
    lines = map.basemap.lines

    def add(paths: list[Path], **style: Any) -> None:
        collection = PathCollection(paths, capstyle="round", joinstyle="round", snap=False, **style)
        axes.add_collection(collection, autolim=False)
        axes.add_artist(_CancelPoint(progress))

    for colour, rings in map.basemap.land_rings:
        add([_path(rings)], facecolors=colour, linewidths=0)
    strokes, stroke_of = map.symbology.strokes
    groups = [(stroke, np.flatnonzero(stroke_of[lines.row] == at)) for at, stroke in enumerate(strokes)]
    casings = [(stroke.casing, stroke.casing_width, own) for stroke, own in groups if stroke.casing]
    for colour, width, own in casings + [(stroke.colour, stroke.width, own) for stroke, own in groups]:
        if lines.filled:
            add([_path(lines.take(own))], facecolors=colour, edgecolors="white", linewidths=0.3)
        else:
            parts = np.array_split(own, 1 + len(own) // _LINES_PER_PATH)
            paths = [_path(lines.take(part)) for part in parts]
            add(paths, facecolors="none", edgecolors=colour, linewidths=width * unit)


def _path(lines: Lines) -> Path:
    codes = np.full(len(lines.xy), Path.LINETO)
    codes[lines.offsets[:-1]] = Path.MOVETO
    return Path(lines.xy, codes)


def _draw_markers(axes: Axes, map: Map, metres_per_point: float) -> list[shapely.Polygon]:
    """Number the places, each at the freest spot on a spiral around it. Return the areas that they cover."""
    diameter, turns = _MARKER_POINTS * metres_per_point, np.arange(40)
    spiral = (diameter * (1 + turns / 12) * [np.cos(1 + 2.4 * turns), np.sin(1 + 2.4 * turns)]).T
    taken, (low, high) = np.nan_to_num(map.place_points), axes.viewLim.get_points()
    for number, point in enumerate(map.place_points, 1):
        if np.isfinite(point).all():
            spots = np.clip(point + spiral, low + diameter / 2, high - diameter / 2)
            room = np.linalg.norm(spots[:, None] - taken, axis=2).min(axis=1)
            taken = np.vstack([taken, spots[np.minimum(room, 0.99 * diameter).argmax()]])
            x, y = taken[-1]
            axes.plot([point[0], x], [point[1], y], color=INK, linewidth=0.6)
            axes.plot(x, y, "o", color=INK, markersize=_MARKER_POINTS - 2, zorder=4)
            axes.text(x, y, str(number), color="white", size=7, ha="center", va="center_baseline", zorder=5)
    return list(shapely.buffer(shapely.points(taken[len(map.places) :]), diameter))


def _draw_names(axes: Axes, map: Map, metres_per_point: float, taken: list[shapely.Polygon]) -> None:
    runs, names = map.basemap.label_runs(map.symbology), map.basemap.streets.names
    runs = runs.take(np.array(has_glyphs(names))[runs.street])
    scale, height = _map_scale(metres_per_point), _NAME_POINTS * metres_per_point
    lift = (1.5 * _POINTS_PER_MM * unit_mm(scale) + 4.5) * metres_per_point
    clearance = height * np.clip(scale / NAME_CLEARANCE_SCALE, *NAME_CLEARANCE)
    for name, (x, y), angle in place_names(runs, names, height, lift, clearance, taken):
        label = axes.text(x, y, name, ha="center", va="center", size=_NAME_POINTS, color=INK)
        label.set(rotation=angle, rotation_mode="anchor", clip_on=True)
        label.set_path_effects([withStroke(linewidth=2, foreground="white", alpha=0.85)])


def _draw_scale_bar(figure: Figure, axes: Axes) -> None:
    """Draw it below the map, where it hides no street."""
    left, right = axes.get_xlim()
    metres = round_distance((right - left) / 4)
    end, below = 0.01 + metres / (right - left), offset_copy(axes.transAxes, figure, y=-0.13)
    axes.plot(
        [0.01, end], [0, 0], linewidth=2, solid_capstyle="butt", color=INK, transform=below, clip_on=False
    )
    axes.text(end + 0.015, 0, distance_label(metres), va="center", fontsize=9, color=INK, transform=below)


def _legend_line(stroke: Stroke) -> Line2D:
    line = Line2D([], [], color=stroke.colour, linewidth=1.5 * stroke.width, solid_capstyle="round")
    if stroke.casing:
        line.set_path_effects([withStroke(linewidth=1.5 * stroke.casing_width, foreground=stroke.casing)])
    return line
