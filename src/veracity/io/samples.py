"""One observer's rows of a table, as a recording."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io.coded import Coded
from veracity.io.columns import SHORT_ROWS, Rows, Table
from veracity.io.layouts import Tables
from veracity.io.names import matches, value_key
from veracity.io.recording import EYES, NO_MESSAGES, Recording
from veracity.io.table import BAD, BLANK, GOOD, RESTART, without_blanks
from veracity.io.units import agreed, pupil_facts_in
from veracity.text import listed

DAY = 86_400
_MINUTE = 60

Masks = dict[str, np.ndarray]  # by channel, a bool for each row


def to_recording(path: Path, table: Table, parts: list[Rows], layout: Tables) -> Recording:
    """Join an observer's rows. This empties `parts`, so that they are not held twice."""
    columns = layout.columns
    rows = Rows.concatenate(parts)
    parts.clear()
    if layout.rate and not columns.time:
        rows = _with_counted_time(rows, layout, layout.rate)
    if columns.eye:
        rows = _woven(rows, rows.texts[columns.eye], rows.numbers[columns.time])
    pupils = set(layout.pupils.values())
    sampled: np.ndarray = np.logical_or.reduce([~np.isnan(rows.numbers[name]) for name in pupils])
    used = sampled | ~np.isnan(rows.numbers[columns.time])
    if not used.all():
        rows = rows[used]
        sampled = sampled[used]
    rows = replace(rows, texts={name: column.tidied() for name, column in rows.texts.items()})
    lines = rows.lines
    time = _past_midnight(rows.numbers[columns.time])

    def place(row: int, name: str) -> str:
        return table.place(int(lines[row]), name)

    own = _own_rows(rows, sampled, layout, table)
    channels = {eye: _trusted(rows, eye, own[eye], layout, path) for eye in own}
    refits = _refits(rows, time, channels, layout)
    for axis, name in layout.gaze.items():
        channels[axis] = rows.numbers[name]
        own[axis] = max(own.values(), key=np.count_nonzero)
    notes = []
    if len(refits):
        notes.append(f"{path.name}: the eye model is refitted, which can make the pupil's size step")
    return Recording(
        path,
        time,
        channels,
        _messages(rows, time, sampled, layout.message_columns),
        notes,
        sampled=own,
        columns=rows.texts,
        absent=table.absent,
        facts=_facts(table, layout),
        untracked=_untracked(rows, layout),
        refits=np.empty(0) if layout.keep_refits else refits,
        place=place,
    )


def _facts(table: Table, layout: Tables) -> dict[str, str]:
    facts = agreed(pupil_facts_in(table.headers[name]) for name in layout.pupils.values())
    if layout.rate:
        facts["timestamps"] = "exact"
    return facts


def _with_counted_time(rows: Rows, layout: Tables, rate: float) -> Rows:
    """Rows that have no clock are counted at this rate, for each eye. Each trial counts from its first row."""
    columns = layout.columns
    parts = [*columns.trial, *(columns.block or ())] if columns.trial else []
    names = [without_blanks(rows.texts[name]).rename(value_key) for name in parts if name in rows.texts]
    if names:  # then a lost sample's row still names its trial, and a row with nothing in it is no sample
        has_name = [column.where(bool) for column in names]
        has_number = [~np.isnan(column) for column in rows.numbers.values()]
        filled = np.logical_or.reduce([*has_name, *has_number])
        if not filled.all():
            rows = rows[filled]
            names = [column[filled] for column in names]
    eyes: list[np.ndarray | slice] = [slice(None)]
    if columns.eye:
        ids = rows.texts[columns.eye].rename(value_key)
        eyes = [ids.codes == code for code in range(len(ids.names))]
    time = np.zeros(len(rows))
    for own in eyes:
        time[own] = _rows_since_change([column.codes[own] for column in names], len(time[own])) / rate
    return replace(rows, numbers=rows.numbers | {columns.time: time})


def _rows_since_change(columns: list[np.ndarray], rows: int) -> np.ndarray:
    changes = np.zeros(rows, bool)
    for codes in columns:
        changes[1:] |= codes[1:] != codes[:-1]
    firsts = np.append(0, np.flatnonzero(changes))
    return np.arange(rows) - np.repeat(firsts, np.diff(firsts, append=rows))


def _woven(rows: Rows, eyes: Coded, time: np.ndarray) -> Rows:
    """Where one eye's rows come after the other's, as in a table made long, put both in the order of their time."""
    named = eyes.where(bool) & ~np.isnan(time)
    stamps = pd.Series(time[named])
    codes = eyes.codes[named]
    goes_back = stamps.diff() < -RESTART
    if not goes_back.any():
        return rows
    restarts = stamps.groupby(codes).diff() < -RESTART
    if not (goes_back & ~restarts).any():  # it goes back only where both eyes' clocks start again
        return rows
    stretch = np.full(len(rows), np.nan)
    stretch[named] = restarts.groupby(codes).cumsum()
    return rows[np.lexsort((time, pd.Series(stretch).bfill().ffill()))]


