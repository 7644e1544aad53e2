"""Studies written out trace by trace, and the preprocessing that the tests vary."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.describe.fact import Fact
from veracity.ingest.read import read_study
from veracity.params import Params
from veracity.signals.prepare import Preprocessing
from veracity.study.study import Study

RISE = (1 - np.cos(np.pi * (np.arange(-20, 100) / 60).clip(0, 1))) / 2


def steps(method="auto", scaling="auto", strict=None, normalize=None, exclude=None, **clean):
    changes = {"clean": {"method": method} | clean, "normalize": {"method": scaling} | (normalize or {})}
    return Preprocessing.of(Params.of(changes | {"strict": strict or {}, "exclude": exclude or {}}))


def study_of(*trials, rate=60, signed=False, **columns):
    """Each trial is a pair of eyes, or one array for both."""
    left, right = zip(*(trial if isinstance(trial, tuple) else (trial, trial) for trial in trials), strict=True)
    names = {"observer": "o", "trial": [str(n) for n in range(len(left))]}
    table = pd.DataFrame(names | {"label": ["ab"[n % 2] for n in range(len(left))]} | columns)
    return Study.of_traces("made", rate, table, {"left": left, "right": right}, signed=signed)


def of_sizes(*sizes, **facts):
    """An observer of each size, whose pupil grows by a tenth. `facts` are stated, as under `pupil` in study.yaml."""
    study = study_of(*(size * (1 + 0.1 * RISE) for size in sizes), observer=[f"s{n}" for n in range(len(sizes))])
    return stating(study, **facts)


def stating(study, **facts):
    return replace(study, facts={f"pupil.{name}": Fact(value, "stated") for name, value in facts.items()})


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
