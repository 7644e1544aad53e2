"""The JSON files in metrics/."""

from typing import Any

import numpy as np

from veracity import __version__
from veracity.evaluation.statistics import corrected_paired_difference
from veracity.evaluation.compare import FORMAT
from veracity.report.results import Results
from veracity.study.store import hash_trials


def metrics_files(results: Results) -> dict[str, Any]:
    """By file name, without `.json`."""
    accuracies = {
        protocol: {name: scores["accuracy"] for name, scores in results.scores(protocol).items()}
        for protocol in results.protocols
    }
    files = {
        "summary": {"data": results.study.name} | accuracies,
        "data": _data(results),
        "audit": _audit(results.audit),
        "prune": _prune(results.pruning),
        "length_only": {"paper": results.length_only} if "paper" in results.protocols else {},
    }
    for name in results.models:
        files[name] = {protocol: _detail(results, name, protocol) for protocol in results.protocols}
    # Each file may be read alone. The summary's keys are fixed, and its `data` names the demo.
    marker = {"simulated": True} if results.study.simulated else {}
    return {name: _rounded(content if name == "summary" else marker | content) for name, content in files.items()}


def versus_lstm(results: Results, name: str, protocol: str) -> dict[str, Any] | None:
    """For the LSTM's variants, which share its folds, initial weights and batches."""
    if not name.startswith("lstm_") or "lstm" not in results.models:
        return None
    variant, plain = (np.array(results.models[model][protocol]["fold_accuracies"]) for model in (name, "lstm"))
    folds = len(plain) / int(results.params["cv"]["repeats"])
    difference = corrected_paired_difference(variant - plain, 1 / (folds - 1))
    return {"difference": difference.value, "interval": difference.interval(), "p_value": difference.p_value()}


def _detail(results: Results, name: str, protocol: str) -> dict[str, Any]:
    paired = versus_lstm(results, name, protocol)
    return results.scores(protocol)[name] | ({"versus_lstm": paired} if paired else {})


def _data(results: Results) -> dict[str, Any]:
    trials = results.study.trials
    return {
        "format": FORMAT,
        "version": __version__,
        "made_from": results.made_from,
        "simulated": results.study.simulated,
        "trials_hash": hash_trials(results.study),
        "trials": len(trials),
        "observers": trials.observer.nunique(),
        "stimuli": trials.stimulus[trials.stimulus != ""].nunique(),
        "classes": trials.label.value_counts().sort_index().to_dict(),
        "strict_frames": results.frames,
        "quality": results.quality,
    }


def _audit(audit: dict[str, Any]) -> dict[str, Any]:
    controls = audit["controls"]
    return {
        "leak": audit["leak"],
        "p_value": audit["permutation"].get("p_value"),
        **{name: control["accuracy"] for name, control in controls.items() if "accuracy" in control},
        "intervals": {name: control["interval"] for name, control in controls.items() if "interval" in control},
        "skipped": {name: control["skipped"] for name, control in controls.items() if "skipped" in control},
        "permutation": audit["permutation"],
        "explanation": audit["explanation"],
    }


def _prune(tree: Any) -> Any:
    return {key: _prune(value) for key, value in tree.items() if key != "curve"} if isinstance(tree, dict) else tree


def _rounded(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _rounded(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    if isinstance(value, float):
        # Tens of thousands of deals give p-values that four places would call zero.
        return round(value, 4) + 0.0 if not key.endswith("p_value") or value >= 5e-4 else float(f"{value:.2g}")
    return value
