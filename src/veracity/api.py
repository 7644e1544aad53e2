"""The library's two names that only bind a step to the packaged parameters."""

from collections.abc import Mapping
from typing import Any

from veracity.params import Params
from veracity.signals.prepare import Preprocessing
from veracity.simulation import simulate as simulator
from veracity.simulation.kinds import Kind
from veracity.study.study import Study


def simulate(params: Mapping[str, Any] | None = None, kind: Kind | None = None) -> Study:
    """The simulated demo study. `params` changes values of params.yaml, and `kind` the study's design.

    >>> vr.simulate({"demo.observers": 5, "demo.effect": 0})
    <Study 'simulated': 96 trials of 5 observers at 60 Hz, simulated>
    """
    return simulator.simulate(Params.of(params).typed("demo", simulator.DemoParams), kind)


def clean(study: Study, params: Mapping[str, Any] | None = None) -> Study:
    """The study as the strict protocol cleans it, in the tracker's unit: cut to one length, with blinks repaired.

    Trials that cannot be used move to `dropped`, with the reason. `params` changes values of params.yaml.

    >>> cleaned = vr.clean(vr.simulate(), {"strict.frames": 45})
    >>> int(cleaned.samples().left.isna().sum()), set(cleaned.trials.frames)
    (0, {45})
    """
    return Preprocessing.of(Params.of(params)).cleaned(study, "strict")
