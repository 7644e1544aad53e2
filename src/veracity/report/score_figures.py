"""Figures of the held-out scores."""

from collections.abc import Iterable, Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veracity.evaluation.audit import CONTROLS
from veracity.evaluation.scores import Scores
from veracity.report.classifiers import Classifiers
from veracity.report.style import BLUE, GREY, LETTER, VERMILION, Plot, as_percent, legend_text, panels

_AXIS = "{}, with its 95% interval; the dotted line is chance"
_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.3}  # keeps a value legible over a line
_COLOURS = {"strict": BLUE, "paper": VERMILION}
_PLAIN = ["accuracy", "low", "high", "chance"]
_BALANCED = [f"balanced_{column}" for column in _PLAIN]
_TITLES = {"strict": "strict: equal lengths, held-out groups", "paper": "paper: whole trials, random folds"}


def audit(classifiers: Classifiers) -> Plot | None:
    controls = classifiers.audit.controls
    if not controls:
        return None
    table = _table(controls.scores).round(4).reset_index(names="control")
    return Plot(table, walk(controls.scores))


def walk(controls: Mapping[str, Scores]) -> Figure:
    """From the paper score, through the controls, to the strict one."""
    height = 0.42 * len(controls) + 0.9
    figure, ((axes,),) = panels("What the LSTM's score is made of", height=height, left=_margin(CONTROLS.values()))
    _draw_intervals(axes, _table(controls)[_PLAIN], CONTROLS, [_COLOURS.get(name, GREY) for name in controls])
    axes.set_xlabel(_AXIS.format("Accuracy"))
    return figure


def accuracy(classifiers: Classifiers) -> Plot | None:
    scores = classifiers.scores
    if not scores:
        return None
    measure = "Balanced accuracy" if classifiers.classes_unequal else "Accuracy"
    columns = _BALANCED if classifiers.classes_unequal else _PLAIN
    labels = {name: legend_text(classifiers.title(name)) for each in scores.values() for name in each}
    sizes = [len(each) + 0.3 for each in scores.values()]
    figure, grid = panels(
        f"{measure} by model and protocol",
        rows=len(scores),
        height=0.4 * sum(sizes) / len(sizes) + 0.4,
        left=_margin(labels.values()),
        sharex=True,
        height_ratios=sizes,
    )
    for (axes,), (protocol, each) in zip(grid, scores.items(), strict=True):
        colours = [GREY if name == "length_only" else _COLOURS[protocol] for name in each]
        _draw_intervals(axes, _table(each)[columns], labels, colours)
        axes.set_title(_TITLES[protocol], loc="left")
    axes.set_xlabel(_AXIS.format(measure))
    named = {f"{protocol} {name}": each[name] for protocol, each in scores.items() for name in each}
    return Plot(_table(named).round(4).reset_index(names="model"), figure)


def _table(scores: Mapping[str, Scores]) -> pd.DataFrame:
    rows = [
        (one.accuracy, *one.interval, one.chance, one.balanced_accuracy, *one.balanced_interval, one.balanced_chance)
        for one in scores.values()
    ]
    return pd.DataFrame(rows, list(scores), [*_PLAIN, *_BALANCED])


def _margin(labels: Iterable[str]) -> float:
    return 0.45 + LETTER * max(map(len, labels))


def _draw_intervals(axes: Axes, table: pd.DataFrame, labels: Mapping[str, str], colours: list[str]) -> None:
    """From the top down: a dot, its 95% interval and its value for each row."""
    axes.update_datalim([(0.35, 0), (1, 0)])
    for place, (value, low, high, _) in enumerate(table.round(4).to_numpy()):
        axes.plot([low, value, high], [place] * 3, "o-", color=colours[place], linewidth=2, markersize=7, markevery=[1])
        text = f"{table.iloc[place, 0]:.1%}"  # rounded once, as on the page
        axes.annotate(text, (value, place), (0, 6), bbox=_BACKING, textcoords="offset points", ha="center")
    axes.axvline(round(table.iloc[0, -1], 4), color=GREY, linestyle=":")
    axes.set_yticks(range(len(table)), table.index.map(labels))
    axes.set_ylim(len(table) - 0.5, -0.8)
    as_percent(axes.xaxis)
