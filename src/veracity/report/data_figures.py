"""Figures of the recordings themselves."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from veracity.report.results import Results
from veracity.report.style import BLUE, GREY, VERMILION, Plot, legend_below, legend_text, panels
from veracity.signals.cut import lengths_from_onset
from veracity.study.study import EYES, Study

_TRACES_SHOWN = 6
_LOOKS: dict[str, dict] = {"recorded": {"alpha": 0.3, "linewidth": 2.5}, "cleaned": {"linewidth": 1}}


def effect(results: Results) -> Plot:
    shown = results.public_effect
    return Plot(shown.table(), shown.plot() if shown.curves else None)


def whole_effect(results: Results) -> Plot:
    """With the curves that are nearly one person's. Never committed."""
    return Plot(results.effect.table(), results.effect.plot())


def lengths(results: Results) -> Plot:
    table = _count_lengths(results.study)
    if not results.lengths_vary:
        return Plot(table)
    figure = lengths_by_class(results.study)
    figure.axes[0].axvline(results.frames / results.study.rate, color=GREY, linestyle=":", label="The strict cut")
    legend_below(figure)
    return Plot(table, figure)


def lengths_by_class(study: Study) -> Figure:
    figure, ((axes,),) = panels("Trial lengths by class", height=2.8)
    classes = _count_lengths(study).groupby("label")
    for place, (label, bins) in enumerate(classes):
        # The classes' bars stand side by side in each bin, as one outline a class: a patch a bar is slow.
        width = (bins["to_s"] - bins["from_s"]) / (len(classes) + 0.5)
        edges = np.column_stack([bins["from_s"] + width * (place + side) for side in (0.25, 1.25)])
        heights = np.column_stack([bins["trials"], np.zeros(len(bins))])
        axes.stairs(heights.ravel()[:-1], edges.ravel(), fill=True, label=legend_text(label))
    axes.set(xlabel="Seconds from the onset to the trial's end", ylabel="Trials", xlim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure


def _count_lengths(study: Study) -> pd.DataFrame:
    """In bins with round edges, which give away no trial's own length."""
    seconds, labels = lengths_from_onset(study) / study.rate, study.trials["label"].to_numpy(str)
    edges = np.round(MaxNLocator(32, steps=[1, 2, 5, 10]).tick_values(0, max(seconds.max(), 0.5)), 4)
    tables = []
    for label in np.unique(labels).tolist():
        counts, _ = np.histogram(seconds[labels == label], edges)
        tables.append(pd.DataFrame({"label": label, "from_s": edges[:-1], "to_s": edges[1:], "trials": counts}))
    return pd.concat(tables)


def traces(results: Results) -> Plot:
    """Single trials, from the most repaired to the least. Never committed."""
    cleaned, tables = results.cleaned["strict"], []
    repaired = cleaned.trials[[f"{eye}_repaired" for eye in EYES]].sum(axis=1).to_numpy()
    ranked = np.argsort(-repaired, kind="stable")[: max(np.count_nonzero(repaired) + 1, _TRACES_SHOWN)]
    rows = ranked[np.arange(_TRACES_SHOWN) * (len(ranked) - 1) // (_TRACES_SHOWN - 1)]
    title = "Before and after cleaning, from the most repaired to the least"
    figure, grid = panels(title, 2, _TRACES_SHOWN // 2, 2.3, sharex=True)
    for axes, row in zip(grid.flat, rows, strict=True):
        trial = cleaned.trials.iloc[row]
        before = results.study[results.study.trials.index == trial.name].crop(trial["onset"], results.frames).samples()
        before[list(EYES)] *= trial.get("unit_factor", 1)
        after = cleaned[row].samples()
        table = after.merge(before, "left", ["observer", "trial", "time_ms"], suffixes=["_cleaned", "_recorded"])
        table = table.filter(regex="observer|trial|time|left|right").round(7)
        tables.append(table)
        for (eye, colour), part in product(zip(EYES, (BLUE, VERMILION), strict=True), ("recorded", "cleaned")):
            if trial[f"has_{eye}" if part == "recorded" else f"{eye}_used"]:
                seconds, pupil = table["time_ms"] / 1000, table[f"{eye}_{part}"]
                axes.plot(seconds, pupil, color=colour, label=f"{eye}, {part}", **_LOOKS[part])
        axes.set_title(legend_text(f"{trial['observer']}, {trial['trial']}"), size=8)
        axes.locator_params(nbins=4)
    for axes in grid[-1]:
        axes.set_xlabel("Seconds from the onset")
    for axes in grid[:, 0]:
        axes.set_ylabel(f"Pupil ({results.effect.unit})")
    legend_below(figure)
    return Plot(pd.concat(tables), figure)
