"""Figures of the recordings themselves."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from veracity.report.results import Results
from veracity.report.style import BLUE, GREY, VERMILION, legend_below, panels
from veracity.study.study import EYES

_TRACES_SHOWN = 6


def lengths(results: Results) -> Figure:
    figure = lengths_by_class(results.study.trials, results.study.rate)
    figure.axes[0].axvline(results.frames, color=GREY, linestyle=":", label="The strict cut")
    legend_below(figure)
    return figure


def lengths_by_class(trials: pd.DataFrame, rate: float) -> Figure:
    figure, ((axes,),) = panels("Trial lengths by class", height=2.5)
    low, high = trials.frames.min(), trials.frames.max()
    classes = trials.groupby("label").frames
    edges = np.linspace(low - 0.5, high + 0.5, min(high - low + 1, 32) + 1)
    bars = axes.hist([frames for _, frames in classes], edges)[2]
    for (label, _), each in zip(classes, bars, strict=True):
        each[0].set_label(_legend_text(label))
    axes.set(
        xlabel=f"Frames at {rate:g} Hz", ylabel="Trials", xlim=(0, high * 1.05) if high > low else (low - 5, low + 5)
    )
    return figure


def traces(results: Results) -> Figure:
    """Single trials, from the most repaired to the least. Never committed."""
    cleaned = results.cleaned.get("paper", results.cleaned["strict"])
    ranked = np.argsort(-np.bincount(cleaned.owners, cleaned.channels["repaired"]) / cleaned.lengths, kind="stable")
    rows = ranked[np.linspace(0, len(ranked) - 1, _TRACES_SHOWN).astype(int)]
    figure, grid = panels("Before and after cleaning, from the most repaired to the least", 2, _TRACES_SHOWN // 2, 2.3)
    for axes, row in zip(grid.flat, rows, strict=True):
        after, trial = cleaned[row], cleaned.trials.iloc[row]
        raw = results.study[results.study.trials.index == trial.name]
        for eye, colour in zip(EYES, (BLUE, VERMILION), strict=True):
            axes.plot(
                raw.from_onset / raw.rate,
                raw.channels[eye],
                ".",
                color=colour,
                alpha=0.35,
                markersize=3,
                label=f"{eye}, recorded",
            )
            if trial[f"{eye}_used"]:
                axes.plot(
                    after.from_onset / raw.rate, after.channels[eye], color=colour, linewidth=1, label=f"{eye}, cleaned"
                )
        axes.set(title=f"{trial.observer}, {trial.trial}"[:40], xlabel="Seconds")
    legend_below(figure)
    return figure


def _legend_text(label: object) -> str:
    return f" {label}"[:40]  # Matplotlib leaves out a label that starts with an underscore
