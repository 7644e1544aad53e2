"""Tell `dvc plots` what the report has drawn. A list in dvc.yaml would name files and columns that many runs lack."""

import csv
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from stages.paths import PLOTS
from veracity.location import PLOT_DEFINITIONS

_HEADING = "# The report stage writes this, for `dvc plots`. Commit it with metrics/ and plots/.\n"


class Plot(NamedTuple):
    file: str
    title: str
    template: str
    x: str
    y_label: str
    columns: str  # a regular expression for those that are drawn


_DIFFERENCE = Plot(
    "effect", "The effect, with its 95% interval", "simple", "time_ms", "size", "difference(_low|_high)?"
)
_NETWORK = "(strict|paper)_(lstm|lstm_bdr|lstm_robust|deep_lstm|fcnn)"
_PRUNED = "(strict|paper)_(fcnn_retrain|(deep_)?lstm_least_squares)"
_CLASSIFIERS = {
    "accuracy": Plot("accuracy", "Accuracy by protocol and model", "bar_horizontal", "accuracy", "model", "model"),
    "learning curves": Plot(
        "learning_curves", "Held-out accuracy by epoch", "simple", "epoch", "accuracy", f"{_NETWORK}|paper_length_only"
    ),
    "removals": Plot("learning_curves", "Trials that BDR removes, a fit", "scatter", "epoch", "trials", ".*_removed"),
    "errors": Plot("errors", "Training errors at BDR's first removal", "simple", "error", "trials", ".*_first"),
    "pruning": Plot(
        "pruning", "Held-out accuracy by width", "simple", "units", "accuracy", f"{_PRUNED}|paper_length_only"
    ),
    "angles": Plot("pruning", "Mean of the five smallest angles", "simple", "units", "degrees", f"{_PRUNED}_angle"),
    "audit": Plot(
        "audit", "What the LSTM's paper score is made of", "bar_horizontal", "accuracy", "control", "control"
    ),
}
_BY_MODEL = ("epoch", "error", "units")  # the plots over these have a column for each model


def define_plots(study: str) -> None:
    terms = sorted([*PLOTS.glob("effect*.csv"), *PLOTS.glob("questions/*.csv")], key=Path.as_posix)
    names = [path.relative_to(PLOTS).with_suffix("").as_posix() for path in terms]
    plots = {name: _DIFFERENCE._replace(file=name, title=f"{_DIFFERENCE.title}: {name}") for name in names}
    definitions = []
    for name, plot in (plots | _CLASSIFIERS).items():
        columns = _columns(plot)
        # `dvc plots diff` asks every revision for the same columns of a plot, so other models make another plot.
        key = f"{name} of {' '.join(columns)}" if plot.x in _BY_MODEL else name
        if columns:
            definitions.append({key: _definition(plot, columns, study)})
    PLOT_DEFINITIONS.parent.mkdir(exist_ok=True)
    text = yaml.safe_dump({"plots": definitions}, sort_keys=False, width=120)
    PLOT_DEFINITIONS.write_bytes((_HEADING + text).encode())


def _columns(plot: Plot) -> list[str]:
    path = PLOTS / f"{plot.file}.csv"
    if not path.is_file():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        header = next(csv.reader(file))
    return [name for name in header if re.fullmatch(plot.columns, name)]


def _definition(plot: Plot, columns: list[str], study: str) -> dict[str, Any]:
    return {
        "template": plot.template,
        "title": f"{plot.title} ({study})".replace("${", r"\${"),  # or DVC would look for a variable
        "x": plot.x,
        "y_label": plot.y_label,
        "y": {f"../{PLOTS}/{plot.file}.csv": columns},
    }
