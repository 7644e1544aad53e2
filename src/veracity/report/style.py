"""The one look of every figure."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

# Okabe and Ito's palette, which stays distinct with the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
GREY = "#666666"
PROTOCOL_COLOURS = {"strict": BLUE, "paper": VERMILION}

_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.3}  # keeps a value legible over a line
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "figure.titleweight": "bold",
    "font.size": 9.5,
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    "text.parse_math": False,  # a class's name may hold dollar signs
}


@contextmanager
def styled() -> Iterator[None]:
    """Ignoring the user's own matplotlibrc, so that the same results give the same bytes."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def panels(
    title: str, rows: int = 1, columns: int = 1, height: float = 2.8, **shared: Any
) -> tuple[Figure, np.ndarray]:
    """A figure and its (rows, columns) axes. `height` is one row's, in inches."""
    figure = Figure(figsize=(max(8, 2.6 * columns), rows * height + 0.7), dpi=110, layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def legend_below(figure: Figure) -> None:
    """One legend for all the panels, each label once."""
    entries = {str(line.get_label()): line for axes in figure.axes for line in axes.get_legend_handles_labels()[0]}
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 5))


def as_percent(axis: Any) -> None:
    axis.set_major_formatter(PercentFormatter(1, 0))


def draw_intervals(axes: Axes, rows: list[tuple[str, dict[str, Any], str]]) -> None:
    """From the top down, a dot, its 95% interval and its value for each (label, scores, colour)."""
    for place, (_, scores, colour) in enumerate(rows):
        axes.plot(scores["interval"], [place, place], color=colour, linewidth=2)
        axes.plot(scores["accuracy"], place, "o", color=colour, markersize=7)
        axes.annotate(
            f"{scores['accuracy']:.1%}",
            (scores["accuracy"], place),
            (0, 6),
            bbox=_BACKING,
            textcoords="offset points",
            ha="center",
        )
    axes.axvline(rows[0][1]["chance"], color=GREY, linestyle=":", label="Chance")
    axes.set_yticks(range(len(rows)), [label for label, _, _ in rows])
    axes.set(ylim=(len(rows) - 0.5, -0.8), xlim=(min(0.3, *(row[1]["interval"][0] - 0.03 for row in rows)), 1.05))
    as_percent(axes.xaxis)


def save(figure: Figure, path: Path, simulated: bool) -> None:
    if simulated:
        figure.suptitle(f"{figure.get_suptitle()} (simulated data)")
    figure.savefig(path, metadata={"Software": None})
