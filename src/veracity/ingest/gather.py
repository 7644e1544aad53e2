"""Parts into one study: what can be settled only when every trial is known."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.ingest.labels import Matcher
from veracity.ingest.part import Columns, Part, counts_from_zero
from veracity.ingest.spool import SpooledChannel
from veracity.io import limits
from veracity.io.files import stem
from veracity.io.names import as_number, key, natural, unify, value_key, variable_name
from veracity.io.settings import Layout, Recordings
from veracity.io.table import BLANK
from veracity.study.study import EYES, NAMES, Study
from veracity.text import listed


def gather(parts: list[Part], layout: Layout, folder: Path, rate: float) -> tuple[Study, dict[str, SpooledChannel]]:
    """The study without its channels, and those."""
    matcher = Matcher(layout)
    for part in parts:
        matcher.absorb(part.matcher)
    notes = [*matcher.unmatched(), *dict.fromkeys(note for part in parts for note in part.notes)]
    dropped = _joined(part.dropped for part in parts).astype(str)
    if not (filled := [part for part in parts if len(part)]):
        reasons = [f"{count:,} {reason}" for reason, count in dropped["reason"].value_counts().items()]
        found = f"every trial is left out ({listed(reasons)})" if reasons else "no trial was found"
        raise VeracityError(". ".join([f"{folder}: {found}", *notes[:3]]))
    trials = _joined(part.trials for part in filled)
    clock = _joined(part.clock for part in filled)
    limits.refuse_above(limits.TRIALS, len(trials), "trials", folder)
    for role in {*NAMES, "block", "source"} & set(trials):
        spellings = unify(trials[role].tolist())
        trials[role] = trials[role].map(spellings)
        if role in dropped:
            usual = {value_key(name): name for name in spellings.values()}
            dropped[role] = dropped[role].map(lambda name, usual=usual: usual.get(value_key(name), name)).astype(str)
    recorded_rate = usual_rate(parts, notes)
    clock["period"] = clock["period"].fillna(1 / recorded_rate)
    covariates = tuple(layout.columns.covariates or ()) if isinstance(layout, Recordings) else ()
    named = layout.columns.variables or () if isinstance(layout, Recordings) else ()
    variables = tuple(dict.fromkeys([*covariates, *map(variable_name, named)]))
    runs_on = _runs_on(clock, trials["observer"])
    if isinstance(layout, Recordings):
        _tell_apart(trials, clock, layout, notes)
        _mark_recorded_eyes(trials, clock)
        _put_order(trials, clock, runs_on, notes)
        trials = trials.assign(**{name: _covariate(trials[name], notes) for name in variables})
    sessions = trials["observer"] + "\n" + clock["file"].astype(str) + "\n" + trials.get("block", "")
    before = np.where(np.isnan(clock["onset"]), 0, clock["before"])
    if not (runs_on or _runs_on(clock, sessions)):
        before = _before_onset(clock, rate, notes)
    gaps = _leading_gaps(clock, before, rate)
    trials["frames"] = np.maximum(gaps + clock["frames"], gaps + before + 1)
    trials["onset"] = gaps + before

    order, frames = np.lexsort((_ranks(trials["trial"]), _ranks(trials["observer"]))), trials["frames"].to_numpy()
    limits.refuse_above(limits.FRAMES, frames.sum(), f"frames at {rate:g} Hz", folder)
    study = Study(
        folder.resolve().name,
        rate,
        trials.iloc[order].reset_index(drop=True),
        channels={},
        dropped=dropped,
        covariates=covariates,
        variables=variables,
        recorded_rate=recorded_rate,
        signed=any(part.signed for part in filled),
        notes=tuple(notes),
    )
    return study, _channels(filled, order, frames, gaps)


def usual_rate(parts: list[Part], notes: list[str]) -> float:
    """The trials' median sampling rate."""
    periods = pd.Series(np.concatenate([part.clock["period"] for part in parts])).dropna()
    if periods.empty:
        files = [file for part in parts for file in part.clock["file"][:1]]
        if files:
            raise VeracityError(f"{files[0]}: no trial has two samples. Every row needs its trial's name")
        return 1.0
    slowest, usual, fastest = (_as_stated(1 / periods.quantile(share, interpolation="lower")) for share in (1, 0.5, 0))
    if fastest > 1.1 * slowest:
        notes.append(f"the sampling rate varies between trials, from {slowest:g} to {fastest:g} Hz")
    if usual < 15:
        notes.append(f"the sampling rate is only {usual:g} Hz. If the tracker's was higher, `time_unit` is wrong")
    return usual


