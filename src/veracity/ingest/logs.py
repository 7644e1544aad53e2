"""Which row of a behavioural log is which trial. The join is checked from both sides, and refused where in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from veracity.errors import VeracityError
from veracity.ingest.alignment import align
from veracity.ingest.found import Columns, Found
from veracity.ingest.labels import REASONS
from veracity.ingest.log_file import Groups, LogFile, group, numbering_key, whole_number
from veracity.ingest.sidefiles import as_matched
from veracity.io.files import find_beside
from veracity.io.settings import Recordings
from veracity.text import listed

_SHARED = ("observer", "stimulus", "source", "label")  # keys that name a thing, and count nothing


@dataclass
class Unjoined:
    """One recording's trials, with an entry for each."""

    found: Found
    names: Columns
    keys: Columns  # by the keys of `match`
    reason: np.ndarray  # why it is left out, as far as that is known without the log
    is_counted: bool  # whether the trials' names only count them

    def __post_init__(self) -> None:
        self.keys = {name: np.array([as_matched(cell) for cell in cells], object) for name, cells in self.keys.items()}
        self.is_wanted = ~np.isin(self.reason, list(REASONS.values()))
        self.rows = np.full(len(self.reason), -1)


@dataclass
class Logs:
    folder: Path
    layout: Recordings
    notes: list[str] = field(default_factory=list)
    _files: dict[Path, LogFile] = field(default_factory=dict)  # one log may serve every recording

    def join(self, recordings: Sequence[Unjoined], *, is_whole: bool) -> list[Columns]:
        """For each recording, the log's columns with a value for each trial, which is "" where it has no row."""
        logs = [self._log_of(each) for each in recordings]
        observers: dict[tuple[Path, str], _Join] = {}
        for each, log in zip(recordings, logs, strict=True):
            if log is None:
                continue
            for (name,), trials in group([each.names["observer"]], range(len(each.rows))).items():
                join = observers.setdefault((log.path, as_matched(name)), _Join(log, name))
                join.members.append((each, np.array(trials)))
        for join in observers.values():
            if any(each.is_wanted[trials].any() for each, trials in join.members):
                join.match()
                self.notes += join.check() if is_whole else []
        return [_values(log, each.rows) if log else {} for each, log in zip(recordings, logs, strict=True)]

    def _log_of(self, recording: Unjoined) -> LogFile | None:
        """An observer who is left out needs none."""
        assert self.layout.log
        shared = {role: names[0] for role, names in recording.names.items() if len(set(names)) == 1}
        found = recording.found
        try:
            path = find_beside(self.folder, found.path, self.layout.log.file, shared | found.in_path)
            if path not in self._files:
                self._files[path] = LogFile.read(path, self.layout, self.layout.log)
                self.notes += self._files[path].notes
        except VeracityError:
            if recording.is_wanted.any():
                raise
            return None
        return self._files[path]


def _values(log: LogFile, rows: np.ndarray) -> Columns:
    has_row = rows >= 0
    values = {name: np.full(len(rows), "", object) for name in log.columns}
    for name, cells in log.columns.items():
        values[name][has_row] = cells[rows[has_row]]
    return values


