"""What else the classes might differ in, as numbers for each trial."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from veracity.evaluation.effect.responses import Responses
from veracity.study.design import Design

_MOST_KINDS = 50  # of a block or a covariate that is text; rarer ones count as one
# In a covariate's name. The short ones must start a word, as they do in `meanLum` and do not in `volume` or `flight`.
_LUMINANCE = re.compile(r"(?i:lumin|bright|(?<![a-z])(lum|lux|light))|Lum|Lux|Light")


@dataclass(frozen=True)
class Rival:
    name: str
    measures: np.ndarray  # (trials, measures)
    acts: bool  # on the pupil, as light does. Length and blinks matter only where they are seen to go with it
    graded: bool = True  # else the measures mark categories

    def take(self, rows: np.ndarray) -> "Rival":
        return replace(self, measures=self.measures[rows])


def baseline_rival(responses: Responses) -> Rival:
    """The level, then the trend."""
    return _graded("baseline", False, *(each for each in (responses.baselines, responses.trends) if each is not None))


def rivals(responses: Responses, design: Design, window: slice) -> list[Rival]:
    """Those that the study has. Gaze is taken in the `window` of frames where the pupils differ."""
    study, trials = responses.study, responses.study.trials
    found = [_graded("length", False, trials["length"])]
    if _has(trials, "order"):
        sessions = trials["order"].groupby(design.codes["observer"])
        found.append(_graded("order", True, (sessions.rank() - 0.5) / sessions.transform("count")))
    if "block" in design.codes:
        found.append(_categories("block", _block_places(trials)))
    found.append(baseline_rival(responses))
    found.append(_graded("missing", False, study.channels["repaired"].reshape(len(study), -1).mean(axis=1)))
    found.append(_graded("noise", False, trials["noise"]))
    if gaze := _gaze(responses, design, window):
        found.append(_graded("gaze", True, *gaze))
    for name in study.covariates:
        if _has(trials, name):
            numeric = pd.api.types.is_numeric_dtype(trials[name])
            found.append(_graded(name, True, trials[name]) if numeric else _categories(name, trials[name]))
    return found


def unchecked(responses: Responses, design: Design, checked: list[str]) -> list[str]:
    """What the study does not say, and so no control can rule out."""
    names, unnamed = {name.lower() for name in checked}, not {"stimulus", "source"} & set(design.codes)
    lacks = {
        "no stimulus is named, so a difference may belong to these stimuli alone": unnamed,
        "too few sources to speak of new ones": "source" in design.codes and design.material == "stimulus",
        "no order of trials": "order" not in names,
        "no gaze": "gaze" not in names,
        "no luminance": not any(map(_LUMINANCE.search, checked)),
        "nothing before the onset": responses.onset == 0,
    }
    empty = [f"no values of {name}" for name in responses.study.covariates if name.lower() not in names]
    return [words for words, lacking in lacks.items() if lacking] + empty


def _has(trials: pd.DataFrame, column: str) -> bool:
    return column in trials and bool(trials[column].notna().any())


def _graded(name: str, acts: bool, *measures: "np.ndarray | pd.Series") -> Rival:
    """An unknown value counts as the mean."""
    values = np.column_stack([np.asarray(measure, float) for measure in measures])
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / known.sum(axis=0).clip(1)
    return Rival(name, np.where(known, values, means), acts)


def _categories(name: str, values: pd.Series) -> Rival:
    codes = pd.factorize(values, sort=True, use_na_sentinel=False)[0]
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_KINDS]
    return Rival(name, (codes[:, None] == commonest).astype(float), acts=True, graded=False)


def _block_places(trials: pd.DataFrame) -> pd.Series:
    """First, second and so on where the order is known, since a block's name may be only that of its class."""
    if not _has(trials, "order"):
        return trials["block"]
    starts = trials.groupby(["observer", "block"], dropna=False)["order"].transform("min")
    return starts.groupby(trials["observer"].to_numpy()).rank(method="dense")


def _gaze(responses: Responses, design: Design, window: slice) -> list[np.ndarray]:
    """Where each trial's gaze is, how far that is from the observer's usual place, and where it was at the baseline."""
    study, observers = responses.study, design.codes["observer"]
    seen = study.channels["repaired"].reshape(len(study), -1) < 1
    columns = {}
    for axis in ("x", "y"):
        if axis in study.channels and np.isfinite(study.channels[axis]).any():
            gaze = study.channels[axis].reshape(seen.shape)
            for when, frames in (("now", window), ("before", responses.baseline_frames)):
                known = seen[:, frames] & np.isfinite(gaze[:, frames])
                counts = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
                columns[f"{axis} {when}"] = gaze[:, frames].sum(axis=1, where=known) / counts
    if not columns:
        return []
    places = pd.DataFrame(columns)
    away = places - places.groupby(observers).transform("median")
    distance = np.sqrt(np.square(away.filter(like="now").to_numpy()).sum(axis=1))
    return [*places.to_numpy().T, distance]
