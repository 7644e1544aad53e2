"""Files that go with a recording: its events and its blinks."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.ingest.timeline import INSTANT
from veracity.io.coded import Coded
from veracity.io.columns import Rows, Table
from veracity.io.files import find_beside
from veracity.io.names import tidy, value_key
from veracity.io.recording import Recording, in_stretches
from veracity.io.settings import Blinks, Events, Recordings, TimedFile
from veracity.io.table import open_table
from veracity.io.units import PER_SECOND, time_unit_in
from veracity.io.wanted import Wanted

_CROWDED = 500  # times shorter than the recording, as seconds are that were read as milliseconds


@dataclass(frozen=True)
class SideFiles:
    folder: Path
    layout: Recordings

    def added_to(self, recording: Recording, in_path: dict[str, str]) -> Recording:
        """With the events among its messages, and with no value in a blink."""
        if self.layout.events:
            recording = self._with_events(recording, self.layout.events, in_path)
        if self.layout.blinks:
            recording = self._without_blinks(recording, self.layout.blinks, in_path)
        return recording

    def _with_events(self, recording: Recording, events: Events, in_path: dict[str, str]) -> Recording:
        rows = self._timed(events, Wanted([events.time], texts=events.message, all_texts=True), recording, in_path)
        columns = {}
        for name, column in rows.texts.items():
            if name not in (self.layout.columns.observer or ()):
                columns[f"events.{name}" if name in ("time", "text") else name] = column.tidied().texts()
        columns["time"] = rows.numbers[events.time]
        columns["text"] = Coded.spaced(rows.texts[name] for name in events.message).texts()
        messages = pd.DataFrame(columns, index=[-1] * len(rows)).dropna(subset="time")
        return replace(recording, messages=pd.concat([recording.messages, messages]))

    def _without_blinks(self, recording: Recording, blinks: Blinks, in_path: dict[str, str]) -> Recording:
        rows = self._timed(blinks, Wanted([blinks.start, blinks.end]), recording, in_path)
        starts = rows.numbers[blinks.start]
        ends = rows.numbers[blinks.end]
        lasts = starts < ends
        blinking = in_stretches(recording.time + INSTANT, starts[lasts], ends[lasts])
        channels = {name: np.where(blinking, np.nan, values) for name, values in recording.channels.items()}
        return replace(recording, channels=channels)

    def _timed(self, side: TimedFile, wanted: Wanted, recording: Recording, in_path: dict[str, str]) -> Rows:
        """The recording's own rows, on its clock. A file with the samples' column of observers may hold everybody's."""
        columns = [name for name in self.layout.columns.observer or () if name in recording.columns]
        who = {name: max(recording.columns[name].names, default="") for name in columns}
        observer = {"observer": "/".join(who.values())} if who else {}
        file = find_beside(self.folder, recording.path, side.file, observer | in_path)
        unit = side.time_unit or self.layout.time_unit
        wanted = replace(wanted, texts=[*wanted.texts, *who], optional=wanted.optional | set(who), time_unit=unit)
        rows, table = read_side_file(file, wanted, self.layout)
        recording.notes.extend(table.notes)

        shared = [name for name in who if name in rows.texts]
        for name in shared:
            own = {"", as_matched(who[name])}
            rows = rows[rows.texts[name].rename(as_matched).where(own.__contains__)]
        if shared and not len(rows):
            recording.notes.append(f"{file.name}: it has no row of observer {observer['observer']!r}")
        if not shared and in_path.get("observer", "") not in tidy(file.relative_to(self.folder)):
            recording.notes.append(
                f"{file.name}: all its rows count for every observer. "
                "If they should not, give each observer a file, and put {observer} in `file`"
            )

        if isinstance(side.offset, str):
            offset = _pupil_core_offset(find_beside(self.folder, recording.path, side.offset, {}))
        else:
            own_unit = time_unit_in(table.headers[wanted.clocks[0]])
            offset = side.offset / PER_SECOND[unit or own_unit or "s"]
        rows = replace(rows, numbers={name: times + offset for name, times in rows.numbers.items()})
        _check_clock(rows.numbers[wanted.clocks[0]], file, recording)
        return rows


def read_side_file(file: Path, wanted: Wanted, layout: Recordings) -> tuple[Rows, Table]:
    """All the rows, and the table that they were read from."""
    table = open_table(file, replace(wanted, decimal=layout.decimal, encoding=layout.encoding))
    texts = {name: Coded.constant("", 0) for name in wanted.texts if name not in table.absent}
    empty = Rows(np.empty(0, int), dict.fromkeys(wanted.clocks, np.empty(0)), texts)
    return Rows.concatenate([empty, *table.blocks]), table


def as_matched(value: str) -> str:
    """A spreadsheet turns 007 into 7, so those are one."""
    value = value_key(value)
    return str(int(value)) if value.isdecimal() else value


def _pupil_core_offset(file: Path) -> float:
    """The seconds that bring Unix time to Pupil Core's clock, from a recording's start on both."""
    try:
        about = json.loads(file.read_bytes())
        return float(about["start_time_synced_s"]) - float(about["start_time_system_s"])
    except (ValueError, TypeError, KeyError, RecursionError):
        raise VeracityError(f"{file}: it must give start_time_synced_s and start_time_system_s, as JSON") from None


def _check_clock(times: np.ndarray, file: Path, recording: Recording) -> None:
    times = times[~np.isnan(times)]
    if not len(times):
        return
    first = np.nanmin(recording.time)
    last = np.nanmax(recording.time)
    if not ((times >= first - 1) & (times <= last)).any():
        raise VeracityError(
            f"{file}: its times, from {times.min():.3f} s, all lie outside those of {recording.path.name}, "
            f"{first:.3f} to {last:.3f} s. They must be on the same clock: give this file its `time_unit`, or the "
            "`offset` to add to its times. For Pupil Core and Unix time, that is `offset: info.player.json`"
        )
    if 0 < _CROWDED * np.ptp(times) < last - first:
        recording.notes.append(f"{file.name}: its times span only {np.ptp(times):.2g} s. Is its `time_unit` right?")
