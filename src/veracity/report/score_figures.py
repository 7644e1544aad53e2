"""Figures of the held-out scores."""

from typing import Any

from matplotlib.figure import Figure

from veracity.evaluation.audit import CONTROLS
from veracity.report.results import Results
from veracity.report.style import GREY, PROTOCOL_COLOURS, draw_intervals, panels

_AXIS = "Accuracy, with its 95% interval; the dotted line is chance"
PROTOCOL_TITLES = {"strict": "strict: equal lengths, held-out groups", "paper": "paper: whole trials, random folds"}


def audit(results: Results) -> Figure | None:
    return walk(results.audit["controls"]) if results.audit["controls"] else None


def walk(controls: dict[str, Any]) -> Figure:
    """From the paper score, through the controls, to the strict one."""
    controls = {name: control for name, control in controls.items() if "accuracy" in control}
    figure, ((axes,),) = panels("What the LSTM's score is made of", height=0.45 * len(controls) + 0.4)
    draw_intervals(axes, [(CONTROLS[name], each, PROTOCOL_COLOURS.get(name, GREY)) for name, each in controls.items()])
    axes.set_xlabel(_AXIS)
    return figure


def accuracy(results: Results) -> Figure | None:
    scores = {protocol: results.scores(protocol) for protocol in results.protocols if results.scores(protocol)}
    if not scores:
        return None
    sizes = [len(each) + 0.3 for each in scores.values()]
    height = 0.42 * sum(sizes) / len(sizes) + 0.4
    figure, grid = panels(
        "Accuracy by model and protocol", len(scores), height=height, sharex=True, height_ratios=sizes
    )
    lowest = 1.0
    for (axes,), (protocol, models) in zip(grid, scores.items(), strict=True):
        colours = {name: GREY if name == "length_only" else PROTOCOL_COLOURS[protocol] for name in models}
        draw_intervals(axes, [(results.title(name), each, colours[name]) for name, each in models.items()])
        axes.set_title(PROTOCOL_TITLES[protocol], loc="left")
        lowest = min(lowest, axes.get_xlim()[0])
    axes.set_xlim(left=lowest)
    axes.set_xlabel(_AXIS)
    return figure
