"""Files that go with a recording: its events, its blinks, and the behavioural log that holds the labels."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.ingest.rows import Found
from veracity.io.columns import Coded, Rows, Wanted
from veracity.io.files import find_beside
from veracity.io.names import tidy, value_key
from veracity.io.recording import Recording, in_stretches
from veracity.io.settings import Log, Recordings, SideFile
from veracity.io.table import open_table

_CROWDED = 500  # times shorter than the recording, as seconds are that were read as milliseconds
_OWN_FILES = "If they should not, give each observer a file, and put {observer} in `file`"


@dataclass(frozen=True)
class SideFiles:
    folder: Path
    layout: Recordings
    _logs: dict[Path, tuple[Rows, list[str]]] = field(default_factory=dict)  # one log may serve every recording

    def added_to(self, recording: Recording, in_path: dict[str, str], names: list[str]) -> Recording:
        """With the events among its messages, bringing any columns in `names`, and with no value in a blink."""
        if events := self.layout.events:
            extra = [name for name in names if name not in recording.columns]
            wanted = Wanted([events.time], texts=[*events.message, *extra], optional=frozenset(extra))
            rows = self._timed(events, wanted, recording, in_path)
            text = Coded.spaced(rows.texts[name] for name in events.message)
            values = {name: rows.texts[name].tidied().texts() for name in extra if name in rows.texts}
            more = pd.DataFrame(values | {"time": rows.numbers[events.time], "text": text.texts()}, [-1] * len(rows))
            recording = replace(recording, messages=pd.concat([recording.messages, more.dropna(subset="time")]))
        if blinks := self.layout.blinks:
            rows = self._timed(blinks, Wanted([blinks.start, blinks.end]), recording, in_path)
            starts, ends = rows.numbers[blinks.start], rows.numbers[blinks.end]
            blinking = in_stretches(recording.time + 1e-6, starts[starts < ends], ends[starts < ends])
            channels = {name: np.where(blinking, np.nan, values) for name, values in recording.channels.items()}
            recording = replace(recording, channels=channels)
        return recording

    def add_logged(self, found: Found, log: Log, path: Path, in_path: dict[str, str], keys: list[np.ndarray]) -> None:
        """Give the trials the values that they lack and the log has. `keys` are theirs of what `match` names."""
        file = find_beside(self.folder, path, log.file, in_path)
        names, kept = [name for name in self.layout.values if name not in found.values], found.reason == ""
        if file not in self._logs:
            texts = [*log.match.values(), *names]
            rows, notes = self._read(file, Wanted(texts=texts, optional=frozenset(names) - set(log.match.values())))
            filled = np.logical_or.reduce([np.zeros(len(rows), bool), *(c.where(bool) for c in rows.texts.values())])
            rows = replace(rows, texts={name: each.tidied() for name, each in rows.texts.items()})
            self._logs[file] = rows[filled], notes
        rows, notes = self._logs[file]
        theirs = _groups([rows.texts[name].texts() for name in log.match.values()], len(rows))
        chosen = np.full(len(kept), -1)
        for values, members in _groups(keys, len(kept)).items():
            logged = theirs.get(values, [])
            if len(logged) != len(members):
                members = [trial for trial in members if kept[trial]]
            if members and len(logged) != len(members) and (len(logged) > 1 or not log.match):
                which = f" for {'/'.join(values)!r}" if values else ""
                raise VeracityError(
                    f"{file}: it has {len(logged):,} rows{which}, but {path.name} has {len(members):,} such trials. "
                    "Name the columns that tell its rows apart, as in `match: {observer: ID, trial: Trial}`"
                )
            if members and logged:
                chosen[members] = logged
        found.values |= {name: np.append(rows.texts[name].texts(), "")[chosen] for name in names if name in rows.texts}
        found.notes += notes

    def _timed(self, side: SideFile, wanted: Wanted, recording: Recording, in_path: dict[str, str]) -> Rows:
        """A file that has the samples' column of observers may hold everybody's rows. These are the recording's."""
        columns = [name for name in self.layout.columns.observer or () if name in recording.columns]
        who = {name: max(recording.columns[name].names, default="") for name in columns}
        named = {"observer": "/".join(who.values())} if who else {}
        file = find_beside(self.folder, recording.path, side.file, named | in_path)
        wanted = replace(wanted, texts=[*wanted.texts, *who], optional=wanted.optional | set(who))
        rows, notes = self._read(file, replace(wanted, time_unit=side.time_unit or self.layout.time_unit))
        recording.notes.extend(notes)
        shared = [name for name in who if name in rows.texts]
        if not shared and in_path.get("observer", "") not in tidy(file.relative_to(self.folder)):
            recording.notes.append(f"{file.name}: all its rows count for every observer. {_OWN_FILES}")
        for name in shared:
            rows = rows[rows.texts[name].rename(_as_matched).where({"", _as_matched(who[name])}.__contains__)]
        if shared and not len(rows):
            recording.notes.append(f"{file.name}: it has no row of observer {named['observer']!r}")
        _check_clock(rows.numbers[wanted.clocks[0]], file, recording)
        return rows

    def _read(self, file: Path, wanted: Wanted) -> tuple[Rows, list[str]]:
        """The rows, and what was odd about them."""
        table = open_table(file, replace(wanted, decimal=self.layout.decimal, encoding=self.layout.encoding))
        texts = {name: Coded.constant("", 0) for name in wanted.texts if name not in table.absent}
        empty = Rows(np.empty(0, int), dict.fromkeys(wanted.clocks, np.empty(0)), texts)
        return Rows.concatenate([empty, *table.blocks]), table.notes


def _check_clock(times: np.ndarray, file: Path, recording: Recording) -> None:
    times = times[~np.isnan(times)]
    if not len(times):
        return
    first, last = np.nanmin(recording.time), np.nanmax(recording.time)
    if not ((times >= first - 1) & (times <= last)).any():
        raise VeracityError(
            f"{file}: its times, from {times.min():.3f} s, all lie outside those of {recording.path.name}, "
            f"{first:.3f} to {last:.3f} s. They must be on the same clock"
        )
    if 0 < _CROWDED * np.ptp(times) < last - first:
        recording.notes.append(f"{file.name}: its times span only {np.ptp(times):.2g} s. Is its `time_unit` right?")


def _groups(columns: list[np.ndarray], rows: int) -> dict[tuple[str, ...], list[int]]:
    """The rows that have each combination of values."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for row in range(rows):
        groups.setdefault(tuple(_as_matched(column[row]) for column in columns), []).append(row)
    return groups


def _as_matched(value: str) -> str:
    """A spreadsheet turns 007 into 7, so those are one."""
    value = value_key(value)
    return str(int(value)) if value.isdecimal() else value
