"""The JSON files in metrics/."""

from typing import TYPE_CHECKING, Any

from veracity import __version__
from veracity.evaluation.compare import FORMAT
from veracity.params import Protocol
from veracity.report.quality import count_notes
from veracity.report.results import Results
from veracity.stats.result import Effect
from veracity.stats.settings import MAIN
from veracity.study.store import hash_trials

if TYPE_CHECKING:
    from veracity.evaluation.audit import Audit
    from veracity.report.classifiers import Classifiers

_FINDING = ("verdict", "p_value", "windows", "size", "interval", "unit", "confounds")
_IN_SUMMARY = ("verdict", "p_value", "size")
_ELSEWHERE = {"curves", "methods", "references", "simulated"}


def metrics_files(results: Results) -> dict[str, Any]:
    """By file name, without `.json`."""
    files: dict[str, Any] = {"data": _rounded(_data(results))}
    summary: dict[str, Any] = {"data": results.study.name}
    for question, effect in results.public_effects.items():
        answer = _answer(effect)
        verdicts = {name: {key: term[key] for key in _IN_SUMMARY} for name, term in answer["terms"].items()}
        if question == MAIN:
            files[MAIN] = answer
            summary[MAIN] = verdicts
        else:
            files[f"questions/{question}"] = answer
            summary.setdefault("questions", {})[question] = verdicts
    if results.classifiers:
        files |= _rounded(_classifiers_files(results.classifiers))
        for protocol, models in results.classifiers.scores.items():
            summary[protocol] = _rounded({name: scores.accuracy for name, scores in models.items()})
    # Each file may be read alone. The summary's keys are fixed, and its `data` names the demo.
    marker = {"simulated": True} if results.study.simulated else {}
    files = {name: content | marker for name, content in files.items()}
    if results.robustness:
        files["robustness"] = {
            question: {name: each.summary | marker for name, each in terms.items()}
            for question, terms in results.robustness.items()
        }
    return files | {"summary": summary}


def _answer(effect: Effect) -> dict[str, Any]:
    """Not rounded to places, which would lose a size in metres."""
    excluded = dict.fromkeys(_ELSEWHERE, True) | {"terms": {"__all__": {"curves"}}}
    answer = effect.model_dump(mode="json", exclude=excluded, warnings=False)  # a withheld mean is None
    return {key: answer[key] for key in _FINDING} | {"formula": effect.question["formula"]} | answer


def _data(results: Results) -> dict[str, Any]:
    study = results.study
    stimuli = study.trials["stimulus"]
    labels = study.trials["label"]
    return {
        "format": FORMAT,
        "version": __version__,
        "made_from": results.made_from,
        "simulated": study.simulated,
        "trials_hash": hash_trials(study),
        "trials": len(study),
        "observers": study.trials["observer"].nunique(),
        "stimuli": stimuli[stimuli != ""].nunique(),
        "classes": labels[labels != ""].value_counts().sort_index().to_dict(),
        "recorded_rate": study.recorded_rate,
        "strict_frames": results.frames,
        "facts": {key: fact._asdict() for key, fact in results.public_facts.items()},
        **count_notes(results.cleaned["strict"]),
        "quality": results.quality,
    }


def _classifiers_files(classifiers: "Classifiers") -> dict[str, Any]:
    files = {"audit": _audit(classifiers.audit), "prune": _prune(classifiers)}
    for protocol, models in classifiers.scores.items():
        for name in models:
            files.setdefault(name, {})[protocol] = _detail(classifiers, name, protocol)
    return files


def _detail(classifiers: "Classifiers", name: str, protocol: Protocol) -> dict[str, Any]:
    detail = classifiers.scores[protocol][name].model_dump(exclude_unset=True)
    if training := classifiers.trainings[protocol].get(name):
        described = training.model_dump(exclude_unset=True, exclude={"curves", "errors"})
        detail |= {key: value for key, value in described.items() if value is not None}
    if gain := classifiers.versus_lstm(name, protocol):
        detail["versus_lstm"] = {"difference": gain.value, "interval": gain.interval(), "p_value": gain.p_value()}
    return detail


def _audit(audit: "Audit") -> dict[str, Any]:
    controls = audit.controls
    test = audit.permutation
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


def _prune(classifiers: "Classifiers") -> dict[str, Any]:
    return {
        protocol: {
            name: {method: sweep.model_dump(exclude={"curve"}) for method, sweep in methods.items()}
            for name, methods in networks.items()
        }
        for protocol, networks in classifiers.sweeps.items()
    }


def _rounded(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _rounded(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    if not isinstance(value, float):
        return value
    if key.endswith("p_value") and value < 5e-4:
        return float(f"{value:.2g}")  # tens of thousands of permutations give p-values that four places would call zero
    return round(value, 4) + 0.0
