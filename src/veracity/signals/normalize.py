"""Scale each eye's trace, then average the eyes."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from veracity.params import Protocol, Section
from veracity.study.study import EYES, Study

FLAT = 0.5  # what min-max makes of a trace that never moves
_NO_RANGE = 1e-9  # of the pupil's size: below it, differences are rounding


class NormalizeParams(Section):
    method: Literal["minmax", "observer", "none"]
    baseline_ms: float = Field(ge=0)


def normalize(study: Study, protocol: Protocol, params: NormalizeParams) -> Study:
    """The cleaned `study`, with the channels `left_scaled`, `right_scaled` and their mean, `pupil`."""
    scaled = {eye: study.traces(eye) for eye in EYES}
    if params.method == "minmax":
        scaled = {eye: [minmax(trace) for trace in scaled[eye]] for eye in EYES}
    if params.method == "observer":
        for rows in study.trials.groupby("observer").indices.values():
            _standardise_observer(scaled, rows, study.trials.iloc[rows])
    if params.baseline_ms:
        frames = max(round(params.baseline_ms * study.rate / 1000), 1)
        scaled = {eye: [trace - np.median(trace[:frames]) for trace in scaled[eye]] for eye in EYES}
    left, right = (np.concatenate([np.empty(0), *scaled[eye]]) for eye in EYES)
    channels = {"left_scaled": left, "right_scaled": right, "pupil": (left + right) / 2}
    return replace(study, channels={**study.channels, **channels})


def minmax(trace: np.ndarray) -> np.ndarray:
    low, high = trace.min(), trace.max()
    return (trace - low) / (high - low) if high - low > _NO_RANGE * high else np.full(len(trace), FLAT)


def _standardise_observer(traces: dict[str, list[np.ndarray]], rows: np.ndarray, trials: pd.DataFrame) -> None:
    """Eyes differ in size, so each is scaled by its own samples, and stands in only after that."""
    used = {eye: trials[f"{eye}_used"].to_numpy() for eye in EYES}
    for eye in EYES:
        if used[eye].any():
            samples = np.concatenate([traces[eye][row] for row in rows[used[eye]]])
            mean, deviation = samples.mean(), samples.std()
            for row in rows[used[eye]]:
                traces[eye][row] = (traces[eye][row] - mean) / (deviation if deviation > _NO_RANGE * mean else 1)
    for eye, other in (EYES, EYES[::-1]):
        for row in rows[~used[eye]]:
            traces[eye][row] = traces[other][row]
