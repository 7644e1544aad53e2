"""Tables with a row for each sample, in any format, as a recording for each observer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.columns import SHORT_ROWS, Coded, Rows, Table, Wanted
from veracity.io.delimited import open_delimited
from veracity.io.names import key, matches, value_key
from veracity.io.recognise import kind_of
from veracity.io.recording import NO_MESSAGES, Recording
from veracity.io.spreadsheet import open_spreadsheet
from veracity.text import listed

PARQUET = (".parquet", ".pq")
# Not .xls, which is what EyeLink Data Viewer calls its tab-separated text.
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".ods")
BLANK = ("", "na", "n/a", "nan", "#n/a")
GOOD, BAD = ("1", "true", "valid"), ("0", "false", "invalid")
DAY = 86_400
RESTART = 0.2  # seconds; a clock that goes back by less only jitters
_SPLIT = "Give each observer or session a file of its own, or sort the rows by observer"


class MixedObservers(Exception):
    """An observer's rows resume after another's, so the file has to be read whole."""


@dataclass(frozen=True)
class Roles:
    """What the wanted columns mean. The time is the one clock among them."""

    observer: Sequence[str]
    pupils: Mapping[str, str]  # by eye; the same column for both, if `eye` says whose each row is
    gaze: Mapping[str, str]
    eye: str | None
    eye_names: Mapping[str, str]
    flags: Mapping[str, str]
    valid: Sequence[str] | None
    confidence: str | None
    min_confidence: float


def without_blanks(column: Coded) -> Coded:
    """With no name where R or Excel wrote that the cell is empty."""
    return column.rename(lambda name: "" if key(name) in BLANK else name)


def open_table(path: Path, wanted: Wanted, threads: int = 1) -> Table:
    if path.suffix.lower() in PARQUET:
        from veracity.io.parquet import open_parquet  # slow to import

        return open_parquet(path, wanted)
    if path.suffix.lower() in SPREADSHEETS:
        return open_spreadsheet(path, wanted)
    try:
        return open_delimited(path, wanted, threads)
    except VeracityError:
        if kind_of(path) != "eyelink":
            raise
    raise VeracityError(f"{path}: this is EyeLink's own format and no table. Read it with `layout: eyelink`")


def by_observer(path: Path, table: Table, observer: Sequence[str], *, mixed: bool) -> Iterator[list[Rows]]:
    """Each observer's rows, as soon as they end; or, if `mixed`, once the file has. Nobody's rows stay in place."""
    held: dict[str, list[Rows]] = {}
    ended, current, count = set(), "", 0
    for rows in filter(len, table.blocks):
        limits.refuse_above(limits.ROWS, count := count + len(rows), "rows or more at once", path, _SPLIT)
        names = reduce(Coded.join, [rows.texts[name] for name in observer] or [Coded.constant("", len(rows))])
        names = names.rename(value_key)
        if "" in names.names and (named := names.where(bool)).any():
            names = names[np.maximum.accumulate(np.where(named, np.arange(len(rows)), 0))]
        last = names.names[names.codes[-1]]
        if mixed:
            order = np.argsort(np.where(names.where(bool), names.codes, -1), kind="stable")
            rows, names = rows[order], names[order]
        starts = [0, *np.flatnonzero(np.diff(names.codes)) + 1]
        for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True):
            name = names.names[names.codes[start]] or current
            if name in ended:
                raise MixedObservers
            if name != current and not current:
                held = {name: held.get("", [])}
            elif name != current and not mixed:
                ended.add(current)
                count -= sum(map(len, held[current]))
                yield held.pop(current)
            held.setdefault(current := name, []).append(rows[start:stop])
        current = last or current
    while held:
        yield held.pop(next(iter(held)))


def to_recording(path: Path, table: Table, parts: list[Rows], wanted: Wanted, roles: Roles) -> Recording:
    """Empties `parts`, so that the rows are not held twice."""
    rows = Rows.concatenate(parts)
    parts.clear()
    if roles.eye:
        rows = _woven(rows, rows.texts[roles.eye], rows.numbers[wanted.clocks[0]])
    sampled: np.ndarray = np.logical_or.reduce([~np.isnan(rows.numbers[name]) for name in set(roles.pupils.values())])
    if not (used := sampled | ~np.isnan(rows.numbers[wanted.clocks[0]])).all():
        rows, sampled = rows[used], sampled[used]
    rows = replace(rows, texts={name: column.tidied() for name, column in rows.texts.items()})
    lines, time = rows.lines, _past_midnight(rows.numbers[wanted.clocks[0]])

    def place(row: int, name: str) -> str:
        return table.place(int(lines[row]), name)

    own = dict.fromkeys(roles.pupils, sampled)
    if roles.eye:
        own = {eye: sampled & each for eye, each in _eyes_rows(rows, sampled, roles, table).items()}
    channels = {eye: _trusted(rows, eye, own[eye], roles, path) for eye in own}
    own = _if_sparse(channels, own)
    for axis, name in roles.gaze.items():
        channels[axis], own[axis] = rows.numbers[name], max(own.values(), key=np.count_nonzero)
    messages = _messages(rows, time, sampled, wanted.messages)
    return Recording(path, time, channels, messages, [], own, rows.texts, table.absent, place=place)


def _woven(rows: Rows, eyes: Coded, time: np.ndarray) -> Rows:
    """Where one eye's rows come after the other's, as in a table made long, put both in the order of their time."""
    named = eyes.where(bool) & ~np.isnan(time)
    if not 0 < 5 * np.count_nonzero(np.diff(eyes.codes[named])) < len(rows):
        return rows
    restarts = pd.Series(time[named]).groupby(eyes.codes[named]).diff() < -RESTART
    stretch = np.full(len(rows), np.nan)
    stretch[named] = restarts.groupby(eyes.codes[named]).cumsum()
    return rows[np.lexsort((time, pd.Series(stretch).bfill().ffill()))]


def _past_midnight(time: np.ndarray) -> np.ndarray:
    """A time of day starts again at midnight."""
    if len(time) < 2 or not DAY - 60 < np.fmax.reduce(time) < DAY:
        return time
    return time + DAY * np.append(0, np.cumsum(np.diff(time) < 60 - DAY))


def _eyes_rows(rows: Rows, sampled: np.ndarray, roles: Roles, table: Table) -> dict[str, np.ndarray]:
    ids = rows.texts[roles.eye or ""]
    own = {eye: ids.where(partial(matches, patterns=[name])) for eye, name in roles.eye_names.items()}
    unknown = sampled & ~np.logical_or.reduce(list(own.values()))
    if unknown.any() and (len(own) == 2 or unknown.sum() == sampled.sum()):
        at = int(unknown.argmax())
        raise VeracityError(
            f"{table.place(int(rows.lines[at]), roles.eye or '')}: which eye is {ids.names[ids.codes[at]]!r}? "
            "Say so in study.yaml, as in `eyes: {left: 1, right: 0}`"
        )
    return own


def _trusted(rows: Rows, eye: str, own: np.ndarray, roles: Roles, path: Path) -> np.ndarray:
    """The eye's pupil, with NaN where the tracker did not vouch for it."""
    if roles.confidence:
        own = own & (rows.numbers[roles.confidence] >= roles.min_confidence)
    if column := roles.flags.get(eye):
        flags = rows.texts[column]
        are_codes = not all(matches(name, [*GOOD, *BAD, *BLANK]) for name in flags[own].tidied().names)
        if are_codes and not roles.valid and len(rows) > 1:  # one row alone is a row of totals
            raise VeracityError(
                f"{path}: column {column!r} holds {listed(sorted(filter(None, flags.names)))}. "
                "List the values that mean a good sample as `valid` in study.yaml"
            )
        own = own & flags.where(partial(matches, patterns=roles.valid or GOOD))
    return np.where(own, rows.numbers[roles.pupils[eye]], np.nan)


