"""Figures of training and pruning, each drawn from its wide table, whose columns start `<protocol>_<model>`."""

from itertools import product

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from veracity.evaluation.training import ERROR_EDGES
from veracity.report.classifiers import METHOD_TITLES, Classifiers
from veracity.report.style import BLUE, COLOURS, GREEN, GREY, LINES, ORANGE, Plot, as_percent, legend_below, panels

_LOOKS = {
    method: {"color": colour, "linestyle": line}
    for method, colour, line in zip(METHOD_TITLES, COLOURS, LINES, strict=False)
}
_MOMENTS = {"first": {"fill": True, "alpha": 0.6, "color": BLUE}, "last": {"color": ORANGE, "linewidth": 2}}
_SUFFIXES = {"test_accuracy": "", "train_accuracy": "_training", "removed": "_removed"}


def learning_curves(classifiers: Classifiers) -> Plot | None:
    columns = {}
    for protocol, networks in classifiers.trainings.items():
        for name, training in networks.items():
            for curve, suffix in _SUFFIXES.items():
                values = training.curves[curve]
                if curve != "removed" or any(values):
                    columns[f"{protocol}_{name}{suffix}"] = pd.Series(values, range(1, len(values) + 1))
    if not columns:
        return None
    table = _with_baseline(_wide(columns, "epoch"), classifiers)
    title = "Learning curves, averaged over the fits"
    figure, grid = panels(title, len(classifiers.trainings), len(networks), height=2.3, sharey=True, sharex="col")
    for axes, (protocol, name) in zip(grid.flat, product(classifiers.trainings, networks), strict=True):
        axes.plot(table[f"{protocol}_{name}_training"], color=ORANGE, label="Training trials")
        axes.plot(table[f"{protocol}_{name}"], color=BLUE, label="Held-out trials")
        if f"{protocol}_{name}_removed" in table:
            _draw_removals(axes, table[f"{protocol}_{name}_removed"])
        _finish(axes, classifiers, protocol, name)
    grid[0, 0].set_ylim(bottom=max(grid[0, 0].get_ylim()[0] - 0.12, 0))
    for axes in grid[:, 0]:
        axes.set_ylabel("Accuracy")
    for axes in grid[-1]:
        axes.set_xlabel("Epoch")
    legend_below(figure)
    return Plot(table.reset_index(), figure)


def errors(classifiers: Classifiers) -> Plot | None:
    histograms = classifiers.bdr_errors
    if not histograms:
        return None
    columns = {
        f"{protocol}_{name}_{moment}": pd.Series(counts, ERROR_EDGES[:-1])
        for protocol, networks in classifiers.trainings.items()
        for name, training in networks.items()
        for moment, counts in training.errors.items()
    }
    title = "The training errors that BDR judges, over all fits"
    figure, (row,) = panels(title, columns=len(histograms), height=3, left=1, sharey=True)
    for axes, (protocol, moments) in zip(row, histograms.items(), strict=True):
        for moment, counts in moments.items():
            axes.stairs(counts, ERROR_EDGES, label=f"At a fit's {moment} removal", **_MOMENTS[moment])
        axes.set(title=protocol, xlabel=f"Cross-entropy (the last bin holds all above {ERROR_EDGES[-2]:g})")
    row[0].set(ylabel="Trials", yscale="log", ylim=(0.8, None))
    row[0].yaxis.set_major_formatter("{x:,.0f}")
    row[0].minorticks_off()
    legend_below(figure)
    return Plot(_wide(columns, "error").reset_index(), figure)


def pruning(classifiers: Classifiers) -> Plot | None:
    sweeps = classifiers.swept(at_chance=False)
    if not sweeps:
        return None
    columns = {}
    for protocol, name, methods in sweeps:
        for method, sweep in methods.items():
            columns[f"{protocol}_{name}_{method}"] = pd.Series(sweep.curve.accuracy, sweep.curve.units)
            columns[f"{protocol}_{name}_{method}_angle"] = pd.Series(sweep.curve.angle, sweep.curve.units, float)
    table = _with_baseline(_wide(columns, "units"), classifiers)
    title = "Pruning; a dot marks the width chosen"
    figure, grid = panels(title, 2, len(sweeps), height=2.3, sharex="col", sharey="row")
    for (above, below), (protocol, name, methods) in zip(grid.T, sweeps, strict=True):
        for method, sweep in methods.items():
            scores = table[f"{protocol}_{name}_{method}"].dropna()
            angles = table[f"{protocol}_{name}_{method}_angle"].dropna()
            chosen = [scores.index.get_loc(sweep.units)]
            above.plot(scores, marker="o", markevery=chosen, label=METHOD_TITLES[method], **_LOOKS[method])
            below.plot(angles, **_LOOKS[method])
        _finish(above, classifiers, protocol, name)
        below.set(xlabel="Hidden units", xlim=below.get_xlim()[::-1])
        below.locator_params("y", nbins=5)
    grid[0, 0].set_ylabel("Held-out accuracy")
    grid[1, 0].set_ylabel("Five smallest angles (°)")
    legend_below(figure)
    return Plot(table.reset_index(), figure)


def _wide(columns: dict[str, pd.Series], axis: str) -> pd.DataFrame:
    return pd.DataFrame(columns).sort_index().rename_axis(axis).round(4)


def _with_baseline(table: pd.DataFrame, classifiers: Classifiers) -> pd.DataFrame:
    if not classifiers.length_only:
        return table
    return table.assign(paper_length_only=classifiers.length_only.accuracy).round(4)


def _draw_removals(axes: Axes, removed: pd.Series) -> None:
    """Along the foot of the panel, as tall as the number of trials removed at that epoch."""
    removed = removed[removed > 0]
    heights = 0.2 * removed / removed.max()
    foot = axes.get_xaxis_transform()
    axes.vlines(removed.index, 0, heights, GREEN, transform=foot, label="Trials removed (relative)")


def _finish(axes: Axes, classifiers: Classifiers, protocol: str, name: str) -> None:
    if protocol == "paper" and classifiers.length_only:
        axes.axhline(classifiers.length_only.accuracy, color=GREY, linestyle=":", label="Length alone")
    axes.set_title(f"{classifiers.title(name)}, {protocol}")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    as_percent(axes.yaxis)
