"""Which row of a log is which of one observer's trials. It is checked from both sides, and refused where in doubt."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from veracity.describe.alignment import align
from veracity.errors import VeracityError
from veracity.ingest.found import Columns, Found
from veracity.ingest.labels import REASONS
from veracity.ingest.log_file import Groups, LogFile, group, numbering_key, whole_number
from veracity.ingest.sidefiles import as_matched
from veracity.text import listed

_NOT_COUNTERS = ("observer", "stimulus", "source", "label")


@dataclass(frozen=True)
class Unjoined:
    """One recording's trials. The arrays have an entry for each."""

    found: Found
    names: Columns
    keys: Columns  # by the keys of `match`, as they are compared
    is_counted: bool  # whether the trials' names only say where they come in the file
    is_singled_out: np.ndarray  # by `exclude: {observer/trial: ...}`, which is how a stray marker is named
    is_wanted: np.ndarray  # by the rules that need nothing from the log
    is_usable: np.ndarray  # wanted, and with its onset and samples
    rows: np.ndarray  # in the log, once they are matched; -1 for none

    @classmethod
    def of(
        cls,
        found: Found,
        names: Columns,
        keys: Columns,
        reason: np.ndarray,
        is_singled_out: np.ndarray,
        *,
        is_counted: bool,
    ) -> "Unjoined":
        keys = {name: np.array([as_matched(cell) for cell in cells], object) for name, cells in keys.items()}
        is_wanted = ~np.isin(reason, list(REASONS.values()))
        return cls(found, names, keys, is_counted, is_singled_out, is_wanted, reason == "", np.full(len(found), -1))


