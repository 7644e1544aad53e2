"""What else a term might go with, as numbers for each trial."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from veracity.describe.luminance import is_luminance
from veracity.stats.design_matrix import Comparison
from veracity.stats.question import Question
from veracity.stats.responses import Responses
from veracity.stats.selection import LENGTH
from veracity.stats.variables import PLACE, as_text, is_known, is_number, previous

_MOST_KINDS = 50  # of a block or a covariate that is text; rarer ones count as one


@dataclass(frozen=True)
class Confound:
    name: str
    measures: np.ndarray  # (trials, measures)


def adjustable(question: Question, points: slice) -> list[Confound]:
    """What can act on the measured pupil, and so gets terms in a fit. Gaze is taken in the `points` of the size."""
    responses = question.responses
    trials = responses.trials
    found = []
    if PLACE in trials:
        place = _numbers(trials[PLACE]) - 0.5
        found.append(Confound("order", np.hstack([place, place**2, place**3])))
    if _has(trials, "block"):
        found.append(Confound("block", _categories(_block_places(trials))))
    found.append(Confound("missing", _share_repaired(responses)))
    if gaze := _gaze(question, points):
        found.append(Confound("gaze", np.hstack([_numbers(each) for each in gaze])))
    found += [Confound(name, _columns(trials[name])) for name in responses.study.covariates if _has(trials, name)]
    return [confound for confound in found if confound.name not in _in_model(question)]


def crossed(confound: Confound, comparison: Comparison) -> Confound:
    """To make an interaction, a confound can stand in for one of its variables and act differently by the others."""
    if len(comparison.codes) == 1:
        return confound
    centred = confound.measures - confound.measures.mean(axis=0)
    others = combinations(comparison.codes, len(comparison.codes) - 1)
    products = [centred * np.prod(codes, axis=0)[:, None] for codes in others]
    return Confound(confound.name, np.hstack([confound.measures, *products]))


def described(question: Question) -> list[Confound]:
    """What may follow from the condition as the response does, so that allowing for it would remove a real effect."""
    responses = question.responses
    length_ms = responses.trials[LENGTH] * 1000 / responses.study.rate
    measures = {"baseline": responses.baselines, "length": length_ms, "noise": responses.trials["noise"]}
    return [Confound(name, _numbers(values)) for name, values in measures.items() if name not in _in_model(question)]


def previous_trial(question: Question, term: str) -> Confound | None:
    """The term's variables in the trial before, if the order is known."""
    trials = question.responses.trials
    columns = []
    for predictor in question.model.matrix.terms[term]:
        if (name := previous(predictor.column)) in trials:
            columns.append(_categories(trials[name]) if predictor.levels else _numbers(trials[name]))
    return Confound("previous", np.hstack(columns)) if columns else None


def unchecked(question: Question) -> list[str]:
    """What the study does not say, and so no control can rule out."""
    responses = question.responses
    study = responses.study
    trials = responses.trials
    allowed_for = [*study.covariates, *(predictor.column for predictor in question.model.matrix.predictors)]
    order = study.facts.get("order")
    lacks = {
        "no order of trials": PLACE not in trials,
        "the order of trials is assumed": order is not None and order.source == "assumed" and PLACE in trials,
        "no gaze": not _gaze_axes(responses),
        "no luminance": not any(map(is_luminance, allowed_for)),
        "nothing before the onset": not trials["onset"].median(),
    }
    empty = [f"no values of {name}" for name in study.covariates if not _has(trials, name)]
    return [*question.limits, *(words for words, lacking in lacks.items() if lacking), *empty]


def _in_model(question: Question) -> set[str]:
    model = question.model
    return {predictor.column for predictor in model.matrix.predictors} | {grouping.name for grouping in model.random}


def _has(trials: pd.DataFrame, column: str) -> bool:
    return column in trials and bool(is_known(trials[column]).any())


def _columns(values: pd.Series) -> np.ndarray:
    return _numbers(values) if is_number(values) else _categories(values)


def _numbers(values: "np.ndarray | pd.Series") -> np.ndarray:
    """One column, in which an unknown value counts as the mean."""
    numbers = np.asarray(values, float)
    known = np.isfinite(numbers)
    return np.where(known, numbers, numbers[known].mean() if known.any() else 0)[:, None]


def _categories(values: pd.Series) -> np.ndarray:
    """A column of ones and zeros for each value."""
    codes = pd.factorize(as_text(values), sort=True)[0]
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_KINDS]
    return (codes[:, None] == commonest).astype(float)


def _block_places(trials: pd.DataFrame) -> pd.Series:
    """First, second and so on where the order is known, since a block's name may be only that of its condition."""
    if PLACE not in trials:
        return trials["block"]
    starts = trials.groupby(["observer", "block"], dropna=False)[PLACE].transform("min")
    return starts.groupby(trials["observer"].to_numpy()).rank(method="dense")


def _share_repaired(responses: Responses) -> np.ndarray:
    study = responses.study
    return _numbers(np.add.reduceat(study.channels["repaired"], study.offsets[:-1], dtype=float) / study.lengths)


def _gaze_axes(responses: Responses) -> list[str]:
    channels = responses.study.channels
    return [axis for axis in ("x", "y") if axis in channels and np.isfinite(channels[axis]).any()]


def _gaze(question: Question, points: slice) -> list[np.ndarray]:
    """Where each trial's gaze is, where it was at the baseline, and how far it is from its observer's usual place."""
    responses = question.responses
    axes = _gaze_axes(responses)
    if not axes:
        return []
    now = [responses.seen_mean(axis, responses.frames(points)) for axis in axes]
    before = [responses.seen_mean(axis, responses.baseline_frames, from_onset=True) for axis in axes]
    places = pd.DataFrame(np.column_stack(now))
    usual = places.groupby(question.model.observers.codes).transform("median")
    return [*now, *before, np.linalg.norm(places - usual, axis=1)]
