"""Whatever a model is handed, as a study that is ready for it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.params import Params, Protocol
from veracity.signals.losses import check_classes_remain
from veracity.signals.prepare import Preprocessing
from veracity.study.study import EYES, Study


def is_prepared(study: Study) -> bool:
    return "pupil" in study.channels


def prepared(study: Study, protocol: Protocol, params: Params) -> Study:
    """A labelled study, ready to train on."""
    study.check_labels()
    if study.trials["label"].nunique() < 2:
        raise VeracityError(f"{study.name}: it has fewer than two classes, so it cannot be trained on")
    if is_prepared(study):
        return study
    if protocol == "paper" and "repaired" in study.channels:
        raise VeracityError(f"{study.name}: it is cleaned already, but the paper protocol needs it as it was read")
    study = Preprocessing.of(params).prepare(study, protocol)
    check_classes_remain(study)
    return study


def as_study(X: Any) -> Study:
    """A study indexed by position. An array's rows are taken for one observer's traces, cleaned and scaled."""
    if isinstance(X, Study):
        return replace(X, trials=X.trials.reset_index(drop=True))
    from sklearn.utils import check_array

    traces = check_array(X, dtype=np.float32)
    same = dict.fromkeys(["pupil", *EYES, *(f"{eye}_scaled" for eye in EYES)], traces)
    trials = pd.DataFrame({f"{eye}_used": True for eye in EYES} | {"baseline": 0.0}, range(len(traces)))
    return Study.of_traces(
        "the array", Params.of()["ingest"]["rate"], trials, same | {"repaired": 0 * traces}, signed=True
    )


def prepare_for_fit(study: Study) -> tuple[Preprocessing | None, Study]:
    """The preprocessing comes back with all that it took from the study fixed, for `prepare_for_predict`."""
    if is_prepared(study):
        return None, study
    preprocessing = Preprocessing.of(Params.of()).fixed_for(study)
    return preprocessing, preprocessing.prepare(study, "strict")


def prepare_for_predict(study: Study, preprocessing: Preprocessing | None) -> Study:
    if is_prepared(study) != (preprocessing is None):
        raise ValueError("predict needs what fit was given: both arrays of ready traces, or both studies")
    if preprocessing is None:
        return study
    cleaned = preprocessing.cleaned(study, "strict")
    return preprocessing.prepare(cleaned, "strict") if len(cleaned) else cleaned
