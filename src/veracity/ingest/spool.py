"""Frames wait on disk until every trial's place is known, so that reading takes no more memory for more observers."""

from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np

from veracity.errors import VeracityError
from veracity.sequences import ranges

_WORTH_A_FILE = 100_000  # bytes

Spooled = np.ndarray | Path


def spool(frames: np.ndarray, folder: Path) -> Spooled:
    if frames.nbytes < _WORTH_A_FILE:
        return frames
    path = folder / uuid4().hex
    try:
        path.write_bytes(frames.data)
    except OSError as error:
        raise VeracityError(f"{folder.parent}: the study's frames cannot be kept here: {error.strerror}") from None
    return path


def unspool(frames: Spooled) -> np.ndarray:
    return np.fromfile(frames) if isinstance(frames, Path) else frames


@dataclass(frozen=True)
class SpooledChannel:
    """One channel of a study, still in the parts that it was read in. The arrays have an entry for each trial."""

    parts: list[Spooled | None]  # None where a part lacks the channel
    part: np.ndarray
    start_in_part: np.ndarray
    start_in_study: np.ndarray  # ascending
    frames: np.ndarray
    size: int  # with the gaps, which no part holds

    def __getitem__(self, stretch: slice) -> np.ndarray:
        """The frames of some whole trials."""
        start, stop, _ = stretch.indices(self.size)
        values = np.full(stop - start, np.nan)
        trials = np.arange(*np.searchsorted(self.start_in_study, [start, stop]))
        trials = trials[np.argsort(self.part[trials], kind="stable")]
        for own in np.split(trials, np.flatnonzero(np.diff(self.part[trials])) + 1):
            if (source := self.parts[self.part[own[0]]]) is not None:
                frames = self.frames[own]
                places = ranges(self.start_in_study[own] - start, frames)
                values[places] = unspool(source)[ranges(self.start_in_part[own], frames)]
        return values
