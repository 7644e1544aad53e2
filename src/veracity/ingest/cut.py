"""One recording's trials, each with its valid samples and what its timestamps say."""

from dataclasses import dataclass, replace

import numpy as np

from veracity.describe.facts import Given, Reading
from veracity.errors import VeracityError
from veracity.ingest import timing
from veracity.ingest.epochs import widened
from veracity.ingest.found import Columns, Found, TrialRows
from veracity.ingest.naming import title
from veracity.ingest.part import Part, pupil_values
from veracity.ingest.resample import Samples
from veracity.io.layouts import Tables
from veracity.io.recording import EYES, Recording
from veracity.io.settings import Recordings
from veracity.io.units import PER_SECOND

TELLING = 10  # samples, from which a trial's own sampling rate can be told
REFITTED = "eye model refitted"


def cut(
    recording: Recording,
    layout: Recordings,
    found: Found,
    own: TrialRows,
    is_read: np.ndarray,
    given: Given,
    told: Reading | None,
) -> Part:
    """The samples of the trials that `is_read` flags. Unless it is `told` how to read them, their values decide."""
    own = own.of_trials(is_read)
    count = int(is_read.sum())
    marked = found.onset[is_read]
    if count and not layout.by_messages:
        own, marked = widened(recording, own, layout) or (own, marked)
    channels = {name: values[own.rows] for name, values in recording.channels.items()}
    pupils = {eye: channels[eye] for eye in EYES if eye in channels}
    pupils, evidence, reading = pupil_values(pupils, recording.facts, given, told)
    channels |= pupils
    seen = np.logical_or.reduce([~np.isnan(values) for values in pupils.values()])
    for axis in set(channels) - set(pupils):
        channels[axis][~seen] = np.nan  # trackers write 0 or -1 for the gaze of a closed eye

    timer = _Timer(recording, layout, found, np.flatnonzero(is_read))
    every = timer.with_times(timing.Stream(own.rows, own.trial, recording.time[own.rows], channels), seen)
    streams = timer.streams(every)
    clock = timer.clock(every, streams)
    clock["marked"] = marked
    clock["stopped"] = clock["stop"] if own.stopped is None else own.stopped
    first_rows = np.searchsorted(every.trial, np.arange(count, dtype=np.int32))
    clock["first"] = np.nan_to_num(np.append(every.channels[next(iter(pupils))], 0)[first_rows])

    samples: dict[str, Samples] = {}
    timestamps = given.known("timestamps", [recording.facts])
    is_uneven = timestamps is not None and timestamps.value == "uneven"
    for stream in streams:
        stream = timing.with_slow_stretches_filled(stream, clock["period"], is_uneven)
        samples |= {name: Samples(stream.trial, stream.time, values) for name, values in stream.channels.items()}
    for eye in EYES:
        clock[f"saw_{eye}"] = samples[eye].any_valid(count) if eye in pupils else np.zeros(count, bool)
        clock[f"has_{eye}"] = _is_tracked(recording, eye, own, count)

    refits = np.sort(recording.refits)
    is_refitted = np.searchsorted(refits, clock["start"], "right") < np.searchsorted(refits, clock["stop"], "right")
    reason = found.reason.copy()
    reason[np.flatnonzero(is_read)[is_refitted]] = REFITTED
    times = found.onset.copy()
    times[is_read] = np.where(np.isnan(marked), clock["start"], marked)
    return Part(replace(found, reason=reason, times=times), is_read, clock, evidence, reading, samples)


def _is_tracked(recording: Recording, eye: str, own: TrialRows, count: int) -> np.ndarray:
    """For each trial, whether the eye was being recorded in any of its rows."""
    if eye not in recording.channels or eye not in recording.untracked:
        return np.full(count, eye in recording.channels)
    return np.bincount(own.trial, ~recording.untracked[eye][own.rows], count) > 0


