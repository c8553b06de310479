"""Draw maps as matplotlib figures."""

import math
import textwrap
from collections.abc import Sequence
from itertools import compress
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
from ..style.legend import distance_label, round_distance, today
from ..style.palette import FAINT_INK, INK
from ..style.symbology import Stroke, unit_mm
from .basemap import Map
from .pictures import has_glyphs
from .projection import Lines

_POSTER_INCHES, _POSTER_DPI = 9.0, 220
_PANEL_INCHES = 4.6
_SCALE_BAR_INCHES = 0.25
_MAX_LEGEND_ROWS = 36
_POINTS_PER_MM = 72 / 25.4
_NAME_POINTS, _MARKER_POINTS = 7.5, 14
_MAX_NAMES_TRIED = 2000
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
    width, height = _figure_size(map, inches)
    figure = Figure(figsize=(width, height + _SCALE_BAR_INCHES), dpi=PRINT_DPI)
    bottom = _SCALE_BAR_INCHES / (height + _SCALE_BAR_INCHES)
    axes = figure.add_axes((0, bottom, 1, 1 - bottom))
    metres_per_point = _draw_features(axes, map, inches, progress)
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


def side_by_side(maps: Sequence[Map], columns: int = 3, progress: Progress = QUIET) -> Figure:
    """Draw small maps of one basemap in a grid, each under its title."""
    columns = min(columns, len(maps))
    rows = math.ceil(len(maps) / columns)
    width, height = _figure_size(maps[0], _PANEL_INCHES)
    figure = Figure(figsize=(width * columns, (height + 0.4) * rows))
    grid = figure.add_gridspec(
        rows, columns, left=0, right=1, bottom=0, top=1, wspace=0.03, hspace=0.4 / height
    )
    for index, map in enumerate(progress.each(maps)):
        axes = figure.add_subplot(grid[divmod(index, columns)])
        _draw_features(axes, map, _PANEL_INCHES, progress)
        axes.set_title(map.title, loc="left", fontsize=12, color=INK)
    _draw_scale_bar(figure, figure.axes[(rows - 1) * columns])
    return figure


def _figure_size(map: Map, longest: float) -> np.ndarray:
    size = map.basemap.lines.size
    return np.maximum(longest * size / size.max(), longest / 3)


def _map_scale(metres_per_point: float) -> float:
    return 1000 * metres_per_point * _POINTS_PER_MM


def _draw_features(axes: Axes, map: Map, inches: float, progress: Progress) -> float:
    """Draw the land and the layer. Return the scale, in metres per typographic point."""
    lines = map.basemap.lines
    half = 0.52 * _figure_size(map, 1.0) * lines.size.max()
    (left, bottom), (right, top) = lines.size / 2 - half, lines.size / 2 + half
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    metres_per_point = float(2 * half.max() / (72 * inches))
    unit = _POINTS_PER_MM * unit_mm(_map_scale(metres_per_point))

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
    return metres_per_point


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
    """Write each street's name once, above a straight run that it fits along and clear of other labels."""
    runs, names = map.basemap.label_runs(map.symbology), map.basemap.streets.names
    scale, height = _map_scale(metres_per_point), _NAME_POINTS * metres_per_point
    lift = (1.5 * _POINTS_PER_MM * unit_mm(scale) + 4.5) * metres_per_point
    clearance = height * np.clip(scale / NAME_CLEARANCE_SCALE, *NAME_CLEARANCE)
    # Characters from U+2E80 on are as wide as they are high.
    ems = np.array([sum(0.58 if letter < "\u2e80" else 1 for letter in name) for name in names])
    widths, lengths, written = ems[runs.street] * height, runs.lengths, set()
    fitting = np.flatnonzero((widths <= 1.2 * lengths) & (runs.tolerance <= 1.2 * height))[:_MAX_NAMES_TRIED]
    for run in compress(fitting, has_glyphs([names[street] for street in runs.street[fitting]])):
        along = (runs.ends[run, 1] - runs.ends[run, 0]) / lengths[run]
        along *= 1 if along[0] >= 0 else -1
        middle = runs.ends[run].mean(axis=0) + np.array([-along[1], along[0]]) * lift
        baseline = shapely.linestrings(middle + np.outer([-0.5, 0.5], along) * widths[run])
        name = names[runs.street[run]]
        if name in written or shapely.intersects(baseline, taken).any():
            continue
        written.add(name)
        taken.append(baseline.buffer(clearance, 2))
        label = axes.text(middle[0], middle[1], name, ha="center", va="center", size=_NAME_POINTS, color=INK)
        label.set(rotation=math.degrees(math.atan2(along[1], along[0])), rotation_mode="anchor", clip_on=True)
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