def _joined(tables: Iterable[Columns]) -> pd.DataFrame:
    """End to end, with NaN where one lacks a column."""
    runs = [list(run) for _, run in groupby(tables, key=list)]
    joined = [{name: np.concatenate([table[name] for table in run]) for name in run[0]} for run in runs]
    return pd.concat(map(pd.DataFrame, joined), ignore_index=True)


def _ranks(names: pd.Series) -> pd.Series:
    """From 1, with P2 before P10."""
    return names.map({name: rank for rank, name in enumerate(sorted(set(names), key=natural), 1)})


def _as_stated(rate: float) -> float:
    """The rate as a tracker's manual would give it: 60, not 59.97."""
    return float(round(rate) if abs(rate - round(rate)) < 0.005 * rate else round(rate, 2))


def _tell_apart(trials: pd.DataFrame, clock: pd.DataFrame, layout: Recordings, notes: list[str]) -> None:
    """Where trials' names start again, put each one's block before it, or else its file."""
    if not trials.duplicated(["observer", "trial"]).any():
        return
    names = ["observer", "trial", "block"]
    named = clock.assign(observer=trials["observer"], trial=trials["trial"], block=trials.get("block", ""))
    if not named.duplicated(names).any():
        trials["trial"] = trials["block"] + "/" + trials["trial"]
        return
    named = named.sort_values([*names, "start"])
    earlier = named.shift()
    same = (named[names] == earlier[names]).all(axis=1)
    # Trials that messages mark are numbered in each file, so only a copy of the same samples is a mistake there.
    copies = (np.abs(named["start"] - earlier["start"]) < 0.002) & (np.abs(named["first"] - earlier["first"]) < 1e-3)
    if (twice := same & (copies if layout.by_messages else named["start"] <= earlier["stop"])).any():
        first, second = earlier[twice].iloc[0], named[twice].iloc[0]
        raise VeracityError(
            f"{first.file} and {second.file} both hold trial {first.trial!r} of observer {first.observer!r}. "
            "If one is a copy, remove it or narrow `files` in study.yaml. If they are blocks, put {block} in `files`"
        )
    files = clock["file"].map({path: stem(path) for path in set(clock["file"])})
    if trials.assign(file=files).duplicated(["observer", "trial", "file"]).any():
        files = clock["file"].map(lambda path: f"{path.parent.name}/{stem(path)}")
    if trials.assign(file=files).duplicated(["observer", "trial", "file"]).any():
        raise VeracityError(
            f"{named['file'][same].iloc[0]}: other files name the same trials. Put {{block}} in `files`"
        )
    trials["trial"] = (files + "/" + trials["trial"]).astype(str)
    if not layout.by_messages:
        notes.append("an observer's files use the same names for trials, so each has its file's name before it")


def _mark_recorded_eyes(trials: pd.DataFrame, clock: pd.DataFrame) -> None:
    """An eye with no valid sample in any trial of an observer, while the other has some, was not recorded."""
    seen = clock[list(EYES)].groupby(trials["observer"]).transform("any")
    for eye in EYES:
        trials[f"has_{eye}"] &= seen[eye] | ~seen.any(axis=1)


def _runs_on(clock: pd.DataFrame, groups: pd.Series) -> bool:
    """Whether each group's trials follow one another on the clock. Their windows may overlap, but not their onsets."""
    start, stop = (clock["onset"].fillna(clock[edge]).to_numpy() for edge in ("start", "stop"))
    codes = pd.factorize(groups)[0]
    order = np.lexsort((start, codes))
    pairs = np.diff(codes[order]) == 0
    apart = (start[order][1:] > start[order][:-1]) & (start[order][1:] >= stop[order][:-1])
    # Onsets on a clock that starts again are distinct too, but come within a trial's length of each other.
    length = np.median(clock["stop"] - clock["start"])
    return bool(pairs.any() and apart[pairs].all() and np.median(np.diff(start[order])[pairs]) > 0.25 * length)


