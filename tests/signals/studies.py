"""Studies written out trace by trace, and the preprocessing that the tests vary."""

from pathlib import Path

import numpy as np
import pandas as pd

from veracity.ingest.read import read_study
from veracity.params import Params
from veracity.signals.prepare import Preprocessing
from veracity.study.study import Study


def steps(method="auto", scaling="auto", strict=None, normalize=None, **clean):
    changes = {"clean": {"method": method} | clean, "normalize": {"method": scaling} | (normalize or {})}
    return Preprocessing.of(Params.of(changes | {"strict": strict or {}}))


def study_of(*trials, rate=60, signed=False, **columns):
    """Each trial is a pair of eyes, or one array for both."""
    left, right = zip(*(trial if isinstance(trial, tuple) else (trial, trial) for trial in trials), strict=True)
    names = {"observer": "o", "trial": [str(n) for n in range(len(left))]}
    table = pd.DataFrame(names | {"label": ["ab"[n % 2] for n in range(len(left))]} | columns)
    return Study.of_traces("made", rate, table, {"left": left, "right": right}, signed=signed)


def case(name):
    return read_study(Path(__file__).parents[1] / "cases" / name, 60)


def steady(frames, level=3.5):
    return level + np.random.default_rng(0).uniform(-0.02, 0.02, frames)


def holed(trace, *gaps, value=np.nan):
    trace = trace.copy()
    for start, stop in gaps:
        trace[start:stop] = value
    return trace


def mean_eye(study):
    return ((study.channels["left"] + study.channels["right"]) / 2).reshape(len(study), -1)
