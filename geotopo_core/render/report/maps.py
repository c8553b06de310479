"""Maps as figures. `pictures` writes them."""

import math
import textwrap
from collections.abc import Mapping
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
from ..style.legend import distance_label, round_distance
from ..style.look import Entry, Look, Pen, unit_mm
from ..style.palette import FAINT_INK, INK, LAND
from .pictures import writable
from .scene import Scene
from .sheet import Lines, Sheet

_POSTER_INCHES, _POSTER_DPI = 9.0, 220
_PANEL_INCHES = 4.6
_LEGEND_ROWS = 36
_POINTS_PER_MM = 72 / 25.4
_NAME_POINTS = 7.5
_NAMES_TRIED = 2000
# How far a street may wind away from its name, in heights of the letters.
_BEND_HEIGHTS = 1.2
_FOOT_INCHES = 0.25
# Agg is fastest with many lines to a path, but overflows on very long paths.
_LINES_PER_PATH = 2000


def plain_map(scene: Scene, look: Look, inches: float, progress: Progress = QUIET) -> Figure:
    """A map with a scale bar, for a page that sets the title and the legend itself."""
    scene.prepare(progress.part(0, 0.3))
    width, height = _inches(scene.sheet, inches)
    figure = Figure(figsize=(width, height + _FOOT_INCHES), dpi=PRINT_DPI)
    foot = _FOOT_INCHES / (height + _FOOT_INCHES)
    axes = figure.add_axes((0, foot, 1, 1 - foot))
    _draw(axes, scene, look, inches, progress)
    _scale_bar(figure, axes)
    return figure


def poster(
    scene: Scene, look: Look, *, title: str, subtitle: str = "", credit: str = "", progress: Progress = QUIET
) -> Figure:
    """A map that stands alone, with its title, legend, scale bar and credit."""
    figure = plain_map(scene, look, _POSTER_INCHES, progress)
    figure.set_dpi(_POSTER_DPI)
    (axes,) = figure.axes
    axes.set_title(textwrap.fill(title, 80, max_lines=3), loc="left", fontsize=19, color=INK, pad=28)
    beside: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "color": FAINT_INK}
    axes.annotate(subtitle, (0, 1), (0, 10), fontsize=10.5, **beside)
    notes = textwrap.fill(f"{scene.sheet.note} {credit}".strip(), 150)
    axes.annotate(notes, (0, 0), (0, -24), va="top", fontsize=8.5, **beside)

    classes = [
        Entry(label, Pen(colour, 3.6)) for label, colour in zip(look.labels, look.colours, strict=True)
    ]
    entries: list[tuple[str, Artist]] = [(label, _sample(pen)) for label, pen in [*classes, *look.key()]]
    entries += [(label, Patch(color=colour)) for label, colour in scene.ground_key.items()]
    if len(entries) > len(classes):
        entries.insert(len(classes), ("", Patch(visible=False)))
    axes.legend(
        [sample for _, sample in entries],
        [
            textwrap.fill(label, 42, max_lines=2, placeholder="…", subsequent_indent="    ")
            for label, _ in entries
        ],
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=math.ceil(len(entries) / _LEGEND_ROWS),
        fontsize=10.5 if len(entries) <= 26 else 8.5,
        labelspacing=0.9,
        labelcolor=INK,
        frameon=False,
    )
    return figure


def side_by_side(
    scene: Scene, looks: Mapping[str, Look], *, columns: int = 3, progress: Progress = QUIET
) -> Figure:
    """One small map under each title."""
    columns = min(columns, len(looks))
    rows = math.ceil(len(looks) / columns)
    width, height = _inches(scene.sheet, _PANEL_INCHES)
    figure = Figure(figsize=(width * columns, (height + 0.4) * rows))
    grid = figure.add_gridspec(
        rows, columns, left=0, right=1, bottom=0, top=1, wspace=0.03, hspace=0.4 / height
    )
    for index, ((title, look), step) in enumerate(progress.steps(looks.items())):
        axes = figure.add_subplot(grid[divmod(index, columns)])
        _draw(axes, scene, look, _PANEL_INCHES, step, named=False)
        axes.set_title(title, loc="left", fontsize=12, color=INK)
    _scale_bar(figure, figure.axes[(rows - 1) * columns])
    return figure


def _inches(sheet: Sheet, longest: float) -> tuple[float, float]:
    width, height = np.maximum(longest * sheet.size / sheet.size.max(), longest / 3)
    return width, height


