"""What a reader hands on: named trials, and each eye's valid samples at the times they were taken."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Samples:
    """One eye's valid samples, in order of trial and then of time. Each array is (samples,)."""

    trial: np.ndarray
    seconds: np.ndarray  # since the trial's first sample, valid or not
    pupil: np.ndarray


@dataclass(frozen=True)
class Recording:
    """`trials` has a `Study`'s names and `has_` columns, then `duration` and sampling `period` in seconds."""

    rate: float
    trials: pd.DataFrame
    eyes: dict[str, Samples]
    features: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
