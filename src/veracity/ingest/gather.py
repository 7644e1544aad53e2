"""Parts into one study: what can be settled only when every trial is known."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.describe.clocks import deleted_frames
from veracity.describe.fact import Fact
from veracity.describe.order import work_out_order
from veracity.errors import VeracityError
from veracity.ingest.copies import tell_apart
from veracity.ingest.found import Chosen, Columns
from veracity.ingest.naming import ROLES
from veracity.ingest.part import Part
from veracity.ingest.resample import count_frames
from veracity.ingest.spool import SpooledChannel
from veracity.ingest.variables import event_times, join_variables, stray_word, typed
from veracity.io import limits
from veracity.io.names import natural, unify, value_key, variable_name
from veracity.io.settings import Epochs, Layout, Recordings
from veracity.study.study import EYES, NAMES, Study
from veracity.text import listed

_LOW_RATE = 15  # Hz; no tracker is slower


def require_trials(chosen: Sequence[Chosen], folder: Path, notes: Sequence[str]) -> None:
    reasons = pd.Series(np.concatenate([each.reason for each in chosen]))
    if (reasons == "").any():
        return
    counts = [f"{count:,} {reason}" for reason, count in reasons.value_counts().items()]
    problem = f"every trial is left out ({listed(counts)})" if counts else "no trial was found"
    raise VeracityError(". ".join([f"{folder}: {problem}", *notes[:3]]))


def usual_rate(parts: Sequence[Part], chosen: Sequence[Chosen], notes: list[str]) -> float:
    """The kept trials' median sampling rate."""
    kept = [part.clock["period"][each.reason[part.is_read] == ""] for part, each in zip(parts, chosen, strict=True)]
    periods = pd.Series(np.concatenate(kept)).dropna()
    if periods.empty:
        file = next(part.found.path for part, own in zip(parts, kept, strict=True) if len(own))
        raise VeracityError(f"{file}: no trial has two samples. Every row needs its trial's name")
    slowest = _as_stated(1 / periods.max())
    usual = _as_stated(1 / periods.quantile(0.5, interpolation="lower"))
    fastest = _as_stated(1 / periods.min())
    if fastest > 1.1 * slowest:
        notes.append(f"the sampling rate varies between trials, from {slowest:g} to {fastest:g} Hz")
    if usual < _LOW_RATE:
        notes.append(f"the sampling rate is only {usual:g} Hz. If the tracker's was higher, `time_unit` is wrong")
    return usual


def gather(
    parts: Sequence[Part],
    chosen: Sequence[Chosen],
    layout: Layout,
    folder: Path,
    rate: float,
    facts: dict[str, Fact],
    notes: list[str],
) -> tuple[Study, dict[str, SpooledChannel]]:
    """The study without its channels, and those."""
    recorded_rate = usual_rate(parts, chosen, notes)
    reason = np.concatenate([each.reason for each in chosen])
    is_kept = reason == ""
    limits.refuse_above(limits.TRIALS, is_kept.sum(), "trials", folder)
    names = _in_one_spelling(_joined(each.names for each in chosen), is_kept)
    variables = _variables(parts, chosen, layout, is_kept, notes)
    dropped = names[list(NAMES)].assign(reason=pd.Series(reason, dtype=str))
    other_names = names.drop(columns=[*NAMES, "order"], errors="ignore")
    dropped = pd.concat([dropped, other_names, variables], axis=1)
    dropped = dropped[~is_kept].reset_index(drop=True)

    trials = names[is_kept].reset_index(drop=True)
    clock = _kept_clock(parts, chosen)
    for eye in EYES:
        trials[f"has_{eye}"] = clock[f"has_{eye}"]
    if isinstance(layout, Recordings):
        tell_apart(trials, clock, layout, notes)
        _mark_recorded_eyes(trials, clock)
        facts = facts | {"order": _put_order(trials, clock, layout, notes)}
    clock["period"] = clock["period"].fillna(1 / recorded_rate)
    clock["gap"] = _leading_gaps(clock, trials["observer"], layout.epochs, rate)
    trials["frames"] = clock["gap"] + np.maximum(clock["frames"], clock["before"] + 1)
    trials["onset"] = clock["gap"] + clock["before"]
    limits.refuse_above(limits.FRAMES, trials["frames"].sum(), f"frames at {rate:g} Hz", folder)
    if layout.epochs.window_ms:
        recorded = count_frames(clock["stopped"] - clock["onset"], clock["period"], rate)
        trials["recorded"] = np.clip(recorded, 0, clock["frames"] - clock["before"])
    trials = pd.concat([trials, variables[is_kept].reset_index(drop=True)], axis=1)

    order = np.lexsort((_ranks(trials["trial"]), _ranks(trials["observer"])))
    study = Study(
        folder.resolve().name,
        rate,
        trials.iloc[order].reset_index(drop=True),
        channels={},
        dropped=dropped,
        covariates=tuple(layout.columns.covariates or ()) if isinstance(layout, Recordings) else (),
        variables=tuple(variables.columns),
        facts=facts,
        recorded_rate=recorded_rate,
        signed=facts["pupil.signed"].value,
        notes=tuple(notes),
    )
    return study, _channels(parts, clock.iloc[order], study.trials["frames"].to_numpy())