def _put_order(trials: pd.DataFrame, clock: pd.DataFrame, runs_on: bool, notes: list[str]) -> None:
    """From its column; else from a clock that runs on; else from trials' names that are numbers."""
    if "order" in trials:
        stated = _numbers_or_text(trials.pop("order"))
        if stated.notna().all() and (stated != "").all():
            trials["order"] = stated if stated.dtype.kind == "f" else _ranks(stated).astype(float)
            return
        notes.append("columns.order is blank for some trials, and is not used")
    files = pd.Series(pd.factorize(clock["file"])[0])
    sessions = trials["observer"] + "\n" + files.astype(str)
    parts = trials["trial"].str.split("/", expand=True)
    numbers = parts.apply(_numbers_or_text)
    # Files that each hold several classes are sessions. Files of one class say nothing of which came first.
    are_sessions = _runs_on(clock, sessions) and (trials["label"].groupby(sessions).nunique() > 1).mean() > 0.5
    if runs_on and not (are_sessions and _interleaved(clock, sessions, trials["observer"])):
        keys = [clock["start"]]
    elif all(kind.kind == "f" for kind in numbers.dtypes) and numbers.notna().all(axis=None):
        if len(numbers.columns) == 1:
            trials["order"] = numbers[0]
            return
        keys = [numbers[part] for part in reversed(numbers.columns)]
    elif are_sessions:
        keys = [clock["start"], files]
    else:
        return
    trials["order"] = pd.Series(np.argsort(np.lexsort(keys))).groupby(trials["observer"]).rank()


def _interleaved(clock: pd.DataFrame, sessions: pd.Series, observers: pd.Series) -> bool:
    """Whether an observer's files cover the same time, though no two of their trials do."""
    extents = (
        clock.assign(observer=observers).groupby(sessions).agg({"start": "min", "stop": "max", "observer": "first"})
    )
    extents = extents.sort_values(["observer", "start"])
    return bool((extents["start"] < extents.groupby("observer")["stop"].shift()).any())


def _covariate(texts: pd.Series, notes: list[str]) -> pd.Series:
    """One mistyped number makes names of them all, so say which it is."""
    names = sorted(name for name in set(texts.dropna()) if key(name) not in BLANK)
    words = [name for name in names if as_number(name) is None]
    if 0 < 2 * len(words) < len(names):
        notes.append(f"the covariate {texts.name} is read as categories, since {words[0]!r} is not a number")
    return _numbers_or_text(texts)


def _numbers_or_text(texts: pd.Series) -> pd.Series:
    numbers = {name: np.nan if key(name) in BLANK else as_number(name) for name in set(texts.fillna(""))}
    return texts if None in numbers.values() else texts.fillna("").map(numbers).astype(float)


def _before_onset(clock: pd.DataFrame, rate: float, notes: list[str]) -> np.ndarray:
    """How many of each trial's frames precede its onset: fewer than none if it starts late.

    Where no message gives the onset, it is the zero of a clock that starts again with each trial.
    """
    start, stop, period = (clock[name].to_numpy() for name in ("start", "stop", "period"))
    zero, usual = 0.0, counts_from_zero(start, stop, period)
    if usual.mean() < 0.5:
        zero = np.quantile(start, 0.5, method="lower")
        usual = np.abs(start - zero) < period
    known = ~np.isnan(clock["onset"].to_numpy())
    if usual.mean() < 0.5 or known.all():
        return np.where(known, clock["before"], 0)
    if 2 * period.max() < zero < np.median(stop - start) and len(start) > 1:
        notes.append(f"the trials' clocks start at {zero * 1000:g} ms, which is taken as their onset")
    late = (start - zero >= 0.98 * period) & (start < stop[usual].max())
    early = (start < 0) & (stop > start[usual].min()) & (zero == 0)
    return np.where(known, clock["before"], np.where(late | early, np.round((zero - start) * rate), 0)).astype(np.int64)


def _leading_gaps(clock: pd.DataFrame, before: np.ndarray, rate: float) -> np.ndarray:
    """Missing frames before a trial that starts after its onset, or later than most others do."""
    usual, period = np.quantile(before, 0.5, method="higher"), np.maximum(clock["period"].to_numpy() * rate, 1)
    is_late = (
        (usual - before >= 0.98 * period)
        & np.isnan(clock["onset"].to_numpy())
        & ((abs(before - usual) <= period).mean() >= 0.5)
    )
    return np.maximum(np.where(is_late, max(usual, 0), 0) - before, 0).astype(np.int64)


def _channels(parts: list[Part], order: np.ndarray, frames: np.ndarray, gaps: np.ndarray) -> dict[str, SpooledChannel]:
    """`frames` and `gaps` are of the parts' trials, and `order` is theirs in the study."""
    read = [part.clock["frames"] for part in parts]
    places = {
        "part": np.repeat(np.arange(len(parts)), [len(each) for each in read])[order],
        "start_in_part": np.concatenate([np.cumsum(each) - each for each in read])[order],
        "start_in_study": np.cumsum(frames[order]) - (frames - gaps)[order],
        "frames": np.concatenate(read)[order],
    }
    names = [name for name in (*EYES, "x", "y") if name in EYES or any(name in part.channels for part in parts)]
    return {
        name: SpooledChannel([part.channels.get(name) for part in parts], size=frames.sum(), **places) for name in names
    }
