"""The figure of the trials' lengths."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from veracity.report.style import GREY, Plot, legend_below, legend_text, looks, panels
from veracity.signals.cut import lengths_from_onset
from veracity.study.study import Study


def lengths(study: Study, cut: int) -> Plot:
    """With a line at the strict cut, which is `cut` frames from the onset."""
    figure = lengths_by_class(study)
    figure.axes[0].axvline(cut / study.rate, color=GREY, linestyle=":", label="The strict cut")
    legend_below(figure)
    return Plot(_count_lengths(study), figure)


def lengths_by_class(study: Study) -> Figure:
    figure, ((axes,),) = panels("Trial lengths by class", height=2.8)
    classes = _count_lengths(study).groupby("label", sort=False)
    colours = [colour for colour, _ in looks([[label] for label, _ in classes])]
    for place, (label, bins) in enumerate(classes):
        # The classes' bars stand side by side in each bin, as one outline a class: a patch a bar is slow.
        width = (bins["to_s"] - bins["from_s"]) / (len(classes) + 0.5)
        edges = np.column_stack([bins["from_s"] + width * (place + side) for side in (0.25, 1.25)])
        heights = np.column_stack([bins["trials"], np.zeros(len(bins))])
        axes.stairs(heights.ravel()[:-1], edges.ravel(), fill=True, color=colours[place], label=legend_text(label))
    axes.set(xlabel="Seconds from the onset to the trial's end", ylabel="Trials", xlim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure


def _count_lengths(study: Study) -> pd.DataFrame:
    """In bins with round edges, which give away no trial's own length."""
    seconds = lengths_from_onset(study) / study.rate
    labels = study.trials["label"].to_numpy(str)
    edges = np.round(MaxNLocator(32, steps=[1, 2, 5, 10]).tick_values(0, max(seconds.max(), 0.5)), 4)
    tables = []
    for label in np.unique(labels).tolist():
        counts, _ = np.histogram(seconds[labels == label], edges)
        tables.append(pd.DataFrame({"label": label, "from_s": edges[:-1], "to_s": edges[1:], "trials": counts}))
    return pd.concat(tables)
