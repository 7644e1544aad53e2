"""A term's figure: the conditions' traces, and under them the contrast with its windows."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from veracity.report.style import (
    GREY,
    LETTER,
    ORANGE,
    fit_titles,
    legend_below,
    legend_text,
    looks,
    panels,
    plain_numbers,
    styled,
)
from veracity.stats.result import Curves, Term
from veracity.text import one_line

_LONG_MS = 5000  # longer trials are drawn in seconds
_MOST_BANDS = 4  # more would hide each other's lines
_LABEL_HEIGHT = 0.06  # of the panel's


def draw(term: Term) -> Figure:
    """Draw one term of a formula.

    Parameters
    ----------
    term : Term
        Or an `Effect`, which stands for its first term.

    Returns
    -------
    matplotlib.figure.Figure
    """
    with styled():
        figure, grid = panels(_title(term), rows=2, height=2.7, left=1.2, sharex=True)
        above, below = grid[:, 0]
        if term.curves is None:
            for axes in (above, below):
                axes.set_axis_off()
            above.text(0.5, 0, "There are no traces to compare.", ha="center")
            return figure
        _draw_cells(above, term, term.curves)
        _draw_contrast(below, term, term.curves)
        for axes in (above, below):
            axes.axvline(0, color="black", linewidth=0.8)
            plain_numbers(axes)
            axes.set_xlim(min(term.curves.time_ms[0], 0), max(term.curves.time_ms[-1], term.analysed_ms[1]))
        in_seconds = np.ptp(term.curves.time_ms) > _LONG_MS
        if in_seconds:
            below.xaxis.set_major_formatter(lambda ms, _: f"{ms / 1000:g}")
        below.set_xlabel(f"Time from {one_line(term.zero)} ({'s' if in_seconds else 'ms'})")
        legend_below(figure)
        fit_titles(figure)
    return figure


def _title(term: Term) -> str:
    test = "no test is possible" if term.p_value is None else f"p = {term.p_value:.2g}"
    causes = f" with{','.join(map(legend_text, term.causes))}" if term.causes else ""
    subject = "" if term.name == "label" else f"{legend_text(term.name).strip()}. "
    return f"{subject}{term.verdict.capitalize()}{causes}: {test}"


def _draw_cells(axes: Axes, term: Term, curves: Curves) -> None:
    cells = [cell for cell in term.cells if cell.name in curves.means]
    with_bands = len(cells) <= _MOST_BANDS
    for cell, (colour, line) in zip(cells, looks([list(cell.levels.values()) for cell in cells]), strict=False):
        axes.plot(curves.time_ms, curves.means[cell.name], color=colour, linestyle=line, label=legend_text(cell.name))
        if with_bands:
            _draw_band(axes, curves.time_ms, curves.means[cell.name], curves.bands[cell.name], colour)
    if not with_bands:
        _label_ends(axes)
    if term.baseline_ms:
        axes.axhline(0, color=GREY, linewidth=0.8)
    title = term.measured[:1].upper() + term.measured[1:]
    axes.set(title=f"{title}, with 95% intervals" if with_bands else title, ylabel=f"Pupil ({term.unit})")


def _label_ends(axes: Axes) -> None:
    """Name each curve where it ends, since a legend of many colours is hard to match."""
    lines = sorted(axes.lines, key=_end_of)
    figure = cast(Figure, axes.figure)
    room = 0.25 + 0.9 * LETTER * max(len(str(line.get_label())) for line in lines)  # inches
    figure.subplots_adjust(right=1 - room / figure.get_figwidth())
    low, high = axes.get_ylim()
    heights = (np.array([_end_of(line) for line in lines]) - low) / (high - low)
    # Each label is pushed up until it clears the one below, unless that leaves no room for those above.
    steps = np.arange(len(lines)) * min(_LABEL_HEIGHT, 1 / len(lines))
    heights = np.minimum(np.maximum.accumulate(heights - steps), 1 - steps[-1]) + steps
    for line, height in zip(lines, heights, strict=True):
        axes.annotate(
            str(line.get_label()),
            xy=(1, _end_of(line)),
            xycoords=axes.get_yaxis_transform(),
            xytext=(1.03, height),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": line.get_color(), "shrinkA": 0, "relpos": (0, 0.5)},
            va="center",
            size=8,
        )


def _end_of(line: Line2D) -> float:
    return float(np.asarray(line.get_ydata())[-1])


def _draw_contrast(axes: Axes, term: Term, curves: Curves) -> None:
    axes.plot(curves.time_ms, curves.difference, color="black")
    _draw_band(axes, curves.time_ms, curves.difference, curves.difference_band, GREY)
    axes.axhline(0, color=GREY, linewidth=0.8)
    if term.baseline_ms and term.zero == "the onset":
        axes.axvspan(*term.baseline_ms, color=GREY, alpha=0.12, linewidth=0, label="Baseline")
    foot = axes.get_xaxis_transform()
    axes.hlines(0.02, *term.analysed_ms, transform=foot, color=GREY, linewidth=3, label="Tested")
    for window in term.windows:
        if window.contrast == term.contrast:
            span = window.start_ms, window.end_ms
            axes.axvspan(*span, color=ORANGE, alpha=0.25, linewidth=0, zorder=0.8, label="Significant")
    over = " and ".join(test.over for test in term.tests)
    interval = f"with its 95% interval over {over}" if over else "with its 95% interval"
    axes.set(title=one_line(f"{term.contrast}, {interval}"), ylabel=f"Contrast ({term.unit})")


def _draw_band(axes: Axes, times: list[float], middle: list[float], half_width: list[float], colour: str) -> None:
    low = np.subtract(middle, half_width)
    high = np.add(middle, half_width)
    axes.fill_between(times, low, high, color=colour, alpha=0.22, linewidth=0)
