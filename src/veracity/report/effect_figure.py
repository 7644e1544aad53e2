"""The verdict's figure: the classes' traces, and under them their difference with the windows."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veracity.evaluation.effect.result import Curves, Effect
from veracity.report.style import COLOURS, GREY, LINES, ORANGE, legend_below, legend_text, panels, styled

_LONG_MS = 5000  # longer trials are drawn in seconds


def draw(effect: Effect) -> Figure:
    test = "no test is possible" if effect.p_value is None else f"p = {effect.p_value:.2g}"
    causes = f" with{','.join(map(legend_text, effect.causes))}" if effect.causes else ""
    with styled():
        figure, grid = panels(
            f"{effect.verdict.capitalize()}{causes}: {test}", rows=2, height=2.7, left=0.9, sharex=True
        )
        above, below = grid[:, 0]
        if effect.curves is None:
            for axes in (above, below):
                axes.set_axis_off()
            above.text(0.5, 0, "There are no traces to compare.", ha="center")
            return figure
        per_unit, unit = (1000, "s") if effect.curves.time_ms[-1] > _LONG_MS else (1, "ms")
        times = np.array(effect.curves.time_ms) / per_unit
        _classes(above, effect, effect.curves, times)
        _difference(below, effect, effect.curves, times, per_unit)
        for axes in (above, below):
            axes.axhline(0, color=GREY, linewidth=0.8)
            axes.axvline(0, color="black", linewidth=0.8)
            axes.margins(x=0.01)
        below.set_xlabel(f"Time from the onset ({unit})")
        legend_below(figure)
    return figure


def _classes(axes: Axes, effect: Effect, curves: Curves, times: np.ndarray) -> None:
    for (name, means), colour, dashes in zip(curves.means.items(), cycle(COLOURS), cycle(LINES), strict=False):
        axes.plot(times, means, color=colour, linestyle=dashes, label=legend_text(name))
        _band(axes, times, means, curves.bands[name], colour)
    among = (
        "over trials" if effect.observers == 1 else "within observers" if effect.observers_showing else "over observers"
    )
    axes.set(title=f"Each class, with its 95% interval {among}", ylabel=f"From baseline ({effect.unit})")


def _difference(axes: Axes, effect: Effect, curves: Curves, times: np.ndarray, per_unit: int) -> None:
    classes = effect.classes or ()
    axes.plot(times, curves.difference, color="black")
    _band(axes, times, curves.difference, curves.difference_band, GREY)
    axes.axvspan(*np.divide(effect.baseline_ms, per_unit), color=GREY, alpha=0.12, linewidth=0, label="Baseline")
    for window in effect.windows:
        if set(window.classes) == set(classes):
            span = window.start_ms / per_unit, window.end_ms / per_unit
            axes.axvspan(*span, color=ORANGE, alpha=0.25, linewidth=0, zorder=0.8, label="Significant")
    over = " and ".join(test.over for test in effect.tests)
    axes.set(
        title=f"{' minus'.join(map(legend_text, classes))}, with its 95% interval over {over}",
        ylabel=f"Difference ({effect.unit})",
    )


def _band(axes: Axes, times: np.ndarray, middle: list[float], reach: list[float], colour: str) -> None:
    axes.fill_between(times, np.subtract(middle, reach), np.add(middle, reach), color=colour, alpha=0.22, linewidth=0)
