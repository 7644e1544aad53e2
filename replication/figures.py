"""The papers' result figures, drawn from our runs."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from replication.jiang_ledger import deep_curve
from veracity.evaluation.results import CURVES
from veracity.evaluation.scores import Scores
from veracity.evaluation.training import ERROR_EDGES
from veracity.report.data_figures import lengths_by_class
from veracity.report.score_figures import walk
from veracity.report.style import BLUE, GREY, ORANGE, VERMILION, as_percent, legend_below, panels
from veracity.study.study import Study


def figures(results: dict[str, Any], study: Study) -> dict[str, Figure]:
    baseline, deep = results["controls"]["length_only"]["accuracy"], deep_curve(results)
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
        "jiang_7": _widths("After Jiang's Figure 7: the FCNN", results["fcnn"]["sweep"]["paper"]["curve"], baseline),
        "jiang_8": _widths(f"After Jiang's Figure 8: the deep LSTM, {deep['splits']}", deep, baseline),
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


def _widths(title: str, curve: dict[str, Any], baseline: float) -> Figure:
    figure, ((accuracy, angle),) = panels(title, 1, 2, sharex=True)
    accuracy.plot(curve["units"], curve["accuracy"], "o-", label="Retrained at each width")
    accuracy.axhline(baseline, color=GREY, linestyle=":", label="Length alone")
    accuracy.set(xlabel="Hidden units", ylabel="Test accuracy, last 100 epochs", ylim=(0.45, 1))
    angle.plot(curve["units"], np.array(curve["angle"], float), "o-")
    angle.set(
        xlabel="Hidden units",
        ylabel="Five smallest angles, mean (°)",
        xticks=curve["units"][:: len(curve["units"]) // 8 or 1],
    )
    angle.invert_xaxis()
    as_percent(accuracy.yaxis)
    legend_below(figure)
    return figure
