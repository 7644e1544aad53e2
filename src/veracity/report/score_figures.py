"""Figures of the held-out scores."""

from collections.abc import Iterable, Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from veracity.evaluation.audit import CONTROLS
from veracity.evaluation.scores import Accuracy
from veracity.report.results import Results
from veracity.report.style import BLUE, GREY, LETTER, VERMILION, Plot, as_percent, legend_text, panels

_AXIS = "Accuracy, with its 95% interval; the dotted line is chance"
_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.3}  # keeps a value legible over a line
_COLOURS = {"strict": BLUE, "paper": VERMILION}
_TITLES = {"strict": "strict: equal lengths, held-out groups", "paper": "paper: whole trials, random folds"}


def audit(results: Results) -> Plot:
    scores = results.audit.controls.scores if results.audit.controls else {}
    return Plot(_table("control", scores), walk(scores) if scores else None)


def walk(controls: Mapping[str, Accuracy]) -> Figure:
    """From the paper score, through the controls, to the strict one."""
    rows = [(CONTROLS[name], each, _COLOURS.get(name, GREY)) for name, each in controls.items()]
    figure, ((axes,),) = panels(
        "What the LSTM's score is made of", 1, 1, 0.42 * len(rows) + 0.9, _margin(CONTROLS.values())
    )
    _draw_intervals(axes, rows)
    axes.set_xlabel(_AXIS)
    return figure


def accuracy(results: Results) -> Plot:
    # The full scores need scikit-learn, which takes longer to import than this takes to draw.
    scores = {protocol: each for protocol, each in results.scored(Accuracy).items() if each}
    table = _table("model", {f"{protocol} {name}": each[name] for protocol, each in scores.items() for name in each})
    if not scores:
        return Plot(table)
    labels = {name: legend_text(results.title(name)) for each in scores.values() for name in each}
    sizes = [len(each) + 0.3 for each in scores.values()]
    height, left = 0.4 * sum(sizes) / len(sizes) + 0.4, _margin(labels.values())
    figure, grid = panels(
        "Accuracy by model and protocol", len(scores), 1, height, left, sharex=True, height_ratios=sizes
    )
    for (axes,), (protocol, each) in zip(grid, scores.items(), strict=True):
        _draw_intervals(
            axes, [(labels[name], each[name], GREY if name == "length_only" else _COLOURS[protocol]) for name in each]
        )
        axes.set_title(_TITLES[protocol], loc="left")
    axes.set_xlabel(_AXIS)
    return Plot(table, figure)


def _table(key: str, scores: Mapping[str, Accuracy]) -> pd.DataFrame:
    rows = [(name, each.accuracy, *each.interval, each.chance) for name, each in scores.items()]
    return pd.DataFrame(rows, columns=[key, "accuracy", "low", "high", "chance"]).round(4)


def _margin(labels: Iterable[str]) -> float:
    return 0.45 + LETTER * max(map(len, labels))


def _draw_intervals(axes: Axes, rows: list[tuple[str, Accuracy, str]]) -> None:
    """From the top down, a dot, its 95% interval and its value for each (label, scores, colour)."""
    axes.update_datalim([(0.35, 0), (1, 0)])
    for place, (_, scores, colour) in enumerate(rows):
        low, value, high = (round(each, 4) for each in (scores.interval[0], scores.accuracy, scores.interval[1]))
        axes.plot([low, value, high], [place] * 3, "o-", color=colour, linewidth=2, markersize=7, markevery=[1])
        axes.annotate(
            f"{scores.accuracy:.1%}", (value, place), (0, 6), bbox=_BACKING, textcoords="offset points", ha="center"
        )
    axes.axvline(round(rows[0][1].chance, 4), color=GREY, linestyle=":")
    axes.set_yticks(range(len(rows)), [label for label, _, _ in rows])
    axes.set_ylim(len(rows) - 0.5, -0.8)
    as_percent(axes.xaxis)
