"""The wide CSV files behind `dvc plots`."""

from itertools import product

import pandas as pd

from veracity.evaluation.training import ERROR_EDGES
from veracity.params import PROTOCOLS
from veracity.report.results import Results

# dvc.yaml names these columns, so they are written, empty if need be, whatever was run.
_CURVES = [f"{protocol}_{model}" for protocol, model in product(PROTOCOLS, ("lstm", "lstm_bdr", "fcnn"))]
_REMOVED = [f"{protocol}_lstm_bdr_removed" for protocol in PROTOCOLS]
_ERRORS = [f"{protocol}_lstm_bdr_first" for protocol in PROTOCOLS]
_PRUNING = [
    f"{protocol}_{sweep}{measure}"
    for protocol, sweep, measure in product(PROTOCOLS, ("fcnn_retrain", "lstm_least_squares"), ("", "_angle"))
]


def plot_tables(results: Results) -> dict[str, pd.DataFrame]:
    """By file name, without `.csv`."""
    accuracy = [
        (f"{protocol} {model}", scores["accuracy"], *scores["interval"])
        for protocol in results.protocols
        for model, scores in results.scores(protocol).items()
    ]
    curves, errors, pruning = {}, {}, {}
    for protocol, (model, result) in product(results.protocols, results.models.items()):
        name = f"{protocol}_{model}"
        if history := result[protocol]["curves"]:
            epochs = range(1, len(history["removed"]) + 1)
            curves[name] = pd.Series(history["test_accuracy"], epochs)
            curves[f"{name}_training"] = pd.Series(history["train_accuracy"], epochs)
            if any(history["removed"]):
                curves[f"{name}_removed"] = pd.Series(history["removed"], epochs)
        for moment, counts in result[protocol]["errors"].items():
            errors[f"{name}_{moment}"] = pd.Series(counts, ERROR_EDGES[:-1])
    for protocol, models in results.pruning.items():
        for model, methods in models.items():
            for method, sweep in methods.items():
                curve, name = sweep["curve"], f"{protocol}_{model}_{method}"
                pruning[name] = pd.Series(curve["accuracy"], curve["units"])
                pruning[f"{name}_angle"] = pd.Series(curve["angle"], curve["units"], float)
    tables = {
        "accuracy": pd.DataFrame(accuracy, columns=["model", "accuracy", "low", "high"]),
        "learning_curves": _wide(curves, "epoch", [*_CURVES, *_REMOVED, "paper_length_only"]),
        "errors": _wide(errors, "error", _ERRORS),
        "pruning": _wide(pruning, "units", [*_PRUNING, "paper_length_only"]),
    }
    if "paper" in results.protocols:
        for name in ("learning_curves", "pruning"):
            tables[name]["paper_length_only"] = results.length_only["accuracy"]
    return {name: table.assign(simulated=results.study.simulated) for name, table in tables.items()}


def _wide(columns: dict[str, pd.Series], axis: str, always: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(columns) if columns else pd.DataFrame(index=[0])
    return table.reindex(columns=list(dict.fromkeys([*always, *columns]))).sort_index().reset_index(names=axis)
