"""Draw line charts as matplotlib figures."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from ..style.palette import FAINT_INK, INK, type_colours

_MARKERS = "osD^vP*X"
# Up to this many points, each gets a marker and a tick.
_FEW_POINTS = 12


@dataclass(frozen=True)
class Chart:
    """`series` maps each line's name to its x and y, and optionally the half-width of a band around y."""

    title: str
    series: Mapping[str, Sequence[ArrayLike]]
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False
    mark: float | None = None  # an x value to point out
    x_names: Sequence[str] = ()  # the labels of the x values 0, 1, 2 and so on
    y_max: float = np.inf  # the most that y can be, such as 1 for a share

    @property
    def alt_text(self) -> str:
        sentences = [f"Line chart: {self.title}. {self.y_label or 'Value'} by {self.x_label.lower() or 'x'}."]
        for name, values in self.series.items():
            x, y, *_ = np.array(values, float)
            if len(known := np.flatnonzero(np.isfinite(y))):
                first, last, top = (
                    f"{_format(y[at], 3)} at {self.x_names[int(x[at])] if self.x_names else _format(x[at])}"
                    for at in (known[0], known[-1], np.nanargmax(y))
                )
                peak = "" if top in (first, last) else f", and peaks with {top}"
                sentences.append(f"{name or 'It'} goes from {first} to {last}{peak}.")
        return " ".join(sentences)


def small_chart(chart: Chart, group: Sequence[Chart]) -> Figure:
    """Draw one chart, narrow enough for a phone. A series has one colour in all charts of its `group`."""
    names = list(dict.fromkeys(name for other in group for name in other.series))
    figure = Figure(figsize=(3.3, 2.4))
    axes = figure.add_axes((0.12, 0.15, 0.88, 0.8))
    _draw(axes, chart, names)
    if len(names) > 1:
        labels = list(chart.series)
        options = {"fontsize": 9, "labelcolor": INK, "frameon": False, "columnspacing": 1, "borderpad": 0}
        columns = 1 + (max(map(len, labels), default=0) <= 22)
        lines = axes.lines[: len(labels)]
        axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(-0.1, -0.22), ncols=columns, **options)
    return figure


def _draw(axes: Axes, chart: Chart, names: list[str]) -> None:
    colours = type_colours(len(names)) if len(names) > 1 else [INK]
    for name, values in chart.series.items():
        index, (x, y, *band) = names.index(name), np.array(values, float)
        marker = _MARKERS[index % len(_MARKERS)] if len(x) <= _FEW_POINTS else ""
        axes.plot(x, y, color=colours[index], linewidth=1.8, marker=marker, ms=4.5, clip_on=False)
        for spread in band:
            axes.fill_between(x, y - spread, y + spread, color=colours[index], alpha=0.15, linewidth=0)
    if chart.mark is not None:
        axes.axvline(chart.mark, color=INK, linewidth=1, linestyle=":")
    axes.set_ylim(top=min(axes.get_ylim()[1], chart.y_max))

    ticks = np.unique([x for line in axes.lines for x in np.asarray(line.get_xdata())])
    if chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    elif (ticks == ticks.round()).all():
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if len(ticks) <= _FEW_POINTS:
        axes.set_xticks(ticks)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: _format(value)))
    if chart.x_names:
        axes.set_xticks(ticks, [chart.x_names[int(at)] for at in ticks])
    axes.set_title(textwrap.fill(chart.title, 40), loc="left", fontsize=11, color=INK)
    axes.set_xlabel(chart.x_label, color=FAINT_INK)
    axes.set_ylabel(chart.y_label, color=FAINT_INK)
    axes.tick_params(colors=FAINT_INK, labelsize=9, length=0)
    axes.grid(color="#e4e7eb", linewidth=0.8)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)


def _format(value: float, digits: int = 10) -> str:
    """Round to so many significant digits, and write without an exponent or a negative zero."""
    return f"{float(f'{round(value, 10):.{digits}g}') + 0:,.10g}"
