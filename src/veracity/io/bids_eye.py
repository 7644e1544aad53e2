"""One file of samples in a BIDS dataset, with the tracker's own events beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io import bids_files
from veracity.io.bids_files import described, numbers
from veracity.io.layouts import Bids
from veracity.io.names import matches, tidy
from veracity.io.recording import in_stretches
from veracity.io.table import GOOD
from veracity.io.units import PER_SECOND, time_unit


@dataclass(frozen=True)
class EyeFile:
    samples: pd.DataFrame  # `time`, and any of `left`, `right`, `x` and `y`
    messages: list[tuple[float, str]]  # the tracker's
    rate: float
    notes: list[str]


@dataclass(frozen=True)
class _Clock:
    """A file's rows, and its timestamps, on the clock of the run's events."""

    time: np.ndarray
    rate: float
    first_stamp: float
    per_second: float  # the timestamps' steps; the rate, if there are none

    def of_stamps(self, stamps: np.ndarray) -> np.ndarray:
        return self.time[0] + (stamps - self.first_stamp) / self.per_second

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        """Rows before the first and after the last follow at the same rate."""
        nearest = np.clip(np.nan_to_num(rows), 0, len(self.time) - 1).astype(int)
        return self.time[nearest] + (rows - nearest) / self.rate


def read_eye_file(path: Path, sidecar: dict[str, Any], pupils: dict[str, str], layout: Bids) -> EyeFile:
    """Read the columns that `pupils` names for each eye, and the gaze. Blinks and invalid samples are NaN."""
    table = bids_files.read_table(path, sidecar["Columns"])
    notes: list[str] = []
    clock = _clock(table, sidecar, layout.columns.time, path, notes)
    gaze = {axis: name for axis, name in (("x", layout.columns.x), ("y", layout.columns.y)) if name in table}
    for role in {"time", "x", "y"} & layout.columns.model_fields_set:
        bids_files.column(table, getattr(layout.columns, role), path)
    channels = {channel: numbers(table, name, path).astype(float) for channel, name in (pupils | gaze).items()}
    for eye in pupils:
        if flag := getattr(layout.columns, f"{eye}_valid"):
            flags = bids_files.column(table, flag, path)
            good = [value for value in flags.dropna().unique() if matches(tidy(value), layout.valid or GOOD)]
            channels[eye][~flags.isin(good)] = np.nan
    blinking, messages = _tracker_events(path, table, clock, layout.columns.time)
    if "blink" in table:
        blinking |= numbers(table, "blink", path) == 1
    for values in channels.values():
        values[blinking] = np.nan
    return EyeFile(pd.DataFrame(channels | {"time": clock.time}, copy=False), messages, clock.rate, notes)


def _clock(table: pd.DataFrame, sidecar: dict[str, Any], column: str, path: Path, notes: list[str]) -> _Clock:
    rate = sidecar.get("SamplingFrequency")
    start = sidecar.get("StartTime")
    if not (isinstance(rate, int | float) and rate > 0 and isinstance(start, int | float)):
        raise VeracityError(f"{path}: its sidecar must give SamplingFrequency and StartTime, as numbers")
    if table.empty:
        raise VeracityError(f"{path}: no samples")
    if column not in table:
        return _Clock(start + np.arange(len(table)) / rate, rate, 0, rate)
    stamps = numbers(table, column, path)
    steps = np.diff(stamps)
    if not (steps >= 0).all():
        raise VeracityError(f"{path}, row {np.argmin(steps >= 0) + 2}: the timestamp is absent or goes back")
    stated = time_unit(described(sidecar, column, "Units"))
    per_second = PER_SECOND[stated] if stated else _per_second(stamps, rate)
    if start > per_second > 1 and abs(start - stamps[0]) < per_second:
        notes.append(f"{path.name}: StartTime is the first timestamp, as eye2bids writes it, and is taken as 0 s")
        start = 0
    time = start + (stamps - stamps[0]) / per_second
    if rate > per_second:  # EyeLink at 2,000 Hz gives two samples the same millisecond
        time[1:][steps == 0] += 1 / rate
    return _Clock(time, rate, stamps[0], per_second)


def _per_second(stamps: np.ndarray, rate: float) -> float:
    """The unit in which the timestamps' usual step comes nearest to the sampling frequency."""
    step = np.median(stamps[2:] - stamps[:-2]) / 2 if len(stamps) > 2 else 0
    if step <= 0:
        return 1
    return min(PER_SECOND.values(), key=lambda unit: abs(np.log(step * rate / unit)))


def _tracker_events(
    path: Path, table: pd.DataFrame, clock: _Clock, time_column: str
) -> tuple[np.ndarray, list[tuple[float, str]]]:
    """For each sample, whether it is in a blink; and the tracker's messages."""
    blinking = np.zeros(len(table), bool)
    file = bids_files.tracker_events(path)
    if not (file.is_file() or file.is_symlink()):
        return blinking, []
    sidecar = bids_files.sidecar(file)
    events = bids_files.read_table(file, sidecar["Columns"])
    if events.empty:
        return blinking, []
    source = sidecar.get("OnsetSource", sidecar.get("ForeignIndexColumn", "timestamp"))

    def on_clock(onsets: np.ndarray) -> np.ndarray:
        if source not in list(table):
            return clock.of_rows(onsets)
        if source == time_column:
            return clock.of_stamps(onsets)
        return clock.of_rows(np.searchsorted(numbers(table, source, path), onsets))

    # Drafts of the specification called the onset `timestamp`.
    onsets = numbers(events, "timestamp" if "onset" not in events and "timestamp" in events else "onset", file)
    starts = on_clock(onsets)
    if "duration" in events:
        durations = np.nan_to_num(numbers(events, "duration", file))
        period = clock.per_second / clock.rate if source == time_column else 1
        unit = time_unit(described(sidecar, "duration", "Units")) or _unit_of_durations(durations, period)
        ends = starts + durations / PER_SECOND[unit] if unit else on_clock(onsets + durations)
        blinks = _are_blinks(events, file)
        blinking = in_stretches(clock.time + 0.01 / clock.rate, starts[blinks], ends[blinks])
    if "message" not in events:
        return blinking, []
    sent = events["message"].notna().to_numpy() & ~np.isnan(starts)
    return blinking, list(zip(starts[sent].tolist(), events["message"][sent].str.strip(), strict=True))


def _unit_of_durations(durations: np.ndarray, period: float) -> str | None:
    """Seconds, as the specification says; or None for the onsets' own unit, as its example and eye2bids have it.

    Those count whole steps of the clock, or halves at 2,000 Hz, and never less than one. The longest lasts longer
    than a sample, whose `period` is in that unit.
    """
    lasting = durations[durations > 0]
    are_counts = (lasting >= 1) & (lasting % 0.5 == 0)
    return None if are_counts.all() and (lasting > period).any() else "s"


def _are_blinks(events: pd.DataFrame, file: Path) -> np.ndarray:
    """An event of the type `blink`; or one with a 1 under `blink`, which is the saccade that encloses it."""
    blinks = np.zeros(len(events), bool)
    if "trial_type" in events:
        blinks |= (events["trial_type"].astype(str).str.lower() == "blink").to_numpy()
    if "blink" in events:
        blinks |= numbers(events, "blink", file) == 1
    return blinks