def _joined(tables: Iterable[Columns]) -> pd.DataFrame:
    """End to end, with NaN where one lacks a column."""
    runs = [list(run) for _, run in groupby(tables, key=list)]
    joined = [{name: np.concatenate([table[name] for table in run]) for name in run[0]} for run in runs]
    return pd.concat(map(pd.DataFrame, joined), ignore_index=True)


def _in_one_spelling(names: pd.DataFrame, is_kept: np.ndarray) -> pd.DataFrame:
    """The one that is commonest among the kept trials."""
    names = names.fillna("")
    for role in filter(names.__contains__, ROLES):
        usual = {value_key(name): name for name in unify(names[role][is_kept].tolist()).values()}
        spellings = {name: usual.get(value_key(name), name) for name in names[role].unique()}
        names[role] = names[role].map(spellings).astype(str)
    return names


def _variables(
    parts: Sequence[Part], chosen: Sequence[Chosen], layout: Layout, is_kept: np.ndarray, notes: list[str]
) -> pd.DataFrame:
    """A row for each trial that was found."""
    covariates = (layout.columns.covariates or []) if isinstance(layout, Recordings) else []
    named = [*covariates, *(layout.columns.variables or [])] if isinstance(layout, Recordings) else []
    columns = {}
    for name, texts in join_variables(chosen).items():
        if name in named or (texts != "").any():
            columns[name] = typed(texts, is_kept)
        if name in named and (word := stray_word(texts[is_kept])):
            kind = "covariate" if name in covariates else "variable"
            notes.append(f"the {kind} {name} is read as categories, since {word!r} is not a number")
    for name in layout.epochs.events:
        if name in columns:  # a logged variable gives way to the event that study.yaml names
            columns[f"{name}_var"] = columns[name]
        times = [event_times(part.found.events.get(name), part.onsets) for part in parts]
        columns[name] = pd.Series(np.concatenate(times))
        if columns[name][is_kept].isna().all():
            notes.append(f"study.yaml: no trial has a message that fits epochs.events.{name}")
    renamed = {name: variable_name(name, columns) for name in columns}
    for name in (*named, *layout.epochs.events):
        if renamed.get(name, name) != name:
            notes.append(f"the trials have a column {name} of their own, so the variable is called {renamed[name]}")
    return pd.DataFrame({renamed[name]: column for name, column in columns.items()}, index=range(len(is_kept)))


