"""The library's two names that only bind a step to the packaged parameters."""

from collections.abc import Mapping
from typing import Any

from veracity.params import Params
from veracity.signals.prepare import Preprocessing
from veracity.simulation import simulate as simulator
from veracity.simulation.kinds import Kind
from veracity.study.study import Study


def simulate(params: Mapping[str, Any] | None = None, kind: Kind | None = None) -> Study:
    """Make the simulated demo study.

    Parameters
    ----------
    params : changes to the values of params.yaml, of which the section `demo` is read.
    kind : another design than the demo's.

    Returns
    -------
    The study, whose channel `truth` holds the pupil without its noise and blinks.

    >>> vr.simulate({"demo.observers": 5, "demo.effect": 0})
    <Study 'simulated': 96 trials of 5 observers at 60 Hz, simulated>
    """
    return simulator.simulate(Params.of(params).typed("demo", simulator.DemoParams), kind)


def clean(study: Study, params: Mapping[str, Any] | None = None) -> Study:
    """Clean a study as the strict protocol does: cut it to one length, repair the blinks, and apply `exclude`.

    Parameters
    ----------
    study : as it was read. It needs no labels. One that is cleaned already is refused other settings of `clean`.
    params : changes to the values of params.yaml, of which the sections `strict`, `clean` and `exclude` are read.

    Returns
    -------
    The usable trials, in the tracker's unit. The others are in `dropped`, each with its reason.

    >>> cleaned = vr.clean(vr.simulate(), {"strict.frames": 45})
    >>> int(cleaned.samples().left.isna().sum()), set(cleaned.trials.frames)
    (0, {45})
    """
    return Preprocessing.of(Params.of(params)).cleaned(study, "strict")
