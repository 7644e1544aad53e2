"""What every experiment does: cross-validate a network on the study, and sum up its fits."""

from typing import Any

from stages.paths import STUDY
from veracity.evaluation.crossval import cross_validate
from veracity.evaluation.results import CURVES, CrossValidation
from veracity.evaluation.scores import Scores
from veracity.evaluation.training import Training
from veracity.params import PROTOCOLS, Params, Protocol
from veracity.study.store import load_study


def run_protocols(
    model: str, params: Params, label: str, protocols: tuple[Protocol, ...] = PROTOCOLS
) -> dict[Protocol, CrossValidation]:
    study = load_study(STUDY)
    return {p: cross_validate(study, model, p, params, curves=True, progress=f"{label}, {p}") for p in protocols}


def summarise(results: dict[Protocol, CrossValidation], epochs: int) -> dict[str, Any]:
    return {protocol: _summary(result, epochs) for protocol, result in results.items()}


def _summary(result: CrossValidation, epochs: int) -> dict[str, Any]:
    tested = [fold.curves[:, CURVES.index("test_accuracy")] for fold in result.folds if fold.curves is not None]
    highest = {"highest_of_all": float(max(map(max, tested)))}
    return Scores.of(result).model_dump() | Training.of(result, epochs).model_dump() | highest