@dataclass
class _Join:
    """One observer's trials, which may lie in several recordings, and their rows in one log."""

    log: LogFile
    observer: str
    members: list[tuple[Unjoined, np.ndarray]] = field(default_factory=list)
    is_by_position: bool = False

    def match(self) -> None:
        """Fills each recording's `rows`."""
        self.rows_and_skipped = self._own_rows()
        self.rows = self.log.unskipped(self.rows_and_skipped, self.observer)
        self._groups: dict[tuple[str, ...], Groups] = {}
        for recording, trials in self.members:
            if self.log.times is None:
                self._match_by_keys(recording, trials)
            else:
                self._match_by_times(recording, trials, self.log.times)

    def check(self) -> list[str]:
        """Refuses numbers that may be off, and gives notes on the trials and rows that are left over."""
        used = np.concatenate([recording.rows[trials] for recording, trials in self.members])
        used = used[used >= 0]
        is_one_to_one = len(set(used)) == len(used)
        is_trusted = self.log.times is not None or self.log.settings.trial_offset is not None
        if self.is_by_position and not is_one_to_one and self.log.keys:
            raise self.log.fault(
                f"several files of observer {self.observer!r} would take the same rows. "
                "Name the column that tells them apart, as in `match: {block: Block, trial: Trial}`"
            )
        for name in self.log.keys if is_one_to_one and not is_trusted else ():
            if name not in _SHARED and not (name == "trial" and self.members[0][0].is_counted):
                self._check_ends(name)

        notes = []
        whose = f"{self.log.path.name}: of observer {self.observer!r}"
        unused = sorted(set(self.rows) - set(used))
        if unused and is_one_to_one:
            notes.append(f"{whose}, these rows fit no trial: {listed(row + 1 for row in unused)}")
        unlogged = [
            recording.names["trial"][trial]
            for recording, trials in self.members
            for trial in trials
            if recording.rows[trial] < 0 and recording.reason[trial] == ""
        ]
        if unlogged:
            notes.append(f"{whose}, these trials have no row: {listed(unlogged)}")
        return notes

    def _own_rows(self) -> list[int]:
        """A log of everybody's has the observer's name, or a variable that stands for it, among its keys."""
        constant = {}
        for name in self.log.keys:
            values = set(self._of_trials(name, wanted=False))
            if len(values) == 1 and name not in ("trial", "block"):
                constant[name] = values.pop()
        return self.log.groups(list(constant)).get(tuple(constant.values()), [])

    def _of_trials(self, name: str, *, wanted: bool) -> list[str]:
        return [
            str(recording.keys[name][trial])
            for recording, trials in self.members
            for trial in trials
            if recording.is_wanted[trial] or not wanted
        ]

    def _match_by_keys(self, recording: Unjoined, trials: np.ndarray) -> None:
        counts = recording.is_counted and "trial" in self.log.keys
        names = [name for name in self.log.keys if not (counts and name == "trial")]
        logged = self._grouped(names)
        numbers_trials = (
            "trial" in names and whole_number(recording.keys["trial"][trials[0]].split("/")[-1]) is not None
        )
        for values, members in group([recording.keys[name] for name in names], trials).items():
            rows = logged.get(values, [])
            if names and not rows:
                continue
            options = [
                members,
                [trial for trial in members if recording.is_wanted[trial]],
                [trial for trial in members if recording.reason[trial] == ""],
            ]
            fitting = next((option for option in options if len(option) == len(rows)), None)
            if fitting is not None:
                self.is_by_position |= counts or not names
                recording.rows[fitting] = self._by_their_numbers(rows, fitting, values, names) if counts else rows
            # A table with one row for each stimulus, block or observer serves all of their trials.
            elif names and not (counts or numbers_trials) and len(logged) == len(self.rows):
                recording.rows[members] = rows[0]
            elif options[1]:
                raise self._counts_differ(recording, len(rows), len(options[1]), values)

    def _grouped(self, names: list[str]) -> Groups:
        if tuple(names) not in self._groups:
            self._groups[tuple(names)] = group([self.log.keys[name] for name in names], self.rows)
        return self._groups[tuple(names)]

    def _by_their_numbers(
        self, rows: list[int], trials: list[int], values: tuple[str, ...], names: list[str]
    ) -> list[int]:
        """Trials that are only counted take the rows in the order of their numbers, which must have no flaw."""
        of_rows = [whole_number(self.log.keys["trial"][row]) for row in rows]
        numbers = sorted(number for number in of_rows if number is not None)
        if len(numbers) < len(rows):
            return rows
        with_skipped = group([self.log.keys[name] for name in names], self.rows_and_skipped)[values]
        every = {whole_number(self.log.keys["trial"][row]) for row in with_skipped}
        first = min(number for number in every if number is not None)
        has_no_hole = all(number in every for number in range(first, min(numbers[-1], first + len(every) + 1)))
        counts_from_start = first in (0, 1) or self.log.settings.trial_offset is not None
        ahead = {number - trial for number, trial in zip(numbers, trials, strict=True)}
        is_sound = (has_no_hole and counts_from_start) or ahead in ({0}, {1})
        if not is_sound or len(set(numbers)) < len(numbers):
            raise self.log.fault(
                f"observer {self.observer!r} has as many rows as trials, but their numbers, {listed(numbers, 12)}, "
                f"do not count up from 0 or 1. If they only start elsewhere, state `log.trial_offset`. "
                f"{self._ways_on()}"
            )
        return [rows[at] for at in np.argsort(np.array(of_rows))]

    def _match_by_times(self, recording: Unjoined, trials: np.ndarray, times: np.ndarray) -> None:
        names = [name for name in self.log.keys if name in ("observer", "block")]
        logged = self._grouped(names)
        for values, members in group([recording.keys[name] for name in names], trials).items():
            rows = np.array(logged.get(values, []), int)
            if not (len(rows) and recording.is_wanted[members].any()):
                continue
            pairs = align(recording.found.times[members], times[rows])
            if pairs is None:
                raise self.log.fault(
                    f"the times in {self.log.settings.time!r} do not settle which of its {len(rows):,} rows are the "
                    f"{len(members):,} trials of {recording.found.path.name}. They must be the onsets' times, in "
                    "`log.time_unit`; and if the trials are evenly spaced, the first and the last must be on both "
                    f"sides. Without `log.time`: {self._ways_on(by_times=False)}"
                )
            recording.rows[members] = np.append(rows, -1)[pairs]

    def _check_ends(self, name: str) -> None:
        """Were the numbers off by one, or by any amount, the first or the last would be on one side only."""
        logged = _numbers([self.log.keys[name][row] for row in self.rows])
        every = _numbers(self._of_trials(name, wanted=False))
        wanted = _numbers(self._of_trials(name, wanted=True))
        if not (logged and wanted):
            return
        starts_alike = logged[0] in (every[0], wanted[0])
        if starts_alike and logged[-1] in (every[-1], wanted[-1]):
            return
        offset = every[0] - logged[0]
        cause = "Either the numbers are off, or a marker or a row is lost or extra"
        if offset and name == numbering_key(self.log.settings):
            cause += f". If the log counts from {logged[0]}, state `trial_offset: {offset}` under `log`"
        raise self.log.fault(
            f"its {self.log.settings.match[name]!r} runs from {logged[0]} to {logged[-1]}, but the {name} numbers of "
            f"observer {self.observer!r} from {every[0]} to {every[-1]}. {cause}. If equal numbers are the same trial, "
            "state `trial_offset: 0` under `log`: trials without a row are then left out, and the rest are read"
        )

    def _counts_differ(self, recording: Unjoined, rows: int, trials: int, values: tuple[str, ...]) -> VeracityError:
        which = f" for {'/'.join(values)!r}" if values else ""
        cause = "A marker is lost or a row is extra" if rows > trials else "A marker is extra or a row is lost"
        return self.log.fault(
            f"it has {rows:,} rows{which}, but {recording.found.path.name} has {trials:,} such trials. {cause}; or "
            f"`log.match` lacks a column that tells the rows apart, as in `{{observer: ID, block: Block}}`. "
            f"{self._ways_on()}"
        )

    def _ways_on(self, *, by_times: bool = True) -> str:
        example = f'["{self.observer}/3"]'
        by_hand = (
            f"leave out a row that has no marker with `skip: {{observer/row: {example}}}` under `log`, where 3 is the "
            f"third under the header, and a marker that has no row with `exclude: {{observer/trial: {example}}}`"
        )
        if not by_times:
            return by_hand
        return f"If the log has the onsets' times, on any clock, name that column as `log.time`. Or {by_hand}"


def _numbers(texts: Sequence[str]) -> list[int]:
    """The whole numbers among them, sorted. Of a name such as `2/17`, the last part counts."""
    numbers = (whole_number(text.rpartition("/")[2]) for text in set(texts))
    return sorted(number for number in numbers if number is not None)