def _kept_clock(parts: Sequence[Part], chosen: Sequence[Chosen]) -> pd.DataFrame:
    """The parts' `clock` for the kept trials, with each one's `file`, its `part` and its `start_in_part`."""
    tables = []
    for number, (part, each) in enumerate(zip(parts, chosen, strict=True)):
        is_kept = each.reason[part.is_read] == ""
        if not is_kept.any():
            continue
        frames = part.clock["frames"]
        table = part.clock | {"start_in_part": np.cumsum(frames) - frames}
        table["part"] = np.full(len(frames), number)
        table["file"] = np.full(len(frames), part.found.path)
        tables.append(table if is_kept.all() else {name: column[is_kept] for name, column in table.items()})
    return _joined(tables)


def _ranks(names: pd.Series) -> pd.Series:
    """From 1, with P2 before P10."""
    return names.map({name: rank for rank, name in enumerate(sorted(set(names), key=natural), 1)})


def _as_stated(rate: float) -> float:
    """The rate as a tracker's manual would give it: 60, not 59.97."""
    is_nearly_whole = abs(rate - round(rate)) < 0.005 * rate
    return float(round(rate) if is_nearly_whole else round(rate, 2))


def _mark_recorded_eyes(trials: pd.DataFrame, clock: pd.DataFrame) -> None:
    """An observer who never has both eyes in one trial was tracked in one at a time, and the other is not missing."""
    observers = trials["observer"]
    saw = clock[[f"saw_{eye}" for eye in EYES]].set_axis(list(EYES), axis=1)
    is_monocular = ~saw.all(axis=1).groupby(observers).transform("any")
    # A trial in which nothing was seen lost the eye that was tracked before it, or else after it.
    known = saw.astype(float).where(saw.any(axis=1))
    tracked = known.groupby(observers).ffill().groupby(observers).bfill()
    has = {eye: trials[f"has_{eye}"] & ~(is_monocular & (tracked[eye] == 0)) for eye in EYES}
    file_says_otherwise = ~(has["left"] | has["right"])
    for eye in EYES:
        trials[f"has_{eye}"] &= has[eye] | file_says_otherwise


def _put_order(trials: pd.DataFrame, clock: pd.DataFrame, layout: Recordings, notes: list[str]) -> Fact:
    if "order" in trials:
        stated = typed(trials.pop("order").to_numpy(object), np.ones(len(trials), bool))
        if stated.notna().all() and (stated != "").all():
            trials["order"] = stated if stated.dtype.kind == "f" else _ranks(stated).astype(float)
            return Fact("columns.order", "stated")
        notes.append("columns.order is blank for some trials, and is not used")
    fact, order = work_out_order(trials, clock, restarts=layout.clock == "trial")
    if order is not None:
        trials["order"] = order
    return fact


def _leading_gaps(clock: pd.DataFrame, observers: pd.Series, epochs: Epochs, rate: float) -> np.ndarray:
    """The missing frames before a trial that starts after its onset, or whose first rows were deleted."""
    until_onset = np.maximum(-clock["before"].to_numpy(), 0)
    if epochs.patterns or epochs.window_ms or epochs.onset_ms is not None:
        return until_onset
    return np.maximum(until_onset, deleted_frames(clock["before"], clock["period"] * rate, observers))


def _channels(parts: Sequence[Part], clock: pd.DataFrame, lengths: np.ndarray) -> dict[str, SpooledChannel]:
    """`clock` has the trials in the study's order, and their `lengths` include their gaps."""
    used = [parts[number] for number in clock["part"].unique()]
    gaze = [axis for axis in ("x", "y") if any(axis in part.channels for part in used)]
    return {
        name: SpooledChannel(
            parts=[part.channels.get(name) for part in parts],
            part=clock["part"].to_numpy(),
            start_in_part=clock["start_in_part"].to_numpy(),
            start_in_study=np.cumsum(lengths) - lengths + clock["gap"].to_numpy(),
            frames=clock["frames"].to_numpy(),
            size=int(lengths.sum()),
        )
        for name in (*EYES, *gaze)
    }
