"""One recording as trials, each with its names, its valid samples and what its timestamps say."""

import numpy as np

from veracity.describe.signs import Signs, without_marks
from veracity.errors import VeracityError
from veracity.ingest import timing
from veracity.ingest.epochs import widened
from veracity.ingest.labels import Matcher
from veracity.ingest.naming import Namer, title
from veracity.ingest.part import Part
from veracity.ingest.resample import Samples
from veracity.ingest.sidefiles import SideFiles
from veracity.io.columns import PER_SECOND
from veracity.io.layouts import Tables
from veracity.io.recording import Recording
from veracity.io.settings import Recordings
from veracity.study.study import EYES, NAMES

TELLING = 10  # samples, from which a trial's own sampling rate can be told


def cut(
    recording: Recording, in_path: dict[str, str], side_files: SideFiles, *, labelled: bool, signed: bool | None
) -> Part:
    """If `signed` is None, this recording's own values decide it."""
    layout = side_files.layout
    recording = side_files.added_to(recording, in_path, layout.values)
    matcher = Matcher(layout)
    found, names = Namer(recording, layout, in_path, matcher, labelled).trials(side_files)
    kept = found.reason == ""
    rows, trial = found.rows, found.trial
    if not kept.all():
        rows, trial = rows[kept[trial]], (np.cumsum(kept, dtype=np.int32) - 1)[trial[kept[trial]]]
    dropped = {role: names[role][~kept] for role in NAMES} | {"reason": found.reason[~kept]}
    trials, count = {name: values[kept] for name, values in names.items()}, int(kept.sum())
    onset = found.onset[kept]
    if layout.epochs.window_ms and not layout.by_messages and count:
        rows, trial, onset = widened(recording, rows, trial, layout.epochs) or (rows, trial, onset)
    channels = {name: each[rows] for name, each in recording.channels.items()}
    every = timing.Stream(rows, trial, recording.time[rows], channels)
    eyes = [eye for eye in EYES if eye in every.channels]
    signs = sum((Signs.of(every.channels[eye]) for eye in eyes), Signs())
    signed = signs.signed if signed is None else signed
    every.channels.update({eye: without_marks(every.channels[eye], signed=signed) for eye in eyes})
    seen = np.logical_or.reduce([~np.isnan(every.channels[eye]) for eye in eyes])
    for axis in set(every.channels) - set(eyes):
        every.channels[axis][~seen] = np.nan  # trackers write 0 or -1 for the gaze of a closed eye

    if isinstance(layout, Tables):
        every = _with_times(every, seen, recording, layout)
    streams, clock = _timed(every, recording, trials, layout)
    samples = {name: Samples(s.trial, s.time, values) for s in streams for name, values in s.channels.items()}
    for eye in EYES:
        trials[f"has_{eye}"] = np.full(count, eye in eyes)
        clock[eye] = samples[eye].any_valid(count) if eye in eyes else np.zeros(count, bool)
    first = np.append(every.channels[eyes[0]], 0)[np.searchsorted(every.trial, np.arange(count, dtype=np.int32))]
    clock |= {"onset": onset, "file": np.full(count, recording.path), "first": np.nan_to_num(first)}
    notes = [*recording.notes, *found.notes]
    return Part(trials, clock, samples, dropped, matcher, signs, signed, notes)


def _with_times(every: timing.Stream, seen: np.ndarray, recording: Recording, layout: Tables) -> timing.Stream:
    """Refuses a sample with no time or no observer."""
    untimed = np.isnan(every.time)
    if (untimed & seen).any():
        row = every.row[(untimed & seen).argmax()]
        raise VeracityError(f"{recording.cell(row, layout.columns.time)}: the time is missing")
    for name in layout.columns.observer or ():
        column = recording.columns[name]
        if "" in column.names and (nameless := seen & ~column[every.row].where(bool)).any():
            raise VeracityError(f"{recording.cell(every.row[nameless.argmax()], name)}: the sample has no observer")
    return every.take(~untimed) if untimed.any() else every


def _timed(
    every: timing.Stream, recording: Recording, trials: dict[str, np.ndarray], layout: Recordings
) -> tuple[list[timing.Stream], dict[str, np.ndarray]]:
    """A stream for the channels that share their rows; and each trial's `start`, `stop` and `period`."""
    count = len(trials["trial"])
    column = layout.columns.time if isinstance(layout, Tables) else ""

    def fault(row: int, trial: int, problem: str) -> VeracityError:
        return VeracityError(f"{recording.cell(row, column)}: the clock of {title(trials, trial)} {problem}")

    groups: dict[int, list[str]] = {}
    for name in every.channels:
        groups.setdefault(id(recording.sampled.get(name)), []).append(name)
    streams = []
    for names in groups.values():
        stream = timing.Stream(every.row, every.trial, every.time, {name: every.channels[name] for name in names})
        if (own := recording.sampled.get(names[0])) is not None and not own.all():
            stream = stream.take(own[every.row])
        streams.append(timing.put_in_order(stream, PER_SECOND[layout.time_unit or "s"], fault))

    firsts, lasts, counts = zip(*(timing.extents(stream, count) for stream in streams), strict=True)
    first, last, most = np.fmin.reduce(firsts), np.fmax.reduce(lasts), np.maximum.reduce(counts)
    earliest, latest, rows = timing.extents(every, count)
    period = np.fmin.reduce([timing.sampling_periods(stream, count) for stream in streams])
    row_step = (latest - earliest) / np.where(rows > 1, rows - 1, np.nan)
    if most.max(initial=0) < 2:
        period, most = np.where(row_step > 0, row_step, np.nan), rows
    if (telling := (most >= min(TELLING, most.max(initial=0))) & ~np.isnan(period)).any():
        place = f"{recording.path}, column {column!r}" if column else str(recording.path)
        for extreme in (period[telling].min(), period[telling].max()):
            timing.require_plausible(float(extreme), layout.time_unit, place)
        period = np.where(telling, period, np.median(period[telling]))
    if not layout.by_messages:
        is_sorted = (np.diff(every.time)[every.within] >= 0).all()
        in_order = every if is_sorted else every.take(np.lexsort((every.time, every.trial)))
        timing.refuse_jumps(in_order, count, layout.longest_gap, fault)
    # Empty rows at a trial's ends are lost samples if they fall on the beat, and events if they do not.
    slack = 0.25 * np.fmin(1, row_step / period)
    start = first - np.nan_to_num(np.floor((first - earliest) / period + slack) * period)
    stop = last + np.nan_to_num(np.floor((latest - last) / period + slack) * period)
    start, stop = np.where(np.isnan(start), earliest, start), np.where(np.isnan(stop), latest, stop)
    return streams, {"start": start, "stop": stop, "period": period}
