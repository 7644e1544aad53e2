"""The HDF5 files of PsychoPy's ioHub, which has one form for every tracker. h5py reads them."""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.extras import library
from veracity.io.names import tidy
from veracity.io.recording import BEGIN, END, EYES, Recording, as_messages, mean_of_seen

_TRACKER = "data_collection/events/eyetracker"
_MESSAGES = "data_collection/events/experiment/MessageEvent"
_SESSIONS = "data_collection/session_meta_data"
_OF_SAMPLES = ("session_id", "time", "device_time", "status", "eye")
_OF_EYES = ("pupil_measure1", "pupil_measure1_type", "gaze_x", "gaze_y")
_RIGHT_EYE = 22
# By ioHub's codes. It calls every EyeLink's size an area, 70, even if the tracker measured diameters.
_FACTS = {
    70: {"pupil.unit": "arbitrary"},
    71: {"pupil.measure": "diameter"},
    74: {"pupil.measure": "diameter"},
    77: {"pupil.measure": "diameter", "pupil.unit": "mm"},
}
_ROWS_AT_ONCE = 2**14
_DELAYS_AVERAGED = 256  # samples: enough to steady the delay, and too few for two clocks to drift apart

Fields = dict[str, np.ndarray]


def read_iohub(path: Path, encoding: str = "utf-8") -> Iterator[Recording]:
    """Read an ioHub file.

    Parameters
    ----------
    path : the file.
    encoding : that of its messages.

    Yields
    ------
    A recording for each session, on PsychoPy's clock. Its variables are the session's own, and its code as `session`.
    Each stretch of samples lies between the messages `recording.begin` and `recording.end`.
    """
    h5py = library("h5py", path, "ioHub's files", "export the samples as a table")
    try:
        with h5py.File(path, "r") as file:
            samples = _samples(file, path)
            messages = file[_MESSAGES][:] if _MESSAGES in file else []
            sessions = file[_SESSIONS][:] if _SESSIONS in file else []
    except (OSError, KeyError, RuntimeError) as error:
        raise VeracityError(f"{path}: not a readable HDF5 file ({error}). Was the experiment stopped midway?") from None
    numbers = np.flatnonzero(np.bincount(samples["session_id"]))
    for number in numbers:
        own = samples if len(numbers) == 1 else _rows(samples, samples["session_id"] == number)
        sent = [_message(row, encoding) for row in messages if row["session_id"] == number]
        about = [_variables(row, encoding) for row in sessions if row["session_id"] == number]
        yield _recording(path, own, sent, about[0] if about else {})


def _samples(file: Any, path: Path) -> Fields:
    """The fields that we use, of the table of samples that has rows. One for both eyes comes first."""
    if _TRACKER not in file:
        raise VeracityError(
            f"{path}: it has no {_TRACKER}, so it is not ioHub's record of an eye tracker. "
            "Save the samples as CSV or Parquet, a row a sample"
        )
    filled = [table for name, table in file[_TRACKER].items() if "Sample" in name and len(table)]
    if not filled:
        raise VeracityError(f"{path}: it has no samples. Did the experiment start the tracker's recording?")
    table = max(filled, key=lambda each: "left_pupil_measure1" in each.dtype.names)
    limits.refuse_above(limits.ROWS, len(table), "samples", path)
    names = [name for name in table.dtype.names if name in _OF_SAMPLES or name.endswith(_OF_EYES)]
    if not any(name.endswith("pupil_measure1") for name in names):
        raise VeracityError(f"{path}: its samples have no pupil_measure1")
    fields = {name: np.empty(len(table), table.dtype[name]) for name in names}
    for start in range(0, len(table), _ROWS_AT_ONCE):
        block = table[start : start + _ROWS_AT_ONCE]
        for name, values in fields.items():
            values[start : start + len(block)] = block[name]
    return fields


def _rows(samples: Fields, which: np.ndarray) -> Fields:
    return {name: values[which] for name, values in samples.items()}


