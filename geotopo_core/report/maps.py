"""Maps of street types as figures. `pictures.save_png` writes them."""

import math
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path

from ..defaults.maps import MIXED_BELOW
from ..layer import Layer
from ..progress import QUIET, Progress
from ..style.legend import MIXED_LABEL, UNTYPED_LABEL, distance_label, type_labels
from ..style.palette import UNTYPED, paler, type_colours
from .pictures import FAINT_INK, INK
from .sheet import Sheet, lay_out

_MAP_INCHES = 9.0
_PANEL_INCHES = 4.6
_LEGEND_ROWS = 36
# Agg is fastest with many lines to a path, but overflows on very long paths.
_LINES_PER_PATH = 2000


def type_map(
    streets: Layer,
    types: np.ndarray,
    names: Sequence[str],
    *,
    share: np.ndarray | None = None,
    title: str = "",
    credit: str = "",
    progress: Progress = QUIET,
) -> Figure:
    """One map with a legend and a scale bar.

    `types` holds 1..K for each street, or 0 for none. `share` is that of each street's dominant type.
    """
    sheet = lay_out(streets)
    progress(0.5)
    mixed = np.zeros(len(types), dtype=bool) if share is None else (share < MIXED_BELOW) & (types > 0)
    figure = Figure(figsize=_inches(sheet, _MAP_INCHES))
    axes = figure.add_axes((0, 0, 1, 1))
    _draw(axes, sheet, types, mixed, _MAP_INCHES)
    _footer(axes, sheet, credit)
    axes.set_title(title, loc="left", fontsize=18, color=INK, pad=12)

    entries = list(zip(type_colours(len(names)), type_labels(names), strict=True))
    if mixed.any():
        entries.append((paler(type_colours(1)[0]), MIXED_LABEL))
    if (types == 0).any():
        entries.append((UNTYPED, UNTYPED_LABEL))
    axes.legend(
        [Line2D([], [], color=colour, linewidth=4.5, solid_capstyle="round") for colour, _ in entries],
        [
            textwrap.fill(label, 42, max_lines=2, placeholder="…", subsequent_indent="    ")
            for _, label in entries
        ],
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=math.ceil(len(entries) / _LEGEND_ROWS),
        fontsize=10.5 if len(entries) <= 22 else 8,
        labelspacing=0.9,
        labelcolor=INK,
        frameon=False,
    )
    progress(1.0)
    return figure


def side_by_side(
    streets: Layer,
    types: Mapping[str, np.ndarray],
    *,
    columns: int = 3,
    progress: Progress = QUIET,
) -> Figure:
    """One small map under each title. Equal numbers get equal colours, so match the numbers first."""
    sheet = lay_out(streets)
    columns = min(columns, len(types))
    rows = math.ceil(len(types) / columns)
    width, height = _inches(sheet, _PANEL_INCHES)
    figure = Figure(figsize=(width * columns, (height + 0.4) * rows))
    grid = figure.add_gridspec(
        rows, columns, left=0, right=1, bottom=0, top=1, wspace=0.03, hspace=0.4 / height
    )
    for index, (title, numbers) in enumerate(progress.each(types.items())):
        axes = figure.add_subplot(grid[divmod(index, columns)])
        _draw(axes, sheet, numbers, np.zeros(len(numbers), dtype=bool), _PANEL_INCHES)
        axes.set_title(title, loc="left", fontsize=12, color=INK)
    _footer(figure.axes[(rows - 1) * columns], sheet, "")
    return figure


def _inches(sheet: Sheet, longest: float) -> tuple[float, float]:
    width, height = np.maximum(longest * sheet.size / sheet.size.max(), longest / 4)
    return width, height


def _draw(axes: Axes, sheet: Sheet, types: np.ndarray, mixed: np.ndarray, inches: float) -> None:
    colours = [UNTYPED, *type_colours(int(types.max()))]
    width = float(np.clip(0.24 * sheet.typical_length * 72 * inches / sheet.size.max(), 0.25, inches / 3))
    kind = (2 * types + mixed)[sheet.street]
    by_kind = np.argsort(kind, kind="stable")
    kinds, starts = np.unique(kind[by_kind], return_index=True)
    for code, lines in zip(kinds, np.split(by_kind, starts[1:]), strict=True):
        number, pale = divmod(code, 2)
        collection = PathCollection(
            [_path(sheet, lines[at : at + _LINES_PER_PATH]) for at in range(0, len(lines), _LINES_PER_PATH)],
            facecolors="none",
            edgecolors=paler(colours[number]) if pale else colours[number],
            linewidths=width if number else width / 2,
            capstyle="round",
            joinstyle="round",
            # Untyped streets lie lowest, then mixed ones, and rare types above common ones.
            zorder=(2 - pale - len(lines) / len(kind)) if number else -1,
            snap=False,
        )
        axes.add_collection(collection, autolim=False)
    middle = sheet.size / 2
    reach = 0.51 * np.array(_inches(sheet, 1.0)) * sheet.size.max()
    axes.set(
        xlim=(middle[0] - reach[0], middle[0] + reach[0]), ylim=(middle[1] - reach[1], middle[1] + reach[1])
    )
    axes.set_aspect("equal")
    axes.set_axis_off()


def _path(sheet: Sheet, lines: np.ndarray) -> Path:
    sizes = sheet.offsets[lines + 1] - sheet.offsets[lines]
    firsts = np.cumsum(sizes) - sizes
    points = np.repeat(sheet.offsets[lines] - firsts, sizes) + np.arange(sizes.sum())
    codes = np.full(len(points), Path.LINETO)
    codes[firsts] = Path.MOVETO
    return Path(sheet.xy[points], codes)


def _footer(axes: Axes, sheet: Sheet, credit: str) -> None:
    """A scale bar of a round length, and the credit, below the map."""
    left, right = axes.get_xlim()
    power = 10 ** math.floor(math.log10((right - left) / 4))
    metres = max(step * power for step in (1, 2, 5) if step * power <= (right - left) / 4)
    end = 0.01 + metres / (right - left)
    axes.plot(
        [0.01, end],
        [-0.02, -0.02],
        color=INK,
        linewidth=2,
        solid_capstyle="butt",
        clip_on=False,
        transform=axes.transAxes,
    )
    label = distance_label(metres)
    axes.text(end + 0.015, -0.02, label, va="center", fontsize=9, color=INK, transform=axes.transAxes)
    axes.annotate(
        f"{sheet.note} {credit}".strip(),
        (0.01, -0.02),
        (0, -12),
        xycoords="axes fraction",
        textcoords="offset points",
        va="top",
        fontsize=8,
        color=FAINT_INK,
    )
