"""Tables with a pupil on every second or third row only. The other rows hold a code, and are no lost samples."""

from dataclasses import replace

import numpy as np

from veracity.io.recording import EYES, Recording

FEWEST_SIZES = 10  # fewer can alternate by chance
MOST_ADJACENT = 0.1  # the share of the sizes that may follow another at once
MOST_CODES = 3
LONGEST_STEP = 10  # rows
REGULAR = 0.8  # the share of the steps that must be the usual one


def without_filler_rows(recording: Recording) -> Recording:
    """A table's recording, in which an eye's samples are only its rows with a size, if those come at a slower beat."""
    eyes = [eye for eye in EYES if eye in recording.sampled]
    has_size = {eye: recording.channels[eye] > 0 for eye in eyes}
    sparse = {eye: has_size[eye] for eye in eyes if _is_sparse(recording, eye, has_size[eye])}
    if not sparse:
        return recording
    beat = next(iter(sparse.values()))
    own = {eye: sparse.get(eye, recording.sampled[eye] if has_size[eye].any() else beat) for eye in eyes}
    fullest = max(own.values(), key=np.count_nonzero)
    return replace(recording, sampled=dict.fromkeys(recording.sampled, fullest) | own)


def _is_sparse(recording: Recording, eye: str, has_size: np.ndarray) -> bool:
    own = recording.sampled[eye]
    seen = has_size[own]
    count = np.count_nonzero(seen)
    adjacent = np.count_nonzero(seen[1:] & seen[:-1])
    if count < FEWEST_SIZES or adjacent >= MOST_ADJACENT * count:
        return False
    codes = np.unique(recording.channels[eye][own][~seen])
    steps = np.diff(np.flatnonzero(seen))
    usual = np.median(steps)
    return bool(len(codes) <= MOST_CODES and usual <= LONGEST_STEP and (steps == usual).mean() > REGULAR)