def _draw(
    axes: Axes, scene: Scene, look: Look, inches: float, progress: Progress, named: bool = True
) -> None:
    sheet = scene.sheet
    progress(0.3)
    middle, reach = sheet.size / 2, 0.52 * np.array(_inches(sheet, 1.0)) * sheet.size.max()
    (left, bottom), (right, top) = middle - reach, middle + reach
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    metres_per_point = 2 * reach.max() / (72 * inches)
    unit = _POINTS_PER_MM * unit_mm(_scale(metres_per_point))

    for cover, rings in scene.grounds.items():
        _add(axes, [_path(rings, np.arange(len(rings.row)))], facecolors=LAND[cover], linewidths=0)
    progress(0.5)
    pens, pen_of = look.pens()
    by_pen = np.argsort(pen_of[sheet.row], kind="stable")
    groups = np.split(by_pen, np.searchsorted(pen_of[sheet.row][by_pen], range(1, len(pens))))
    drawn = [(pen, lines) for pen, lines in zip(pens, groups, strict=True) if len(lines)]
    if sheet.filled:
        for pen, lines in drawn:
            _add(axes, [_path(sheet, lines)], facecolors=pen.colour, edgecolors="white", linewidths=0.3)
        return
    strokes = [(pen.casing, pen.casing_width, lines) for pen, lines in drawn if pen.casing]
    for colour, width, lines in strokes + [(pen.colour, pen.width, lines) for pen, lines in drawn]:
        paths = [
            _path(sheet, lines[at : at + _LINES_PER_PATH]) for at in range(0, len(lines), _LINES_PER_PATH)
        ]
        _add(axes, paths, facecolors="none", edgecolors=colour, linewidths=width * unit)
    progress(0.7)
    if named:
        _name_streets(axes, scene, look, metres_per_point, unit)
    progress(1)


def _scale(metres_per_point: float) -> float:
    return 1000 * metres_per_point * _POINTS_PER_MM


def _add(axes: Axes, paths: list[Path], **style: Any) -> None:
    collection = PathCollection(paths, capstyle="round", joinstyle="round", snap=False, **style)
    axes.add_collection(collection, autolim=False)


def _path(lines: Lines, chosen: np.ndarray) -> Path:
    sizes = lines.offsets[chosen + 1] - lines.offsets[chosen]
    firsts = np.cumsum(sizes) - sizes
    points = np.repeat(lines.offsets[chosen] - firsts, sizes) + np.arange(sizes.sum())
    codes = np.full(len(points), Path.LINETO)
    codes[firsts] = Path.MOVETO
    return Path(lines.xy[points], codes)


def _name_streets(axes: Axes, scene: Scene, look: Look, point: float, unit: float) -> None:
    """Each name once, beside a straight run that it fits along. `point` is a printer's point in metres."""
    runs, names, height = scene.runs(look), scene.streets.names, _NAME_POINTS * point
    # Characters from U+2E80 on are as wide as they are high.
    ems = np.array([sum(0.58 if letter < "\u2e80" else 1 for letter in name) for name in names])
    widths, lengths = ems[runs.street] * height, runs.lengths
    clearance = height * np.clip(_scale(point) / NAME_CLEARANCE_SCALE, *NAME_CLEARANCE)
    taken: dict[str, shapely.Polygon] = {}
    fitting = np.flatnonzero((widths <= 1.2 * lengths) & (runs.bend <= _BEND_HEIGHTS * height))[:_NAMES_TRIED]
    for run in compress(fitting, writable([names[street] for street in runs.street[fitting]])):
        along = (runs.ends[run, 1] - runs.ends[run, 0]) / lengths[run]
        along *= 1 if along[0] >= 0 else -1
        middle = runs.ends[run].mean(axis=0) + np.array([-along[1], along[0]]) * (1.5 * unit + 4.5) * point
        baseline = shapely.linestrings(middle + np.outer([-0.5, 0.5], along) * widths[run])
        name = names[runs.street[run]]
        if name in taken or shapely.intersects(baseline, list(taken.values())).any():
            continue
        taken[name] = baseline.buffer(clearance, 2)
        axes.text(
            middle[0],
            middle[1],
            name,
            rotation=math.degrees(math.atan2(along[1], along[0])),
            rotation_mode="anchor",
            ha="center",
            va="center",
            fontsize=_NAME_POINTS,
            color=INK,
            path_effects=[withStroke(linewidth=2, foreground="white", alpha=0.85)],
            clip_on=True,
        )


def _scale_bar(figure: Figure, axes: Axes) -> None:
    """Below the map, where it hides no street."""
    left, right = axes.get_xlim()
    metres = round_distance((right - left) / 4)
    end, below = 0.01 + metres / (right - left), offset_copy(axes.transAxes, figure, y=-0.13)
    axes.plot(
        [0.01, end], [0, 0], linewidth=2, solid_capstyle="butt", color=INK, transform=below, clip_on=False
    )
    axes.text(end + 0.015, 0, distance_label(metres), va="center", fontsize=9, color=INK, transform=below)


def _sample(pen: Pen) -> Line2D:
    casing = [withStroke(linewidth=1.5 * pen.casing_width, foreground=pen.casing)] if pen.casing else []
    return Line2D(
        [], [], color=pen.colour, linewidth=1.5 * pen.width, solid_capstyle="round", path_effects=casing
    )