def _if_sparse(channels: dict[str, np.ndarray], own: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Some trackers give a pupil on every second or third row only, and a mark on the rest. Those are no samples."""
    sparse = {}
    for eye, pupil in channels.items():
        seen = (pupil > 0)[own[eye]]
        count = np.count_nonzero(seen)
        if count >= 10 and np.count_nonzero(seen[1:] & seen[:-1]) < 0.1 * count:
            steps, marks = np.diff(np.flatnonzero(seen)), np.unique(pupil[own[eye]][~seen])
            if len(marks) <= 3 and np.median(steps) <= 10 and (steps == np.median(steps)).mean() > 0.8:
                sparse[eye] = pupil > 0
    lost = [eye for eye, pupil in channels.items() if sparse and not (pupil > 0).any()]
    return own | sparse | {eye: next(iter(sparse.values())) for eye in lost}


def _messages(rows: Rows, time: np.ndarray, sampled: np.ndarray, columns: Sequence[str] | None) -> pd.DataFrame:
    """A text that stays on sample after sample is one message, at the first of them."""
    texts = [without_blanks(rows.texts[name]) for name in columns or ()]
    if short := rows.texts.get(SHORT_ROWS):
        # Beside SMI's messages, the columns hold only the kind of each row and of each eye movement.
        texts = [short] if any(name.startswith("# Message") for name in short.names) else [*texts, short]
    if not texts:
        return NO_MESSAGES
    text = Coded.spaced(texts)
    is_new, samples = text.where(bool) & ~np.isnan(time), np.flatnonzero(sampled)
    is_new[samples[1:][(np.diff(text.codes[samples]) == 0) & (np.diff(time[samples]) > -RESTART)]] = False
    said = np.flatnonzero(text.where(bool) | sampled)  # a blink's rows may have the text and no pupil
    is_new[said[1:][(np.diff(text.codes[said]) == 0) & (np.abs(np.diff(time[said])) < RESTART)]] = False
    return pd.DataFrame({"time": time[is_new], "text": text[is_new].texts()}, np.flatnonzero(is_new))
