"""Read a run's settings and metrics, of any format, from a commit, an experiment or the workspace."""

import json
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from veracity.cli.snapshots import Snapshot
from veracity.cli.staleness import changed_since_the_run, why_stale
from veracity.errors import VeracityError
from veracity.evaluation.compare import FORMAT, Run, Term
from veracity.params import PROTOCOLS, Params
from veracity.provenance import flatten_params, settings_as_typed

_SUMMARY = "metrics/summary.json"
_LABEL = ("columns.label", "labels.")
_ONSET = ("epochs.onset", "epochs.origin_ms")


def read_run(revision: str, *, under_review: bool) -> Run:
    """The run that is `under_review` must have results, and is also held to what this computer would run."""
    snapshot = Snapshot(revision)
    try:
        if under_review or _SUMMARY in snapshot.files:
            return _with_results(snapshot, under_review)
        return _inputs(snapshot) if "params.yaml" in snapshot.files else Run()
    except (KeyError, TypeError, AttributeError) as error:
        raise VeracityError(f"the metrics in {revision} are not as the pipeline writes them: {error!r}") from None


def _inputs(snapshot: Snapshot) -> Run:
    params = flatten_params(_read(snapshot, "params.yaml"))
    content = _study_yaml(snapshot, params)
    settings = settings_as_typed(content) if content else {}
    return Run(params=params, settings=flatten_params(settings) if isinstance(settings, dict) else {})


def _study_yaml(snapshot: Snapshot, params: dict[str, Any]) -> bytes | None:
    """The project's own; empty if it is named but absent, and None where git cannot hold it."""
    if not params.get("data.study"):
        return None
    path = Path(params["data.study"])
    if snapshot.commit and (path.is_absolute() or ".." in path.parts):
        return None
    snapshot.add([path.as_posix()])
    return snapshot.files.get(path.as_posix(), b"")


def _with_results(snapshot: Snapshot, under_review: bool) -> Run:
    summary = _read(snapshot, _SUMMARY)
    data = _read(snapshot, "metrics/data.json")
    if data["format"] > FORMAT:
        raise VeracityError(f"metrics/data.json has format {data['format']}, which needs a newer pupil-veracity")
    accuracies = {
        f"{protocol}.{model}": _read(snapshot, f"metrics/{model}.json")[protocol]
        for protocol in PROTOCOLS
        for model in summary.get(protocol, {})
    }
    others = {"data": summary["data"], "data.observers": data["observers"], "data.trials": data["trials"]}
    if audit := _read_if_there(snapshot, "metrics/audit.json"):
        others |= {"audit.leak": audit["leak"], "audit.p_value": audit["p_value"]}

    run = _inputs(snapshot)
    locked = _read(snapshot, "dvc.lock")["stages"]
    made_from = data.get("made_from", {})
    unrecorded = changed_since_the_run(snapshot, run.params, made_from) if under_review else []
    stale = why_stale(snapshot.files, _read(snapshot, "params.yaml"), _study_yaml(snapshot, run.params), locked, data)
    return replace(
        run,
        trials_hash=data["trials_hash"],
        simulated=data["simulated"],
        accuracies=accuracies,
        others=others,
        stale=(*stale, *unrecorded),
        questions=_questions(snapshot, run.settings),
        commands={name: stage["cmd"] for name, stage in locked.items()},
        made_from=made_from,
    )


def _questions(snapshot: Snapshot, settings: dict[str, Any]) -> dict[str, dict[str, Term]]:
    robustness = _read_if_there(snapshot, "metrics/robustness.json")
    main = _read_if_there(snapshot, "metrics/effect.json")  # format 1 has none
    questions = {"effect": _terms(main, robustness.get("effect", {}), settings)} if main else {}
    for path in sorted(snapshot.files):
        if PurePosixPath(path).match("metrics/questions/*.json"):
            name = PurePosixPath(path).stem
            questions[f"questions.{name}"] = _terms(_read(snapshot, path), robustness.get(name, {}), settings)
    return questions


def _terms(answer: dict[str, Any], robustness: dict[str, Any], settings: dict[str, Any]) -> dict[str, Term]:
    terms = {}
    for name, term in answer.get("terms", {"label": answer}).items():  # format 2 answers `label` alone
        classes = term.get("classes")
        terms[name] = term | {"contrast": " minus ".join(classes) if classes else term.get("contrast")}
        if "question" in answer:
            terms[name]["where"] = answer["question"]["where"]
        if settings:
            terms[name]["onset"] = _stated(settings, _ONSET)
        if settings and re.search(r"\blabel\b", name):
            terms[name]["labelled_by"] = _stated(settings, _LABEL)
        if variants := robustness.get(name):
            terms[name]["robustness"] = f"an effect in {variants['holds']} of {variants['variants']}"
    return terms


def _stated(settings: dict[str, Any], keys: tuple[str, ...]) -> str:
    """The lines of a study.yaml that start with one of `keys`, in words that no other spelling of a list changes."""
    lines = []
    for key in sorted(settings):
        values = settings[key] if isinstance(settings[key], list) else [settings[key]]
        if key.startswith(keys) and settings[key] is not None:
            lines.append(f"{key}: {', '.join(map(str, values))}")
    return "; ".join(lines)


def _read_if_there(snapshot: Snapshot, path: str) -> Any:
    return _read(snapshot, path) if path in snapshot.files else {}


def _read(snapshot: Snapshot, path: str) -> Any:
    if path not in snapshot.files:
        raise VeracityError(f"{snapshot.revision} has no {path}: run `dvc repro` there, and commit what it writes")
    place = f"{path} in {snapshot.revision}"
    if not path.endswith(".json"):
        return Params.load(snapshot.files[path], place)
    try:
        return json.loads(snapshot.files[path])
    except ValueError as error:
        raise VeracityError(f"{place} cannot be read: {error}") from None
