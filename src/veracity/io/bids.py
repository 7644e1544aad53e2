"""Eye-tracking in BIDS: a file of samples for each eye, JSON sidecars that are inherited, and two kinds of events."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io import bids_files
from veracity.io.recording import NO_MESSAGES, Recording, in_stretches

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "μs": 1e6, "µs": 1e6, "ns": 1e9}
_CHANNELS = {"pupil": "pupil_size", "x": "x_coordinate", "y": "y_coordinate"}


def read_bids(path: Path) -> Recording:
    """Read the run that this file of samples belongs to, on the clock of its `_events.tsv`.

    Each row of that file is a message, whose text is its `trial_type`. The row's columns, and the subject's in
    `participants.tsv`, are further columns of the message. The tracker's own messages have none.
    """
    files = {file: bids_files.sidecar(file) for file in bids_files.eye_files(path)}
    if not files:
        raise VeracityError(f"{path}: its sidecar's Columns have no pupil_size")
    sides = {file: str(sidecar.get("RecordedEye")).lower() for file, sidecar in files.items()}
    sided = {file: sidecar for file, sidecar in files.items() if sides[file] in ("left", "right")}
    eyes, messages, notes = {}, [_task_events(path)], []
    for file, sidecar in (sided or files).items():
        eye = sides[file] if sided else "left"
        if eye in eyes:
            raise VeracityError(f"{file}: another file of this run has the same RecordedEye")
        eyes[eye], logged = _read_eye(file, sidecar)
        messages.append(logged)
    if not sided:
        notes.append(f"{path.name}: RecordedEye is neither left nor right, so the pupil is read as the left")
    rate = float(next(iter((sided or files).values()))["SamplingFrequency"])
    time, channels = _joined(eyes, rate)
    logged = pd.concat(messages[1:]).drop_duplicates()  # each eye's file repeats the tracker's messages
    merged = pd.concat([messages[0], logged]).sort_values("time", kind="stable", ignore_index=True)
    if len(onsets := messages[0]["time"]) and not onsets.between(time[0] - 1, time[-1]).any():
        notes.append(f"{path.name}: no event falls within the samples, which StartTime puts at {time[0]:,.1f} s")
    return Recording(path, time, channels, merged, notes)


def _read_eye(path: Path, sidecar: dict[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The samples and the tracker's messages, each with a `time`."""
    rate, start = sidecar.get("SamplingFrequency"), sidecar.get("StartTime")
    if not (isinstance(rate, int | float) and rate > 0 and isinstance(start, int | float)):
        raise VeracityError(f"{path}: its sidecar must give SamplingFrequency and StartTime, as numbers")
    table = _table(path, sidecar["Columns"])
    if table.empty:
        raise VeracityError(f"{path}: no samples")
    present = {name: column for name, column in _CHANNELS.items() if column in table}
    samples = pd.DataFrame({name: _numbers(table[column], path).astype(float) for name, column in present.items()})
    stamps = _numbers(table["timestamp"], path) if "timestamp" in table else np.arange(len(table))
    per_second = _per_second(stamps, sidecar, rate) if "timestamp" in table else rate
    if not (np.diff(stamps) >= 0).all():
        raise VeracityError(f"{path}, row {np.argmin(np.diff(stamps) >= 0) + 2}: the timestamp is absent or goes back")
    time = start + (stamps - stamps[0]) / per_second
    if rate > per_second:  # EyeLink at 2,000 Hz gives two samples the same millisecond
        time[1:][np.diff(stamps) == 0] += 1 / rate
    samples["time"] = time

    file = bids_files.tracker_events(path)
    if not file.is_file():
        return samples, NO_MESSAGES
    about = bids_files.sidecar(file)
    events, source = _table(file, about["Columns"]), about.get("OnsetSource", "timestamp")

    def on_clock(onsets: np.ndarray) -> np.ndarray:
        if source == "timestamp" and source in table:
            return start + (onsets - stamps[0]) / per_second
        rows = np.searchsorted(_numbers(table[source], path), onsets) if source in list(table) else onsets
        inside = np.clip(np.nan_to_num(rows), 0, len(time) - 1).astype(int)
        return time[inside] + (rows - inside) / rate

    onsets = _numbers(_column(events, "onset", file), file)
    if "trial_type" in events and "duration" in events:
        ends = onsets + np.nan_to_num(_numbers(events["duration"], file))
        blinks = (events["trial_type"] == "blink").to_numpy()
        blinking = in_stretches(time + 0.01 / rate, on_clock(onsets[blinks]), on_clock(ends[blinks]))
        samples.loc[blinking, list(present)] = np.nan
    if "message" not in events:
        return samples, NO_MESSAGES
    return samples, pd.DataFrame({"time": on_clock(onsets), "text": events["message"]}).dropna()


