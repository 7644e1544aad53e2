"""One table file as trials, and as each eye's samples within them."""

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.study.columns import read_names, read_numbers
from veracity.study.layout import PER_SECOND, Table
from veracity.study.names import key
from veracity.study.recording import Samples
from veracity.study.rows import Rows, choose_rows, group_rows
from veracity.study.sources import Source
from veracity.study.study import EYES
from veracity.study.timing import Stream, put_in_order, refuse_jumps, require_plausible, sampling_periods

Part = tuple[pd.DataFrame, dict[str, Samples]]


def read_part(source: Source, layout: Table, in_path: dict[str, str], *, labelled: bool) -> Part | None:
    """The file's trials, if it has any. A trial's `period` is NaN where the file cannot tell it."""
    numbers = _measurements(source, layout)
    measured = np.logical_or.reduce([~np.isnan(numbers[name]) for name in layout.columns.pupils])
    chosen, timed = choose_rows(source, layout), ~np.isnan(numbers[layout.columns.time])
    if (untimed := chosen & measured & ~timed).any():
        raise VeracityError(f"{source.place(int(untimed.argmax()), layout.columns.time)}: the time is missing")
    if outside := np.count_nonzero(measured & ~chosen):
        source.notes.append(f"{source.path.name}: {outside:,} samples belong to no trial and are left out")
    if not len(index := np.flatnonzero(chosen & timed)):
        return None
    rows = group_rows(source, layout, index, in_path, labelled=labelled)
    numbers = {name: numbers.pop(name)[index] for name in list(numbers)}
    streams = [put_in_order(stream, rows, layout) for stream in _streams(rows, numbers, layout)]
    del numbers
    period = _periods(streams, rows, layout)
    for stream in streams:
        refuse_jumps(stream, rows, layout)

    first, last = np.full(len(period), np.inf), np.full(len(period), -np.inf)
    for stream in streams:
        sampled = ~_is_outer_event(stream, period)
        np.minimum.at(first, stream.trial[sampled], stream.time[sampled])
        np.maximum.at(last, stream.trial[sampled], stream.time[sampled])
    per_second = PER_SECOND[layout.time_unit]
    eyes = {}
    for stream in streams:
        seconds = (stream.time - first[stream.trial]) / per_second
        for eye, pupil in stream.pupils.items():
            valid = ~np.isnan(pupil)
            eyes[eye] = Samples(stream.trial[valid], seconds[valid], pupil[valid])
    return rows.trials.assign(
        start=first / per_second, duration=(last - first) / per_second, period=period / per_second
    ), eyes


def _measurements(source: Source, layout: Table) -> dict[str, np.ndarray]:
    numbers = read_numbers(source, layout)
    trusted = numbers.pop(layout.columns.confidence) >= layout.min_confidence if layout.columns.confidence else True
    for name in layout.columns.pupils:
        below = numbers[name][numbers[name] < 0]
        signed = len(np.unique(below[:10000])) > 20
        numbers[name] = np.where(((numbers[name] > 0) | signed) & trusted, numbers[name], np.nan)
    return numbers


def _streams(rows: Rows, numbers: dict[str, np.ndarray], layout: Table) -> list[Stream]:
    """One stream if the eyes share their rows, and one for each eye if they do not."""
    columns = layout.columns
    row, time = np.arange(len(rows.trial), dtype=np.int32), numbers[columns.time]
    if not (columns.eye and columns.pupil):
        pupils = {eye: numbers[name] for eye in (*EYES, "x", "y") if (name := getattr(columns, eye))}
        return [Stream(row, rows.trial, time, pupils)]
    ids, pupil = read_names(rows.source, columns.eye).take(rows.index), numbers[columns.pupil]
    eyes = {key(value): eye for eye, value in layout.eyes.items()}
    ids_known = ids.rename(lambda value: eyes.get(key(value), ""))
    unknown = ids_known.where(lambda eye: not eye)
    stray = unknown & ~np.isnan(pupil) & (len(layout.eyes) == 2)
    if stray.any() or unknown.all():
        at = int(stray.argmax())
        raise VeracityError(
            f"{rows.place(at, columns.eye)}: which eye is {ids.names[ids.codes[at]]!r}? "
            "Say so in study.yaml, as in `eyes: {left: 1, right: 0}`"
        )
    streams = [Stream(row, rows.trial, time, {eye: pupil}).take(ids_known.where(eye.__eq__)) for eye in EYES]
    return [stream for stream in streams if len(stream.row)]


def _periods(streams: list[Stream], rows: Rows, layout: Table) -> np.ndarray:
    """Each trial's own sampling period, or the file's where the trial has too few samples to tell."""
    trials = len(rows.trials)
    period = np.fmin.reduce([sampling_periods(stream, trials) for stream in streams])
    counts = np.maximum.reduce([np.bincount(stream.trial, minlength=trials) for stream in streams])
    if (counts == 0).any():
        raise VeracityError(f"{rows.source.path}: {rows.name(int(counts.argmin()))} has no row of either eye")
    if counts.max() < 2:
        return period
    telling = counts >= min(10, counts.max())
    for extreme in (period[telling].min(), period[telling].max()):
        require_plausible(float(extreme), rows, layout)
    return np.where(telling, period, np.median(period[telling]))


def _is_outer_event(stream: Stream, period: np.ndarray) -> np.ndarray:
    """A trial's first or last row, with no value and off the beat, is a marker and no sample."""
    within = stream.within
    close = within & (np.diff(stream.time) < 0.75 * period[stream.trial[1:]])
    opens = np.append(True, ~within) & np.append(close, False)
    closes = np.append(~within, True) & np.append(False, close & ~opens[:-1])
    return (opens | closes) & ~stream.valid