def _past_midnight(time: np.ndarray) -> np.ndarray:
    """A time of day starts again at midnight: it goes from the day's last minute to its first."""
    if len(time) < 2 or not DAY - _MINUTE < np.fmax.reduce(time) < DAY:
        return time
    midnights = np.diff(time, prepend=time[0]) < _MINUTE - DAY
    return time + DAY * np.cumsum(midnights)


def _own_rows(rows: Rows, sampled: np.ndarray, layout: Tables, table: Table) -> Masks:
    """Each eye's samples."""
    column = layout.columns.eye
    if not column:
        return dict.fromkeys(layout.pupils, sampled)
    eyes = rows.texts[column]
    own: Masks = {eye: sampled & eyes.where(partial(matches, patterns=[name])) for eye, name in layout.eyes.items()}
    unknown = sampled & ~np.logical_or.reduce(list(own.values()))
    if unknown.any() and (len(own) == 2 or unknown.sum() == sampled.sum()):
        at = int(unknown.argmax())
        raise VeracityError(
            f"{table.place(int(rows.lines[at]), column)}: which eye is {eyes.names[eyes.codes[at]]!r}? "
            "Say so in study.yaml, as in `eyes: {left: 1, right: 0}`"
        )
    return own


def _trusted(rows: Rows, eye: str, own: np.ndarray, layout: Tables, path: Path) -> np.ndarray:
    """The eye's pupil, with NaN where the tracker did not vouch for it."""
    if layout.columns.confidence:
        own = own & (rows.numbers[layout.columns.confidence] >= layout.min_confidence)
    if column := layout.flags.get(eye):
        flags = rows.texts[column]
        valid = layout.valid or layout.columns.valid
        are_codes = not all(matches(name, [*GOOD, *BAD, *BLANK]) for name in flags[own].tidied().names)
        if are_codes and not valid and len(rows) > 1:  # one row alone is a row of totals
            raise VeracityError(
                f"{path}: column {column!r} holds {listed(sorted(filter(None, flags.names)))}. "
                "List the values that mean a good sample as `valid` in study.yaml"
            )
        own = own & flags.where(partial(matches, patterns=valid or GOOD))
    return np.where(own, rows.numbers[layout.pupils[eye]], np.nan)


def _untracked(rows: Rows, layout: Tables) -> Masks:
    """An eye is not tracked in the rows that say that the other one is."""
    if not layout.columns.tracked:
        return {}
    tracked = rows.texts[layout.columns.tracked]
    others = dict(zip(EYES, reversed(EYES), strict=True))
    return {eye: tracked.where(partial(matches, patterns=[others[eye]])) for eye in layout.pupils}


def _refits(rows: Rows, time: np.ndarray, pupils: dict[str, np.ndarray], layout: Tables) -> np.ndarray:
    """The time of each valid sample that comes from another model of its eye than the one before it."""
    if not layout.columns.model:
        return np.empty(0)
    models = without_blanks(rows.texts[layout.columns.model])
    times = []
    for pupil in pupils.values():
        fitted = np.flatnonzero(models.where(bool) & (pupil > 0))
        changes = np.diff(models.codes[fitted]) != 0
        times.append(time[fitted[1:][changes]])
    return np.unique(np.concatenate(times))


def _messages(rows: Rows, time: np.ndarray, sampled: np.ndarray, columns: Sequence[str] | None) -> pd.DataFrame:
    """A text that stays on sample after sample is one message, at the first of them."""
    texts = [without_blanks(rows.texts[name]) for name in columns or ()]
    if short := rows.texts.get(SHORT_ROWS):
        # Beside SMI's messages, the columns hold only the kind of each row and of each eye movement.
        is_smi = any(name.startswith("# Message") for name in short.names)
        texts = [short] if is_smi else [*texts, short]
    if not texts:
        return NO_MESSAGES
    text = Coded.spaced(texts)
    has_text = text.where(bool)
    is_new = has_text & ~np.isnan(time)

    samples = np.flatnonzero(sampled)
    is_held = (np.diff(text.codes[samples]) == 0) & (np.diff(time[samples]) > -RESTART)
    is_new[samples[1:][is_held]] = False

    said = np.flatnonzero(has_text | sampled)  # a blink's rows may have the text and no pupil
    is_held = (np.diff(text.codes[said]) == 0) & (np.abs(np.diff(time[said])) < RESTART)
    is_new[said[1:][is_held]] = False
    return pd.DataFrame({"time": time[is_new], "text": text[is_new].texts()}, np.flatnonzero(is_new))