def _per_second(stamps: np.ndarray, sidecar: dict[str, Any], rate: float) -> float:
    """The timestamps' unit: as the sidecar states it, or else the one that fits the sampling frequency."""
    about = sidecar.get("timestamp")
    if isinstance(about, dict) and (stated := _PER_SECOND.get(str(about.get("Units")))):
        return stated
    found = np.median(stamps[2:] - stamps[:-2]) / 2 * rate if len(stamps) > 2 else 1
    return min(_PER_SECOND.values(), key=lambda unit: max(unit / found, found / unit) if found > 0 else unit)


def _joined(eyes: dict[str, pd.DataFrame], rate: float) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Both eyes on the first one's clock, which is extended by the other's samples where it has none."""
    (eye, first), *others = eyes.items()
    both = first.rename(columns={"pupil": eye})
    for other, second in others:
        apart = pd.merge_asof(second[["time"]], first[["time"]].assign(near=1), **_nearest(rate))["near"].isna()
        both = pd.concat([both, second.loc[apart, ["time"]]]).sort_values("time", kind="stable")
        both = pd.merge_asof(both, second.rename(columns={"pupil": other}), suffixes=("", "2"), **_nearest(rate))
        for axis in ("x", "y"):
            if f"{axis}2" in both:
                both[axis] = both[[axis, f"{axis}2"]].mean(axis=1)
    names = [name for name in ("left", "right", "x", "y") if name in both]
    return both["time"].to_numpy(), {name: both[name].to_numpy(copy=True) for name in names}


def _nearest(rate: float) -> dict[str, Any]:
    return {"on": "time", "direction": "nearest", "tolerance": 0.6 / rate}


def _task_events(path: Path) -> pd.DataFrame:
    files = bids_files.inherited(path, "events.tsv")
    if not files:
        return NO_MESSAGES
    events = _table(files[-1]).rename(columns={"time": "events.time", "text": "events.text"})
    time = _numbers(_column(events, "onset", files[-1]), files[-1]).astype(float)
    for file in bids_files.inherited(path, "participants.tsv")[-1:]:
        people = _table(file)
        subject = people[_column(people, "participant_id", file) == f"sub-{bids_files.entities(path).get('sub')}"]
        for row in subject.head(1).to_dict("records"):
            events = events.assign(**{name: value for name, value in row.items() if name not in events})
    text = events["trial_type"].fillna("event") if "trial_type" in events else "event"
    return events.fillna("").assign(time=time, text=text).dropna(subset="time")


def _table(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """A table with a header is read as text."""
    shape = {"dtype": str} if columns is None else {"names": columns, "dtype": {"message": str}}
    try:
        table = pd.read_csv(path, sep="\t", na_values=["n/a", "", "NaN", "nan"], keep_default_na=False, **shape)
    except (ValueError, EOFError, OSError, zlib.error) as error:
        raise VeracityError(f"{path}: not a table as BIDS defines one: {str(error).strip()}") from None
    if not table.index.equals(pd.RangeIndex(len(table))):
        raise VeracityError(f"{path}: its rows have more values than it has named columns")
    return table


def _column(table: pd.DataFrame, name: str, path: Path) -> pd.Series:
    if name not in table:
        raise VeracityError(f"{path}: no column {name}")
    return table[name]


def _numbers(column: pd.Series, path: Path) -> np.ndarray:
    if column.dtype.kind in "if":
        return column.to_numpy()
    numbers = pd.to_numeric(column, errors="coerce")
    if (wrong := column[numbers.isna() & column.notna()]).size:
        header = ". A .tsv.gz file has no header in BIDS" if wrong.iloc[0] == column.name else ""
        place = f"{path}, row {wrong.index[0] + 1}, column {column.name}"
        raise VeracityError(f"{place}: {wrong.iloc[0]!r} is not a number{header}")
    return numbers.to_numpy()
