"""Scale each eye's trace, then average the eyes."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from veracity.params import Section
from veracity.study.study import EYES

FLAT = 0.5  # what min-max makes of a trace that never moves
_NO_RANGE = 1e-9  # of the pupil's size: below it, differences are rounding


class NormalizeParams(Section):
    method: Literal["minmax", "observer", "none"]
    baseline_ms: float = Field(ge=0)


def normalize(trials: pd.DataFrame, rate: float, params: NormalizeParams) -> pd.DataFrame:
    """The usable, cleaned `trials`, with `left_scaled`, `right_scaled` and their mean, `pupil`."""
    scaled = {eye: list(trials[eye]) for eye in EYES}
    if params.method == "minmax":
        scaled = {eye: [minmax(trace) for trace in trials[eye]] for eye in EYES}
    if params.method == "observer":
        for rows in trials.groupby("observer").indices.values():
            _standardise_observer(scaled, rows, trials.iloc[rows])
    if params.baseline_ms:
        frames = max(round(params.baseline_ms * rate / 1000), 1)
        scaled = {eye: [trace - np.median(trace[:frames]) for trace in scaled[eye]] for eye in EYES}
    columns = {f"{eye}_scaled": scaled[eye] for eye in EYES}
    columns["pupil"] = [(left + right) / 2 for left, right in zip(*scaled.values(), strict=True)]
    return trials.assign(**{name: pd.Series(traces, trials.index, object) for name, traces in columns.items()})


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
