"""Figures of the recordings themselves."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from veracity.report.quality import mean_responses
from veracity.report.results import Results
from veracity.report.style import BLUE, COLOURS, GREY, VERMILION, legend_below, panels
from veracity.signals.clean import usable
from veracity.study.study import EYES

_LINES = ("-", "--", "-.", ":")
_SCALES = {"minmax": "Pupil, min-max scaled", "observer": "Pupil, z-scored per observer", "none": "Pupil"}
_TRACES_SHOWN = 6


def lengths(results: Results) -> Figure:
    figure = lengths_by_class(results.cleaned["paper"], results.study.rate)
    figure.axes[0].axvline(results.scaled.frames.max(), color=GREY, linestyle=":", label="The strict cut")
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


def responses(results: Results) -> Figure | None:
    unit = results.audit["controls"]["strict"].get("held_out", "observer")
    means = mean_responses(results.scaled, unit)
    if not means:
        return None
    figure, ((axes,),) = panels("Mean response by class, within the strict cut")
    for (label, (mean, reach)), colour, line in zip(means.items(), cycle(COLOURS), cycle(_LINES), strict=False):
        time = np.arange(len(mean)) / results.study.rate
        axes.plot(time, mean, line, color=colour, label=_legend_text(label))
        axes.fill_between(time, mean - reach, mean + reach, color=colour, alpha=0.18, linewidth=0)
    axes.set_xlabel(
        f"Seconds from onset; bands are 95% intervals over {'stimuli' if unit == 'stimulus' else 'observers'}"
    )
    axes.set_ylabel(_SCALES[results.params["normalize"]["method"]])
    legend_below(figure)
    return figure


def traces(results: Results) -> Figure:
    """Single trials, from the most repaired to the least. Never committed."""
    cleaned = results.cleaned["paper"]
    ranked = usable(cleaned).repaired.map(np.mean).sort_values(ascending=False, kind="stable").index
    rows = ranked[np.linspace(0, len(ranked) - 1, _TRACES_SHOWN).astype(int)]
    figure, grid = panels("Before and after cleaning, from the most repaired to the least", 2, _TRACES_SHOWN // 2, 2.3)
    for axes, row in zip(grid.flat, rows, strict=True):
        raw, trial = results.study.trials.loc[row], cleaned.loc[row]
        time = np.arange(trial.frames) / results.study.rate
        for eye, colour in zip(EYES, (BLUE, VERMILION), strict=True):
            axes.plot(time, raw[eye], ".", color=colour, alpha=0.35, markersize=3, label=f"{eye}, recorded")
            if trial[f"{eye}_used"]:
                axes.plot(time, trial[eye], color=colour, linewidth=1, label=f"{eye}, cleaned")
        axes.set(title=f"{trial.observer}, {trial.trial}"[:40], xlabel="Seconds")
    legend_below(figure)
    return figure


def _legend_text(label: object) -> str:
    return f" {label}"[:40]  # Matplotlib leaves out a label that starts with an underscore
