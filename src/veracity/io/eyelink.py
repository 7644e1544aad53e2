"""EyeLink files, as the tracker wrote them (EDF) or as SR Research's converter did (ASC)."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from veracity.errors import VeracityError
from veracity.io.eyelink_asc import read_asc
from veracity.io.eyelink_edf import SIGNATURE, read_edf
from veracity.io.eyelink_log import Log
from veracity.io.messages import without_offsets
from veracity.io.packed import unpacked
from veracity.io.recording import BEGIN, END, Recording, as_messages, mean_of_seen

_PUPIL = 2  # its row in a block, after x and y
_ASC_LINE = re.compile(rb"^(\*\* |MSG\s|START\s|[\d.]+\t +[-\d.]+\t)", re.MULTILINE)
_HOST_VERSION = re.compile(r"EYELINK II (?:CL )?v(\d+)", re.IGNORECASE)
_MODELS = {"2": "EyeLink II", "4": "EyeLink 1000", "5": "EyeLink 1000 Plus", "6": "EyeLink Portable Duo"}


def diameter_of_area(area: np.ndarray) -> np.ndarray:
    """What an EyeLink would have recorded as DIAMETER, for what it recorded as AREA.

    SR Research's manual of its EyeLink plugin for OpenSesame, under "Pupil Size", gives the relation as
    DIAMETER = 256 * SQRT(AREA / PI).
    """
    return 256 * np.sqrt(area / np.pi)


def area_of_diameter(diameter: np.ndarray) -> np.ndarray:
    """The inverse of `diameter_of_area`."""
    return np.pi * (diameter / 256) ** 2


def model_name(preamble: str) -> str | None:
    """Every model since the EyeLink II has that name in its files. The version of its software tells which it is."""
    if version := _HOST_VERSION.search(preamble):
        return _MODELS.get(version[1], "EyeLink")
    return None


def is_eyelink(path: Path) -> bool:
    """Whether the file's name and its first lines are those of an EDF or ASC file."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".edf":
        return unpacked(path, len(SIGNATURE)) == SIGNATURE
    return suffix == ".asc" and bool(_ASC_LINE.search(unpacked(path, 2**12)))


def read_eyelink(
    path: Path, encoding: str = "utf-8", *, offsets: bool = True, patterns: Sequence[str] = ()
) -> Recording:
    """Read an `.edf`, `.asc` or `.asc.gz` file.

    Parameters
    ----------
    path : the file.
    encoding : that of its messages.
    offsets : whether a number before a message's text says how many milliseconds late the message was.
    patterns : the messages that are looked for. A number that one of them spells out is no offset.

    Returns
    -------
    A recording in which blinks are NaN, gaze is the mean of the eyes that were seen, and each stretch of samples lies
    between the messages `recording.begin` and `recording.end`.
    """
    log = read_edf(path) if path.suffix.lower() == ".edf" else read_asc(path)
    if not log.blocks:
        raise VeracityError(
            f"{path}: no samples. Convert the EDF with samples and events. If the samples are in a file of their own, "
            "name that one alone in `files`"
        )
    time = _clock(log, path)
    channels = _channels(log, time)
    sent = [(time, text.decode(encoding, "backslashreplace").strip()) for time, text in log.messages]
    messages, taken = without_offsets(sent, 1, patterns) if offsets else (as_messages(sent), {})
    messages["time"] /= 1000
    if (messages["text"] == BEGIN).sum() != (messages["text"] == END).sum():
        log.notes.append(f"{path.name}: a recording lacks its beginning or its end, so the file may be cut or damaged")

    tracker = model_name(log.preamble.decode("ascii", "replace"))
    facts = {"tracker": tracker or "EyeLink", "pupil.unit": "arbitrary"}
    measures = {measure for _, measure in log.measures}
    if len(measures) == 1:
        facts["pupil.measure"] = measures.pop()
    elif measures:
        facts["pupil.measure"] = "diameter"
        _convert_areas(channels, log, time)
        log.notes.append(f"{path.name}: some recordings measured the pupil's area, which is converted to diameter")
    untracked = {eye: rows for eye in _eyes(log) if (rows := _untracked(log, eye)).any()}
    return Recording(path, time / 1000, channels, messages, log.notes, facts=facts, offsets=taken, untracked=untracked)


def _clock(log: Log, path: Path) -> np.ndarray:
    time = np.concatenate([block.time for block in log.blocks])
    steps = np.diff(time)
    if (steps < 0).any():
        last = time[np.argmax(steps < 0)]
        raise VeracityError(f"{path}: the clock runs backwards after {last:.0f}. Give each session its own file")
    time[1:][steps == 0] += 0.5  # at 2,000 Hz two samples share each millisecond
    return time


def _eyes(log: Log) -> list[str]:
    return sorted({eye for block in log.blocks for eye in block.eyes})


def _untracked(log: Log, eye: str) -> np.ndarray:
    lacks_eye = [eye not in block.eyes for block in log.blocks]
    return np.repeat(lacks_eye, [len(block.time) for block in log.blocks])


def _channels(log: Log, time: np.ndarray) -> dict[str, np.ndarray]:
    eyes = {eye: _samples(log, eye) for eye in _eyes(log)}
    for eye, start, end in log.blinks:
        if eye in eyes:
            first = np.searchsorted(time, start)
            stop = np.searchsorted(time, end + 1)
            eyes[eye][:, first:stop] = np.nan
    gazes = [values[:_PUPIL] for values in eyes.values()]
    x, y = mean_of_seen(*gazes) if len(gazes) == 2 else gazes[0]
    pupils = {eye: values[_PUPIL] for eye, values in eyes.items()}
    return pupils | {"x": x, "y": y}


def _samples(log: Log, eye: str) -> np.ndarray:
    """(3, samples): x, y and pupil, which are all NaN where the pupil has no size."""
    parts = []
    for block in log.blocks:
        parts.append(block.eyes[eye] if eye in block.eyes else np.full((3, len(block.time)), np.nan))
    values = np.concatenate(parts, axis=1)
    is_seen = values[_PUPIL] > 0
    values[:, ~is_seen] = np.nan
    return values


def _convert_areas(channels: dict[str, np.ndarray], log: Log, time: np.ndarray) -> None:
    starts = [start for start, _ in log.measures]
    are_areas = np.array([measure == "area" for _, measure in log.measures])
    recording = np.searchsorted(starts[1:], time, side="right")
    is_area = are_areas[recording]
    for eye in _eyes(log):
        channels[eye][is_area] = diameter_of_area(channels[eye][is_area])
