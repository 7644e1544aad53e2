"""The papers' result figures, drawn from our runs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from replication.balance import WidthCurve
from replication.published import DEEP_BALANCE
from veracity.evaluation.results import CURVES
from veracity.evaluation.scores import Scores
from veracity.evaluation.training import ERROR_EDGES
from veracity.report.data_figures import lengths_by_class
from veracity.report.score_figures import walk
from veracity.report.style import BLUE, GREY, ORANGE, VERMILION, as_percent, legend_below, panels
from veracity.study.study import Study


def figures(results: dict[str, Any], study: Study, widths: WidthCurve) -> dict[str, Figure]:
    baseline = results["controls"]["length_only"]["accuracy"]
    lengths = lengths_by_class(study)
    lengths.suptitle("After Jiang's Figure 1: trial lengths by class")
    legend_below(lengths)
    headline = walk({name: Scores(**scores) for name, scores in results["controls"].items()})
    headline.suptitle("The anger study: what the LSTM's score is made of")
    return {
        "headline": headline,
        "rong_2": _histograms(results["rong"]["histograms"]),
        "rong_3": _effects(results["rong"]["effects"]["paper"], baseline),
        "jiang_1": lengths,
        "jiang_5": _training("After Jiang's Figure 5: the FCNN", results["fcnn"], baseline),
        "jiang_6": _training("After Jiang's Figure 6: the deep LSTM", results["deep_paper"], baseline),
        "jiang_7": _fcnn_widths(results["fcnn"]["sweep"]["paper"]["curve"], baseline),
        "jiang_8": _deep_widths(widths, baseline),
    }


def observers_traces(study: Study) -> Figure:
    """Jiang's Figure 2. It shows single observers, so it is never committed."""
    figure, grid = panels("After Jiang's Figure 2: four observers' left pupils", 2, 2, 2.3)
    observers = study.trials.assign(left=study.traces("left")).groupby("observer", sort=False)
    for axes, (observer, trials) in zip(grid.flat, observers, strict=False):
        for (label, of_class), colour in zip(trials.groupby("label"), (BLUE, VERMILION), strict=True):
            for trace in of_class.left:
                axes.plot(trace, color=colour, linewidth=0.7, label=label)
        axes.set(title=observer, xlabel="Frame")
    legend_below(figure)
    return figure


def _histograms(histograms: dict[str, list[int]]) -> Figure:
    figure, (row,) = panels("After Rong's Figure 2: training errors, over all fits", 1, len(histograms), sharey=True)
    for axes, (epoch, counts) in zip(row, histograms.items(), strict=True):
        axes.stairs(np.divide(counts, sum(counts)), ERROR_EDGES, fill=True)
        axes.set(title=f"Epoch {epoch}", xlabel="Cross-entropy (the last bin holds all above)")
    row[0].set_ylabel("Share of the training trials")
    as_percent(row[0].yaxis)
    return figure


def _effects(effects: dict[str, Any], baseline: float) -> Figure:
    figure, grid = panels("After Rong's Figure 3: the first fit of each kind", 3, 2, 1.9, sharex=True, sharey=True)
    for row, (effect, found) in zip(grid, effects.items(), strict=True):
        for axes, part in zip(row, ("train", "test"), strict=True):
            axes.set_title(f"BDR {effect} in {found['share']:.0%} of fits: {part} accuracy")
            as_percent(axes.yaxis)
            if example := found["example"]:
                plain, bdr = (
                    np.array(example[name])[:, CURVES.index(f"{part}_accuracy")] for name in ("lstm", "lstm_bdr")
                )
                removals = np.array(example["removals"], int)
                axes.plot(np.arange(len(plain)) + 1, plain, color=BLUE, linewidth=1, label="LSTM")
                axes.plot(np.arange(len(bdr)) + 1, bdr, color=ORANGE, label="With BDR")
                axes.plot(removals, bdr[removals - 1], "o", color="black", fillstyle="none", label="A removal")
        row[1].axhline(baseline, color=GREY, linestyle=":", label="Length alone")
    for axes in grid[-1]:
        axes.set_xlabel("Epoch")
    legend_below(figure)
    return figure


def _training(title: str, result: dict[str, Any], baseline: float) -> Figure:
    figure, (row,) = panels(f"{title}, mean of {result['paper']['fits']} splits", 1, 2)
    for axes, measure in zip(row, ("loss", "accuracy"), strict=True):
        for part, colour, label in [("train", ORANGE, "Training"), ("test", BLUE, "Test")]:
            curve = result["paper"]["curves"][f"{part}_{measure}"]
            axes.plot(np.arange(len(curve)) + 1, curve, color=colour, linewidth=1, label=label)
        axes.set(xlabel="Epoch", ylabel=measure.title())
    row[1].axhline(baseline, color=GREY, linestyle=":", label="Length alone")
    as_percent(row[1].yaxis)
    legend_below(figure)
    return figure


def _fcnn_widths(curve: dict[str, Any], baseline: float) -> Figure:
    figure, accuracy, angle = _width_panels("After Jiang's Figure 7: the FCNN", max(curve["units"]), baseline)
    accuracy.plot(curve["units"], curve["accuracy"], "o-", label="Retrained at each width")
    angle.plot(curve["units"], np.array(curve["angle"], float), "o-")
    legend_below(figure)
    return figure


def _deep_widths(curve: WidthCurve, baseline: float) -> Figure:
    title = f"After Jiang's Figure 8: the deep LSTM at {len(curve.units)} widths, {curve.on_splits}"
    figure, accuracy, angle = _width_panels(title, curve.units.max(), baseline)
    accuracy.plot(curve.units, curve.accuracy, "o", markersize=3, label="Retrained at each width")
    low, high = np.quantile(curve.redrawn, [0.025, 0.975], axis=0)
    accuracy.fill_between(curve.units, low, high, color=VERMILION, alpha=0.2, linewidth=0)
    accuracy.plot(curve.units, curve.smooth, color=VERMILION, label="Smooth, with its 95% band")
    accuracy.axvline(DEEP_BALANCE, color="black", linestyle="--", linewidth=1, label="Jiang's balance point")
    accuracy.axvline(curve.balance, color=VERMILION, linestyle="-.", linewidth=1, label="The smooth's balance point")
    angle.plot(curve.units, curve.angle, "o", markersize=3)
    legend_below(figure)
    return figure


def _width_panels(title: str, widest: int, baseline: float) -> tuple[Figure, Axes, Axes]:
    """A figure with its axes for the accuracy and for the angles. The widths run downwards, as Jiang's do."""
    figure, ((accuracy, angle),) = panels(title, 1, 2, sharex=True)
    accuracy.axhline(baseline, color=GREY, linestyle=":", label="Length alone")
    accuracy.set(xlabel="Hidden units", ylabel="Test accuracy, last 100 epochs", ylim=(0.45, 1))
    ticks = range(widest, 0, -max(widest // 8, 1))
    angle.set(xlabel="Hidden units", ylabel="Five smallest angles, mean (°)", xticks=ticks)
    angle.invert_xaxis()
    as_percent(accuracy.yaxis)
    return figure, accuracy, angle
