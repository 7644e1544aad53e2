"""The JSON files in metrics/."""

from typing import Any

from veracity import __version__
from veracity.evaluation.audit import Audit
from veracity.evaluation.compare import FORMAT
from veracity.params import Protocol
from veracity.report.quality import count_notes
from veracity.report.results import Results
from veracity.study.store import hash_trials

_FINDING = ("verdict", "p_value", "windows", "size", "interval", "unit", "confounds")


def metrics_files(results: Results) -> dict[str, Any]:
    """By file name, without `.json`."""
    effect = results.public_effect.model_dump(mode="json", exclude={"curves", "simulated"})
    files: dict[str, Any] = {"data": _data(results), "audit": _audit(results.audit), "prune": _prune(results)}
    summary: dict[str, Any] = {"data": results.study.name}
    for protocol, models in results.scores.items():
        summary[protocol] = {name: scores.accuracy for name, scores in models.items()}
        for name in models:
            files.setdefault(name, {})[protocol] = _detail(results, name, protocol)
    # Each file may be read alone. The summary's keys are fixed, and its `data` names the demo.
    marker = {"simulated": True} if results.study.simulated else {}
    return {name: _rounded(marker | content) for name, content in files.items()} | {
        "summary": _rounded(summary),
        "effect": {key: effect[key] for key in _FINDING} | effect | marker,  # four places would lose a size in metres
    }


def _detail(results: Results, name: str, protocol: Protocol) -> dict[str, Any]:
    detail = results.scores[protocol][name].model_dump(exclude_unset=True)
    if training := results.trainings[protocol].get(name):
        described = training.model_dump(exclude_unset=True, exclude={"curves", "errors"})
        detail |= {key: value for key, value in described.items() if value is not None}
    if gain := results.versus_lstm(name, protocol):
        detail["versus_lstm"] = {"difference": gain.value, "interval": gain.interval(), "p_value": gain.p_value()}
    return detail


def _data(results: Results) -> dict[str, Any]:
    study, trials = results.study, results.study.trials
    return {
        "format": FORMAT,
        "version": __version__,
        "made_from": results.made_from,
        "simulated": study.simulated,
        "trials_hash": hash_trials(study),
        "trials": len(trials),
        "observers": trials["observer"].nunique(),
        "stimuli": trials["stimulus"][trials["stimulus"] != ""].nunique(),
        "classes": trials["label"].value_counts().sort_index().to_dict(),
        "recorded_rate": study.recorded_rate,
        "strict_frames": results.frames,
        **count_notes(study),
        "quality": results.quality,
    }


def _audit(audit: Audit) -> dict[str, Any]:
    controls, test = audit.controls, audit.permutation
    scores = controls.scores if controls else {}
    return {
        "leak": audit.leak,
        "p_value": test.p_value if test else None,
        **{name: each.accuracy for name, each in scores.items()},
        "intervals": {name: each.interval for name, each in scores.items()},
        "skipped": controls.skipped if controls else {},
        "permutation": {"model": audit.model} | test.model_dump() if test else {"skipped": audit.not_tested},
        "explanation": controls.explanation if controls else None,
    }


def _prune(results: Results) -> dict[str, Any]:
    return {
        protocol: {
            name: {method: sweep.model_dump(exclude={"curve"}) for method, sweep in methods.items()}
            for name, methods in networks.items()
        }
        for protocol, networks in results.sweeps.items()
    }


def _rounded(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _rounded(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    if isinstance(value, float):
        # Tens of thousands of deals give p-values that four places would call zero.
        return round(value, 4) + 0.0 if not key.endswith("p_value") or value >= 5e-4 else float(f"{value:.2g}")
    return value
