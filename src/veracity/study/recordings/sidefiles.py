"""Files that go with a recording: its events, its blinks, and the behavioural log that holds the labels."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io.columns import Coded, Rows, Wanted
from veracity.io.names import key
from veracity.io.recording import Recording
from veracity.io.table import open_table
from veracity.study.files import find_beside
from veracity.study.layout import Log, Recordings, SideFile


@dataclass(frozen=True)
class SideFiles:
    folder: Path
    layout: Recordings
    _logs: dict[Path, Rows] = field(default_factory=dict)  # one log may serve every recording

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
            begun, over = (
                np.searchsorted(np.sort(each[starts < ends]), recording.time + 1e-6) for each in (starts, ends)
            )
            channels = {name: np.where(begun > over, np.nan, values) for name, values in recording.channels.items()}
            recording = replace(recording, channels=channels)
        return recording

    def logged(
        self, log: Log, path: Path, in_path: dict[str, str], keys: list[np.ndarray], names: list[str], kept: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Those of `names` that the log has, for each trial. `keys` are the trials' values of what `match` names."""
        file = find_beside(self.folder, path, log.file, in_path)
        if file not in self._logs:
            texts = [*log.match.values(), *names]
            rows = self._read(file, Wanted(texts=texts, optional=frozenset(names) - set(log.match.values())))
            filled = np.logical_or.reduce([np.zeros(len(rows), bool), *(c.where(bool) for c in rows.texts.values())])
            self._logs[file] = replace(rows, texts={name: each.tidied() for name, each in rows.texts.items()})[filled]
        rows = self._logs[file]
        theirs = _groups([rows.texts[name].texts() for name in log.match.values()], len(rows))
        chosen = np.full(len(kept), -1)
        for values, members in _groups(keys, len(kept)).items():
            found = theirs.get(values, [])
            if len(found) != len(members):
                members = [trial for trial in members if kept[trial]]
            if members and len(found) != len(members) and (len(found) > 1 or not log.match):
                which = f" for {'/'.join(values)!r}" if values else ""
                raise VeracityError(
                    f"{file}: it has {len(found):,} rows{which}, but {path.name} has {len(members):,} such trials. "
                    "Name the columns that tell its rows apart, as in `match: {observer: ID, trial: Trial}`"
                )
            chosen[members] = (found or -1) if members else -1
        return {name: np.append(rows.texts[name].texts(), "")[chosen] for name in names if name in rows.texts}

    def _timed(self, side: SideFile, wanted: Wanted, recording: Recording, in_path: dict[str, str]) -> Rows:
        file = find_beside(self.folder, recording.path, side.file, in_path)
        rows = self._read(file, replace(wanted, time_unit=side.time_unit or self.layout.time_unit))
        times, clock = rows.numbers[wanted.clocks[0]], recording.time
        if len(times) and not ((times >= np.nanmin(clock) - 1) & (times <= np.nanmax(clock))).any():
            raise VeracityError(
                f"{file}: its times, from {np.nanmin(times):.3f} s, all lie outside those of {recording.path.name}, "
                f"{np.nanmin(clock):.3f} to {np.nanmax(clock):.3f} s. They must be on the same clock"
            )
        return rows

    def _read(self, file: Path, wanted: Wanted) -> Rows:
        table = open_table(file, replace(wanted, decimal=self.layout.decimal, encoding=self.layout.encoding))
        texts = {name: Coded.constant("", 0) for name in wanted.texts if name not in table.absent}
        return Rows.concatenate(
            [Rows(np.empty(0, int), dict.fromkeys(wanted.clocks, np.empty(0)), texts), *table.blocks]
        )


def _groups(columns: list[np.ndarray], rows: int) -> dict[tuple[str, ...], list[int]]:
    """The rows that have each combination of values. A spreadsheet turns 007 into 7, so those are one."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for row in range(rows):
        values = (key(column[row]) for column in columns)
        groups.setdefault(tuple(str(int(each)) if each.isdecimal() else each for each in values), []).append(row)
    return groups
