"""Figures of training and pruning."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from veracity.evaluation.training import ERROR_EDGES
from veracity.report.results import Results
from veracity.report.style import BLUE, COLOURS, GREEN, GREY, ORANGE, as_percent, legend_below, panels

METHOD_TITLES = {"retrain": "Retrain", "angle": "Angle", "magnitude": "Magnitude", "least_squares": "Least squares"}
_METHOD_LINES = dict(zip(METHOD_TITLES, zip(COLOURS, ("-", "--", "-.", "-"), strict=False), strict=True))


def learning_curves(results: Results) -> Figure | None:
    networks = [name for name, result in results.models.items() if result[results.protocols[0]]["curves"]]
    if not networks:
        return None
    shape = len(results.protocols), len(networks)
    figure, grid = panels("Learning curves, averaged over the fits", *shape, height=2.4, sharey=True, sharex="col")
    for row, protocol in zip(grid, results.protocols, strict=True):
        for axes, name in zip(row, networks, strict=True):
            curves = {key: np.array(values) for key, values in results.models[name][protocol]["curves"].items()}
            epochs, removed = np.arange(len(curves["removed"])) + 1, curves["removed"]
            axes.plot(epochs, curves["train_accuracy"], color=ORANGE, label="Training trials")
            axes.plot(epochs, curves["test_accuracy"], color=BLUE, label="Held-out trials")
            if removed.any():
                # Along the foot of the panel, as tall as the number of trials removed at that epoch.
                heights, foot = 0.2 * removed[removed > 0] / removed.max(), axes.get_xaxis_transform()
                axes.vlines(epochs[removed > 0], 0, heights, GREEN, transform=foot, label="Trials removed (relative)")
            _mark_baseline(axes, results, protocol)
            axes.set_title(f"{results.title(name)}, {protocol}")
        row[0].set_ylabel("Accuracy")
    grid[0, 0].set_ylim(bottom=max(grid[0, 0].get_ylim()[0] - 0.12, 0))
    for axes in grid[-1]:
        axes.set_xlabel("Epoch")
    legend_below(figure)
    return figure


def errors(results: Results) -> Figure | None:
    histograms = {protocol: result["errors"] for protocol, result in results.models.get("lstm_bdr", {}).items()}
    histograms = {protocol: moments for protocol, moments in histograms.items() if moments}
    if not histograms:
        return None
    figure, (row,) = panels("The training errors that BDR judges, over all fits", 1, len(histograms), sharey=True)
    for axes, (protocol, moments) in zip(row, histograms.items(), strict=True):
        for moment, counts in moments.items():
            look = {"first": {"fill": True, "alpha": 0.6, "color": BLUE}, "last": {"color": ORANGE, "linewidth": 2}}
            axes.stairs(counts, ERROR_EDGES, label=f"At a fit's {moment} removal", **look[moment])
        axes.set(
            title=protocol, xlabel=f"Cross-entropy (the last bin holds all above {ERROR_EDGES[-2]:g})", yscale="log"
        )
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_minor_formatter("")
    row[0].set(ylabel="Trials", ylim=(0.8, None))
    legend_below(figure)
    return figure


def pruning(results: Results) -> Figure | None:
    sweeps = [(protocol, name, each) for protocol, models in results.pruning.items() for name, each in models.items()]
    if not sweeps:
        return None
    figure, grid = panels(
        "Pruning; a dot marks the width chosen", 2, len(sweeps), height=2.4, sharex="col", sharey="row"
    )
    for (above, below), (protocol, name, methods) in zip(grid.T, sweeps, strict=True):
        for method, sweep in methods.items():
            draw_sweep(above, below, method, sweep)
        _mark_baseline(above, results, protocol)
        above.set_title(f"{results.title(name)}, {protocol}")
        below.set(xlabel="Hidden units", xlim=below.get_xlim()[::-1])
        below.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    grid[0, 0].set_ylabel("Held-out accuracy")
    grid[1, 0].set_ylabel("Five smallest angles, mean (°)")
    legend_below(figure)
    return figure


def draw_sweep(accuracy: Axes, angle: Axes, method: str, sweep: dict[str, Any]) -> None:
    curve, (colour, line) = sweep["curve"], _METHOD_LINES[method]
    accuracy.plot(curve["units"], curve["accuracy"], line, color=colour, label=METHOD_TITLES[method])
    accuracy.plot(sweep["units"], curve["accuracy"][curve["units"].index(sweep["units"])], "o", color=colour)
    angle.plot(curve["units"], np.array(curve["angle"], float), line, color=colour)


def _mark_baseline(axes: Axes, results: Results, protocol: str) -> None:
    if protocol == "paper":
        axes.axhline(results.length_only["accuracy"], color=GREY, linestyle=":", label="Length alone")
    as_percent(axes.yaxis)
