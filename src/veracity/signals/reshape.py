"""From a table of scaled trials to the arrays that the models read."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pydantic import Field

from veracity.params import Section
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Design, Examples
from veracity.signals.features import to_windows


class ReshapeParams(Section):
    window: int = Field(ge=1, le=10_000)


def reshape(trials: pd.DataFrame, params: ReshapeParams, features: pd.DataFrame | None = None) -> Dataset:
    """`trials` is indexed by each trial's row in the ingested table."""
    pupil = Sequences.of(trials.pupil)
    table = None
    if features is not None:
        values = features.drop(columns=["observer", "stimulus", "label"]).to_numpy(float)
        table = Examples(_design(features, np.full(len(features), -1)), Sequences.of_vectors(values))
    return Dataset(
        design=_design(trials, trials.index.to_numpy()),
        pupil=pupil,
        windows=to_windows(pupil, params.window),
        eyes=_pairs(trials.left_scaled, trials.right_scaled),
        cleaned=_pairs(trials.left, trials.right),
        repaired=Sequences.of(trials.repaired),
        eyes_used=trials[["left_used", "right_used"]].to_numpy(bool),
        table=table,
    )


def _design(rows: pd.DataFrame, trials: np.ndarray) -> Design:
    (classes, labels), (_, observers), (stimulus_names, stimuli) = (
        np.unique(rows[name].to_numpy(str), return_inverse=True) for name in ("label", "observer", "stimulus")
    )
    if (rows.stimulus == "").all():
        return Design(classes, labels, observers, stimuli - 1, trials)
    return Design(classes, labels, observers, stimuli, trials, stimulus_names)


def _pairs(left: Iterable[np.ndarray], right: Iterable[np.ndarray]) -> Sequences:
    return Sequences.of(np.column_stack(pair) for pair in zip(left, right, strict=True))