@dataclass(frozen=True)
class _Timer:
    """Checks the timestamps of a recording's trials, and names the place of a fault."""

    recording: Recording
    layout: Recordings
    found: Found
    trials: np.ndarray  # the positions, among those that were found, of the ones that are read

    @property
    def column(self) -> str:
        return (self.layout.columns.time or "") if isinstance(self.layout, Tables) else ""

    def fault(self, row: int, trial: int, problem: str) -> VeracityError:
        whose = title(self.found, self.layout, self.trials[trial])
        if isinstance(self.layout, Tables) and not self.column and self.layout.columns.trial:
            place = self.recording.cell(row, self.layout.columns.trial[0])
            return VeracityError(
                f"{place}: {whose} comes back after other rows, and no column of times says where they belong. "
                f"{timing.REUSED}"
            )
        return VeracityError(f"{self.recording.cell(row, self.column)}: the clock of {whose} {problem}")

    def with_times(self, every: timing.Stream, seen: np.ndarray) -> timing.Stream:
        """Without the empty rows that have no time. Refuses a sample with no time or no observer."""
        recording = self.recording
        is_untimed = np.isnan(every.time)
        if (is_untimed & seen).any():
            row = every.row[(is_untimed & seen).argmax()]
            raise VeracityError(f"{recording.cell(row, self.column)}: the time is missing")
        for name in filter(recording.columns.__contains__, self.layout.columns.observer or ()):
            column = recording.columns[name]
            if "" in column.names and (nameless := seen & ~column[every.row].where(bool)).any():
                row = every.row[nameless.argmax()]
                raise VeracityError(f"{recording.cell(row, name)}: the sample has no observer")
        return every.take(~is_untimed) if is_untimed.any() else every

    def streams(self, every: timing.Stream) -> list[timing.Stream]:
        """One for the channels that share their rows, in order of time."""
        sampled = self.recording.sampled
        groups: dict[int, list[str]] = {}
        for name in every.channels:
            groups.setdefault(id(sampled.get(name)), []).append(name)
        streams = []
        for names in groups.values():
            stream = replace(every, channels={name: every.channels[name] for name in names})
            is_own = sampled.get(names[0])
            if is_own is not None and not is_own.all():
                stream = stream.take(is_own[every.row])
            streams.append(timing.put_in_order(stream, PER_SECOND[self.layout.time_unit or "s"], self.fault))
        return streams

    def clock(self, every: timing.Stream, streams: list[timing.Stream]) -> Columns:
        """Each trial's `start`, `stop` and `period`."""
        count = len(self.trials)
        firsts, lasts, counts = zip(*(timing.extents(stream, count) for stream in streams), strict=True)
        first_sample = np.fmin.reduce(firsts)
        last_sample = np.fmax.reduce(lasts)
        samples = np.maximum.reduce(counts)
        first_row, last_row, rows = timing.extents(every, count)
        row_step = (last_row - first_row) / np.where(rows > 1, rows - 1, np.nan)
        if samples.max(initial=0) < 2:
            period = self._checked(np.where(row_step > 0, row_step, np.nan), rows)
        else:
            periods = [timing.sampling_periods(stream, count) for stream in streams]
            period = self._checked(np.fmin.reduce(periods), samples)
        if not self.layout.by_messages:
            timing.refuse_jumps(every.by_time(), count, self.layout.longest_gap, self.fault)

        # Empty rows at a trial's ends are lost samples if they fall on the beat, and events if they do not.
        slack = np.fmin(1, row_step / period) / 4
        lost_before = np.floor((first_sample - first_row) / period + slack)
        lost_after = np.floor((last_row - last_sample) / period + slack)
        start = first_sample - np.nan_to_num(lost_before * period)
        stop = last_sample + np.nan_to_num(lost_after * period)
        start = np.where(np.isnan(start), first_row, start)
        stop = np.where(np.isnan(stop), last_row, stop)
        return {"start": start, "stop": stop, "period": period}

    def _checked(self, period: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """A trial has the others' period if it has too few `samples` to tell, or is slower than any tracker."""
        is_telling = (samples >= min(TELLING, samples.max(initial=0))) & ~np.isnan(period)
        if not is_telling.any():
            return period
        place = f"{self.recording.path}, column {self.column!r}" if self.column else str(self.recording.path)
        for checked in (period[is_telling].min(), np.median(period[is_telling])):
            timing.require_plausible(float(checked), self.layout.time_unit, place)
        is_telling &= period <= timing.LONGEST_PERIOD  # the others lost most of their rows
        return np.where(is_telling, period, np.median(period[is_telling]))
