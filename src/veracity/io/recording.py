"""What a reader hands on: one file's samples on the tracker's clock, and its messages."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Recording:
    """Values are as the file has them, with NaN where the tracker says that it saw nothing."""

    path: Path
    time: np.ndarray  # (samples,) seconds on the tracker's clock, which jumps where recording paused
    channels: dict[str, np.ndarray]  # (samples,) each: any of `left`, `right`, and gaze as `x` and `y`
    messages: pd.DataFrame  # `time` on the same clock, and `text`
    rate: float | None = None  # if the file states it
    notes: list[str] = field(default_factory=list)
