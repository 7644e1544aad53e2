"""What an EyeLink file holds, in either of its forms. Times are the tracker's milliseconds."""

from dataclasses import dataclass, field

import numpy as np

from veracity.io.recording import BEGIN, END


@dataclass(frozen=True)
class Block:
    """Samples that were recorded with the same settings."""

    time: np.ndarray  # (samples,)
    eyes: dict[str, np.ndarray]  # (3, samples) for `left`, `right` or both: x, y and pupil


@dataclass(frozen=True)
class Log:
    preamble: bytes
    blocks: list[Block] = field(default_factory=list)
    messages: list[tuple[float, bytes]] = field(default_factory=list)
    blinks: list[tuple[str, float, float]] = field(default_factory=list)  # the eye, its first and its last sample
    measures: list[tuple[float, str]] = field(default_factory=list)  # from when the pupil is an area or a diameter
    notes: list[str] = field(default_factory=list)

    def add_bound(self, time: float, *, begins: bool) -> None:
        """Recording starts or stops."""
        text = BEGIN if begins else END
        self.messages.append((time, text.encode()))

    def add_input(self, time: float, code: int) -> None:
        """The input port has a new value, as when a trigger arrives."""
        self.messages.append((time, b"INPUT %d" % code))
