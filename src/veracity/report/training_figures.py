"""Figures of training and pruning, each drawn from its wide table, whose columns start `<protocol>_<model>`."""

from itertools import product

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from veracity.evaluation.training import ERROR_EDGES
from veracity.params import PROTOCOLS
from veracity.report.results import METHOD_TITLES, Results
from veracity.report.style import BLUE, COLOURS, GREEN, GREY, LINES, ORANGE, Plot, as_percent, legend_below, panels

_LOOKS = {
    method: {"color": colour, "linestyle": line}
    for method, colour, line in zip(METHOD_TITLES, COLOURS, LINES, strict=False)
}
_MOMENTS = {"first": {"fill": True, "alpha": 0.6, "color": BLUE}, "last": {"color": ORANGE, "linewidth": 2}}


def learning_curves(results: Results) -> Plot:
    columns = {}
    for protocol, networks in results.trainings.items():
        for name, training in networks.items():
            for suffix, curve in {"": "test_accuracy", "_training": "train_accuracy", "_removed": "removed"}.items():
                if any(values := training.curves[curve]) or curve != "removed":
                    columns[f"{protocol}_{name}{suffix}"] = pd.Series(values, range(1, len(values) + 1))
    table = _with_baseline(_wide(columns, "epoch", "lstm", "lstm_bdr", "fcnn", "lstm_bdr_removed"), results)
    if not columns:
        return Plot(table.reset_index())
    shape = len(results.trainings), len(networks)
    figure, grid = panels("Learning curves, averaged over the fits", *shape, 2.3, sharey=True, sharex="col")
    for axes, (protocol, name) in zip(grid.flat, product(results.trainings, networks), strict=True):
        axes.plot(table[f"{protocol}_{name}_training"], color=ORANGE, label="Training trials")
        axes.plot(table[f"{protocol}_{name}"], color=BLUE, label="Held-out trials")
        if (key := f"{protocol}_{name}_removed") in columns:
            # Along the foot of the panel, as tall as the number of trials removed at that epoch.
            removed, foot = table[key][table[key] > 0], axes.get_xaxis_transform()
            heights = 0.2 * removed / removed.max()
            axes.vlines(removed.index, 0, heights, GREEN, transform=foot, label="Trials removed (relative)")
        _finish(axes, results, protocol, name)
    grid[0, 0].set_ylim(bottom=max(grid[0, 0].get_ylim()[0] - 0.12, 0))
    for axes in grid[:, 0]:
        axes.set_ylabel("Accuracy")
    for axes in grid[-1]:
        axes.set_xlabel("Epoch")
    legend_below(figure)
    return Plot(table.reset_index(), figure)


def errors(results: Results) -> Plot:
    columns = {
        f"{protocol}_{name}_{moment}": pd.Series(counts, ERROR_EDGES[:-1])
        for protocol, networks in results.trainings.items()
        for name, training in networks.items()
        for moment, counts in training.errors.items()
    }
    table = _wide(columns, "error", "lstm_bdr_first").reset_index()
    if not (histograms := results.bdr_errors):
        return Plot(table)
    figure, (row,) = panels("The training errors that BDR judges, over all fits", 1, len(histograms), 3, 1, sharey=True)
    for axes, (protocol, moments) in zip(row, histograms.items(), strict=True):
        for moment, counts in moments.items():
            axes.stairs(counts, ERROR_EDGES, label=f"At a fit's {moment} removal", **_MOMENTS[moment])
        axes.set(title=protocol, xlabel=f"Cross-entropy (the last bin holds all above {ERROR_EDGES[-2]:g})")
    row[0].set(ylabel="Trials", yscale="log", ylim=(0.8, None))
    row[0].yaxis.set_major_formatter("{x:,.0f}")
    row[0].minorticks_off()
    legend_below(figure)
    return Plot(table, figure)


def pruning(results: Results) -> Plot:
    sweeps, columns = results.swept(at_chance=False), {}
    for protocol, name, methods in sweeps:
        for method, sweep in methods.items():
            columns[f"{protocol}_{name}_{method}"] = pd.Series(sweep.curve.accuracy, sweep.curve.units)
            columns[f"{protocol}_{name}_{method}_angle"] = pd.Series(sweep.curve.angle, sweep.curve.units, float)
    named = [f"{sweep}{measure}" for sweep in ("fcnn_retrain", "lstm_least_squares") for measure in ("", "_angle")]
    table = _with_baseline(_wide(columns, "units", *named), results)
    if not sweeps:
        return Plot(table.reset_index())
    figure, grid = panels("Pruning; a dot marks the width chosen", 2, len(sweeps), 2.3, sharex="col", sharey="row")
    for (above, below), (protocol, name, methods) in zip(grid.T, sweeps, strict=True):
        for method, sweep in methods.items():
            scores, angles = (table[f"{protocol}_{name}_{method}{measure}"].dropna() for measure in ("", "_angle"))
            chosen = [scores.index.get_loc(sweep.units)]
            above.plot(scores, marker="o", markevery=chosen, label=METHOD_TITLES[method], **_LOOKS[method])
            below.plot(angles, **_LOOKS[method])
        _finish(above, results, protocol, name)
        below.set(xlabel="Hidden units", xlim=below.get_xlim()[::-1])
        below.locator_params("y", nbins=5)
    grid[0, 0].set_ylabel("Held-out accuracy")
    grid[1, 0].set_ylabel("Five smallest angles (°)")
    legend_below(figure)
    return Plot(table.reset_index(), figure)


def _wide(columns: dict[str, pd.Series], axis: str, *named: str) -> pd.DataFrame:
    """dvc.yaml plots the `named` columns of both protocols, so they are there, empty if need be, whatever was run."""
    table = pd.DataFrame(columns) if columns else pd.DataFrame(index=[0])
    always = [f"{protocol}_{name}" for protocol, name in product(PROTOCOLS, named)]
    return table.reindex(columns=list(dict.fromkeys([*always, *columns]))).sort_index().rename_axis(axis).round(4)


def _with_baseline(table: pd.DataFrame, results: Results) -> pd.DataFrame:
    accuracy = results.length_only.accuracy if results.length_only else float("nan")
    return table.assign(paper_length_only=accuracy).round(4)


def _finish(axes: Axes, results: Results, protocol: str, name: str) -> None:
    if protocol == "paper" and results.length_only:
        axes.axhline(results.length_only.accuracy, color=GREY, linestyle=":", label="Length alone")
    axes.set_title(f"{results.title(name)}, {protocol}")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    as_percent(axes.yaxis)