def _message(row: np.void, encoding: str) -> tuple[float, str]:
    text = row["text"].decode(encoding, "backslashreplace").strip()
    return float(row["time"]) + float(row["msg_offset"]), text


def _variables(session: np.void, encoding: str) -> dict[str, str]:
    """ioHub keeps a script's own as JSON, which it cuts short if there are many."""
    try:
        own = dict(json.loads(session["user_variables"]))
    except (ValueError, TypeError):
        own = {}
    variables = {tidy(name): tidy(value) for name, value in own.items() if not isinstance(value, dict | list)}
    return {"session": session["code"].decode(encoding, "backslashreplace")} | variables


def _recording(path: Path, samples: Fields, sent: list[tuple[float, str]], variables: dict[str, str]) -> Recording:
    time = samples["time"].astype(float)
    # A tracker sends samples whether or not it sees an eye, so a step beyond the slowest rate is a pause.
    pauses = np.flatnonzero(np.diff(time) > 1 / limits.SLOWEST_HZ) + 1
    bounds = []
    for start, stop in pairwise([0, *pauses, len(time)]):
        time[start:stop] = _steadied(time[start:stop], samples["device_time"][start:stop].astype(float))
        bounds += [(time[start], BEGIN), (time[stop - 1], END)]
    own: Fields = {}
    if "left_pupil_measure1" in samples:
        channels = _of_both_eyes(samples)
        kinds = samples["left_pupil_measure1_type"]
    else:
        channels, own = _of_one_eye(samples)
        kinds = samples["pupil_measure1_type"]
    return Recording(
        path,
        time,
        channels,
        as_messages([*bounds, *sent]),
        sampled=own,
        facts=dict(_FACTS.get(int(kinds.max()), {})),
        variables=variables,
        untracked={eye: ~rows for eye, rows in own.items()},
    )


def _steadied(time: np.ndarray, device_time: np.ndarray) -> np.ndarray:
    """ioHub's times jitter, as each rests on an estimate of its delay. These have the steps of the tracker's clock."""
    if not (np.diff(device_time) > 0).all():
        return time
    width = min(_DELAYS_AVERAGED, len(time))
    whole = len(time) // width * width
    stamps = device_time[:whole].reshape(-1, width)
    differences = time[:whole].reshape(-1, width) - stamps
    return device_time + np.interp(device_time, stamps.mean(axis=1), differences.mean(axis=1))


def _of_both_eyes(samples: Fields) -> Fields:
    """The tens of `status` say that the left eye was lost, and its units that the right was."""
    left = _seen(samples, "left_", samples["status"] // 10 > 0)
    right = _seen(samples, "right_", samples["status"] % 10 > 0)
    gaze = {axis: mean_of_seen(left[axis], right[axis]) for axis in ("x", "y")}
    return {"left": left["pupil"], "right": right["pupil"]} | gaze


def _of_one_eye(samples: Fields) -> tuple[Fields, Fields]:
    """The channels; and each eye's own rows, if both have some. A mean of both eyes is read as the left."""
    channels = _seen(samples, "", samples["status"] > 0)
    pupil = channels.pop("pupil")
    is_right = samples["eye"] == _RIGHT_EYE
    own = {eye: rows for eye, rows in zip(EYES, (~is_right, is_right), strict=True) if rows.any()}
    if len(own) == 1:
        return dict.fromkeys(own, pupil) | channels, {}
    return {eye: np.where(rows, pupil, np.nan) for eye, rows in own.items()}, own


def _seen(samples: Fields, prefix: str, is_lost: np.ndarray) -> Fields:
    """An eye's `pupil`, `x` and `y`, with NaN where it was lost or has no size."""
    names = {"pupil": "pupil_measure1", "x": "gaze_x", "y": "gaze_y"}
    channels = {channel: samples[prefix + name].astype(float) for channel, name in names.items()}
    is_lost = is_lost | ~(channels["pupil"] > 0)
    for values in channels.values():
        values[is_lost] = np.nan
    return channels