class Join:
    """An observer's trials are `members`: some recordings, each with the positions of those that are theirs."""

    def __init__(self, log: LogFile, observer: str, members: list[tuple[Unjoined, list[int]]]) -> None:
        self.log = log
        self.observer = observer
        self.members = members
        self.is_counted = "trial" in log.keys and all(recording.is_counted for recording, _ in members)
        self.rows_and_skipped = self._own_rows()
        self.rows = log.unskipped(self.rows_and_skipped, observer)
        if log.times is None:
            self.key_names = [name for name in log.keys if not (self.is_counted and name == "trial")]
        else:
            self.key_names = [name for name in log.keys if name in ("observer", "block")]
        self.rows_by_keys = self._by_keys(self.rows)
        self.notes: list[str] = []

    def match(self) -> None:
        """Fills each recording's `rows`."""
        for recording, trials in self.members:
            for values, alike in group([recording.keys[name] for name in self.key_names], trials).items():
                rows = self.rows_by_keys.get(values, [])
                if self.key_names and not rows:
                    continue
                if self.log.times is None:
                    self._match_in_order(recording, alike, rows, values)
                else:
                    self._match_by_times(recording, alike, rows, self.log.times)

    def check(self) -> list[str]:
        """Refuses numbers that may be off, and gives notes on the trials and rows that are left over."""
        used = [row for recording, trials in self.members for row in recording.rows[trials].tolist() if row >= 0]
        is_one_to_one = len(set(used)) == len(used)
        if self.is_counted and not is_one_to_one:
            raise self.log.fault(
                f"several files of observer {self.observer!r} would take the same rows. "
                "Name the column that tells them apart, as in `match: {block: Block, trial: Trial}`"
            )
        is_vouched_for = self.log.times is not None or self.log.settings.trial_offset is not None
        for name in self.key_names:
            is_counter = name == "trial" or (is_one_to_one and name not in _NOT_COUNTERS and self._counts_up(name))
            if not is_vouched_for:
                self._check_ends(name, is_counter=is_counter)

        unused = [row for row in sorted(set(self.rows) - set(used)) if self.log.is_wanted[row]]
        if unused and is_one_to_one:
            self._note(f"these rows fit no trial: {listed(row + 1 for row in unused)}")
        unlogged = [
            recording.names["trial"][trial]
            for recording, trials in self.members
            for trial in trials
            if recording.rows[trial] < 0 and recording.is_usable[trial]
        ]
        if unlogged:
            self._note(f"these trials have no row: {listed(unlogged)}")
        return self.notes

    def _note(self, what: str) -> None:
        self.notes.append(f"{self.log.path.name}: of observer {self.observer!r}, {what}")

    def _counts_up(self, name: str) -> bool:
        """Whether a variable's numbers rise from trial to trial, as those of shuffled items do not."""
        for recording, trials in self.members:
            numbers = [number for cell in recording.keys[name][trials] for number in _numbers([cell])]
            if numbers != sorted(numbers):
                return False
        return True

    def _own_rows(self) -> list[int]:
        """A log of everybody's has the observer's name, or a variable that stands for it, among its keys."""
        constant = {}
        for name in self.log.keys:
            values = self._values(name) - {""}
            if len(values) == 1 and name not in ("trial", "block"):
                constant[name] = values.pop()
        return self.log.groups(list(constant)).get(tuple(constant.values()), [])

    def _values(self, name: str, *, only_wanted: bool = False) -> set[str]:
        """The trials' values of a key."""
        values: set[str] = set()
        for recording, trials in self.members:
            chosen = [trial for trial in trials if recording.is_wanted[trial]] if only_wanted else trials
            values.update(recording.keys[name][chosen])
        return values

    def _by_keys(self, rows: list[int]) -> Groups:
        return group([self.log.keys[name] for name in self.key_names], rows)

    def _match_in_order(self, recording: Unjoined, trials: list[int], rows: list[int], values: tuple[str, ...]) -> None:
        """These trials and rows have the same `values` of the keys, so there must be as many of each."""
        marked = [trial for trial in trials if not recording.is_singled_out[trial]]
        wanted = [trial for trial in trials if recording.is_wanted[trial]]
        usable = [trial for trial in trials if recording.is_usable[trial]]
        if self.is_counted and (places := self._places(rows, len(trials))):
            recording.rows[np.array(trials)[places]] = rows
            return
        for logged in (trials, marked, wanted, usable):
            if len(logged) != len(rows):
                continue
            is_by_rules = len(logged) < len(marked)
            # One aborted trial or one stray marker would make the counts agree just as well.
            is_in_doubt = len(logged) == len(marked) - 1 and logged != marked[:-1]
            if self.is_counted and is_in_doubt:
                raise self._counts_differ(recording, len(rows), len(marked), values)
            if is_by_rules and rows and not self.key_names:
                self._note(f"the {len(marked) - len(logged):,} trials that are left out are taken to have no row")
            recording.rows[logged] = self._by_their_numbers(rows, logged, values) if self.is_counted else rows
            return
        if after_practice := self._after_practice(rows, len(marked)):
            recording.rows[marked] = after_practice
            return
        # A table with one row for each stimulus, block or observer serves all of their trials.
        has_numbered_trials = "trial" in self.log.keys and _numbers(recording.keys["trial"][trials])
        if self.key_names and not has_numbered_trials and len(self.rows_by_keys) == len(self.rows):
            recording.rows[trials] = rows[0]
        elif wanted:
            raise self._counts_differ(recording, len(rows), len(wanted), values)

    def _places(self, rows: list[int], trials: int) -> list[int]:
        """Each row's place among the trials, if the rows' numbers run from 0 or 1 to the last trial's, with holes."""
        numbers = [whole_number(cell) for cell in self.log.keys["trial"][rows]]
        distinct = _numbers(self.log.keys["trial"][rows])
        if not distinct or len(distinct) != len(rows) or None in numbers or len(self.rows) < len(self.rows_and_skipped):
            return []
        first = distinct[0]
        if first not in (0, 1) or distinct[-1] - first != trials - 1:
            return []
        return [number - first for number in numbers if number is not None]

    def _after_practice(self, rows: list[int], trials: int) -> list[int]:
        """The rows without those at the top that `keep` or `exclude` leaves out, if the trials are then as many."""
        practice = len(list(takewhile(lambda row: not self.log.is_wanted[row], rows)))
        rest = rows[practice:]
        is_named = "trial" in self.key_names
        # By position, one row too many is as likely to be a lost marker's.
        if len(rest) != trials or (practice == 1 and not is_named):
            return []
        if self.is_counted:
            numbers = [whole_number(cell) for cell in self.log.keys["trial"][rest]]
            if rest and numbers[0] is not None and numbers != list(range(numbers[0], numbers[0] + trials)):
                return []
        if not is_named:
            self._note(f"the first {practice:,} rows, which are left out, are taken to have no marker")
        return rest

    def _by_their_numbers(self, rows: list[int], trials: list[int], values: tuple[str, ...]) -> list[int]:
        """Trials that are only counted take the rows in the order of their numbers, which must have no flaw."""
        cells = self.log.keys["trial"]
        if not rows or any(whole_number(cell) is None for cell in cells[rows]):
            return rows
        rows = sorted(rows, key=lambda row: whole_number(str(cells[row])) or 0)
        numbers = _numbers(cells[rows])
        with_skipped = _numbers(cells[self._by_keys(self.rows_and_skipped)[values]])
        has_no_hole = numbers[-1] - with_skipped[0] == with_skipped.index(numbers[-1])
        starts_well = with_skipped[0] in (0, 1) or self.log.settings.trial_offset is not None
        are_own_places = numbers in (trials, [trial + 1 for trial in trials])
        if len(numbers) == len(rows) and (are_own_places or (has_no_hole and starts_well)):
            return rows
        raise self.log.fault(
            f"observer {self.observer!r} has as many rows as trials, but their numbers, {listed(cells[rows], 12)}, do "
            f"not count up from 0 or 1. If they only start elsewhere, state `log.trial_offset`. {self._ways_on()}"
        )

    def _match_by_times(self, recording: Unjoined, trials: list[int], rows: list[int], times: np.ndarray) -> None:
        if not recording.is_wanted[trials].any():
            return
        pairs = align(recording.found.times[trials], times[rows])
        if pairs is None:
            raise self.log.fault(
                f"the times in {self.log.settings.time!r} do not settle which of its {len(rows):,} rows are the "
                f"{len(trials):,} trials of {recording.found.path.name}. They must be the onsets' times, in "
                "`log.time_unit`; and if the trials are evenly spaced, the first and the last must be on both sides. "
                f"Without `log.time`, {self._by_hand()}"
            )
        recording.rows[trials] = np.append(rows, -1)[pairs]

    def _check_ends(self, name: str, *, is_counter: bool) -> None:
        """Were the numbers off by one, or by any amount, the first and the last would each be on one side only."""
        cells = self.log.keys[name]
        logged = _numbers(cells[self.rows])
        wanted_rows = _numbers(cells[[row for row in self.rows if self.log.is_wanted[row]]]) or logged
        every = _numbers(self._values(name))
        wanted = _numbers(self._values(name, only_wanted=True))
        if not (logged and wanted):
            return
        offset = every[0] - logged[0]
        is_shifted = offset != 0 and offset == every[-1] - logged[-1]
        firsts_agree = {logged[0], wanted_rows[0]} & {every[0], wanted[0]}
        lasts_agree = {logged[-1], wanted_rows[-1]} & {every[-1], wanted[-1]}
        # Markers that count from 0 and lost their first look like ones that count from 1 and lost their last.
        may_lack_zero = every[0] != 0 and every[-1] == logged[-1] - 1
        was_stopped = offset == 0 and not may_lack_zero
        if not is_shifted and (not is_counter or was_stopped or (firsts_agree and lasts_agree)):
            return
        cause = "Either the numbers are off, or a marker or a row is lost or extra"
        if (is_shifted or {every[0], logged[0]} == {0, 1}) and name == numbering_key(self.log.settings):
            cause += f". If the log counts from {logged[0]}, state `trial_offset: {offset}` under `log`"
        raise self.log.fault(
            f"its {self.log.settings.match[name]!r} runs from {logged[0]} to {logged[-1]}, but the {name} numbers of "
            f"observer {self.observer!r} from {every[0]} to {every[-1]}. {cause}. If equal numbers are the same trial, "
            "state `trial_offset: 0` under `log`: what is on one side only is then noted, and the rest is read"
        )

    def _counts_differ(self, recording: Unjoined, rows: int, trials: int, values: tuple[str, ...]) -> VeracityError:
        which = f" for {'/'.join(values)!r}" if values else ""
        cause = "A marker is lost or a row is extra" if rows > trials else "A marker is extra or a row is lost"
        return self.log.fault(
            f"it has {rows:,} rows{which}, but {recording.found.path.name} has {trials:,} such trials. {cause}; or "
            "`log.match` lacks a column that tells the rows apart, as in `{observer: ID, block: Block}`. "
            f"{self._ways_on()}"
        )

    def _ways_on(self) -> str:
        return f"If the log has the onsets' times, on any clock, name that column as `log.time`. Or {self._by_hand()}"

    def _by_hand(self) -> str:
        example = f'["{self.observer}/3"]'
        return (
            f"leave out a row that has no marker with `skip: {{observer/row: {example}}}` under `log`, where 3 is the "
            f"third under the header, and a marker that has no row with `exclude: {{observer/trial: {example}}}`"
        )


def _numbers(names: Iterable[str]) -> list[int]:
    """The different whole numbers among them, sorted. Of a name such as `2/17`, the last part counts."""
    numbers = {whole_number(name.rpartition("/")[2]) for name in names}
    return sorted(number for number in numbers if number is not None)
