"""What an EyeLink file holds, in either of its forms. Times are the tracker's milliseconds."""

from dataclasses import dataclass, field

import numpy as np

BEGIN, END = b"recording.begin", b"recording.end"


@dataclass(frozen=True)
class Block:
    """Samples that were recorded with the same settings."""

    time: np.ndarray  # (samples,)
    eyes: dict[str, np.ndarray]  # (3, samples) for `left`, `right` or both: x, y and pupil


@dataclass(frozen=True)
class Log:
    blocks: list[Block] = field(default_factory=list)
    messages: list[tuple[float, bytes]] = field(default_factory=list)
    blinks: list[tuple[str, float, float]] = field(default_factory=list)  # the eye, its first and its last sample
    pupil_measures: set[object] = field(default_factory=set)  # area, diameter or both
    notes: list[str] = field(default_factory=list)
