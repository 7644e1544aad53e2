"""EyeLink files, as the tracker wrote them (EDF) or as SR Research's converter did (ASC)."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io.eyelink_asc import read_asc
from veracity.io.eyelink_edf import read_edf
from veracity.io.eyelink_log import BEGIN, END, Log
from veracity.io.recording import Recording

_OFFSET = re.compile(r"([-+]?\d+)\s+(\S.*)", re.DOTALL)


def read_eyelink(path: Path, encoding: str = "utf-8") -> Recording:
    """Read an `.edf`, `.asc` or `.asc.gz` file, whose messages are in `encoding`.

    Blinks are NaN, gaze is the mean of the eyes that were seen, and each stretch of recording lies between the
    messages `recording.begin` and `recording.end`.
    """
    log = read_edf(path) if path.suffix.lower() == ".edf" else read_asc(path)
    if not log.blocks:
        raise VeracityError(
            f"{path}: no samples. Convert the EDF with samples and events. If the samples are in a file of their own, "
            "name that one alone in `files`"
        )
    time = np.concatenate([block.time for block in log.blocks])
    steps = np.diff(time)
    if (steps < 0).any():
        raise VeracityError(
            f"{path}: the clock runs backwards after {time[np.argmax(steps < 0)]:.0f}. Give each session its own file"
        )
    time[1:][steps == 0] += 0.5  # at 2,000 Hz two samples share each millisecond
    texts = [text for _, text in log.messages]
    if texts.count(BEGIN) != texts.count(END):
        log.notes.append(f"{path.name}: a recording lacks its beginning or its end, so the file may be cut or damaged")
    if len(log.pupil_measures) > 1:
        log.notes.append(f"{path.name}: the pupil was measured as an area in some recordings and a diameter in others")
    return Recording(path, time / 1000, _channels(log, time), _messages(log, encoding), log.notes)


def _channels(log: Log, time: np.ndarray) -> dict[str, np.ndarray]:
    eyes = {}
    for eye in sorted({eye for block in log.blocks for eye in block.eyes}):
        parts = [b.eyes[eye] if eye in b.eyes else np.full((3, len(b.time)), np.nan) for b in log.blocks]
        eyes[eye] = values = np.concatenate(parts, axis=1)
        values[:, ~(values[2] > 0)] = np.nan
    for eye, start, end in log.blinks:
        if eye in eyes:
            eyes[eye][:, np.searchsorted(time, start) : np.searchsorted(time, end + 1)] = np.nan
    gaze, *other = (values[:2] for values in eyes.values())
    if other:
        gaze = (np.fmin(gaze, other[0]) + np.fmax(gaze, other[0])) / 2
    return {eye: values[2] for eye, values in eyes.items()} | {"x": gaze[0], "y": gaze[1]}


def _messages(log: Log, encoding: str) -> pd.DataFrame:
    """A number before a message's text says how many milliseconds earlier its event took place."""
    times, texts = [], []
    for time, raw in log.messages:
        text = raw.decode(encoding, "backslashreplace").strip()
        late = _OFFSET.fullmatch(text)
        times.append(time - int(late[1]) if late else time)
        texts.append(late[2] if late else text)
    messages = pd.DataFrame({"time": np.array(times, float) / 1000, "text": pd.array(texts, str)})
    return messages.sort_values("time", kind="stable", ignore_index=True)
