"""Tables with a row for each sample, in one file or many."""

from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.study import limits
from veracity.study.delimited import count_lines, read_delimited
from veracity.study.files import find_files
from veracity.study.labels import LabelError
from veracity.study.layout import SETTINGS, Table
from veracity.study.names import natural, unify
from veracity.study.recording import Recording, Samples
from veracity.study.sources import Source, count_parquet_rows, read_parquet, read_spreadsheet
from veracity.study.streams import Part, read_part
from veracity.study.study import EYES, NAMES

PARQUET = (".parquet", ".pq")
# Not .xls, which is what EyeLink Data Viewer calls its tab-separated text.
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".ods")


def read_tables(folder: Path, layout: Table, *, labelled: bool) -> Recording:
    if labelled and not layout.has_labels:
        raise LabelError(f"{folder / SETTINGS}: training needs a `label` under `columns`, or `labels`")
    files = find_files(folder, layout.files)
    lines = _count_rows(list(files), layout, folder)
    parts: dict[Path, Part] = {}
    notes: list[str] = []
    rows = 0
    for path, in_path in files.items():
        source = _read_source(path, layout, lines[path], labelled)
        rows += len(source.columns[layout.columns.time])
        limits.refuse_above(limits.ROWS, rows, "rows or more", folder)
        if part := read_part(source, layout, in_path, labelled=labelled):
            parts[path] = part
        else:
            notes.append(f"{path.relative_to(folder)} holds no trial")
        notes += source.notes
        del source
    if not parts:
        raise VeracityError(f"{next(iter(files))}: no row has both a trial and a time, and passes `keep`")

    trials = _gather_trials(parts, folder)
    channels = [*EYES, *(axis for axis in "xy" if getattr(layout.columns, axis))]
    eyes = {eye: _gather_samples(list(parts.values()), eye, np.argsort(trials.index)) for eye in channels}
    trials = trials.reset_index(drop=True)
    if trials["period"].isna().all():
        raise VeracityError(f"{next(iter(files))}: no trial has two samples. Every row needs its trial's name")
    usual = trials["period"].quantile(0.5, interpolation="lower")
    trials["period"] = trials["period"].fillna(usual)
    if trials["period"].max() > 1.1 * trials["period"].min():
        slowest, fastest = _as_stated(1 / trials["period"].max()), _as_stated(1 / trials["period"].min())
        notes.append(f"the sampling rate varies between trials, from {slowest:g} to {fastest:g} Hz")
    _mark_recorded_eyes(trials, eyes, layout)
    trials.attrs["covariates"] = tuple(layout.columns.covariates or ())
    return Recording(_as_stated(1 / usual), trials, eyes, None, notes)


def _count_rows(paths: list[Path], layout: Table, folder: Path) -> dict[Path, int]:
    """Before any file is parsed, so that too large a study is refused at once. Workbooks count later."""
    counts = dict.fromkeys(paths, 0)
    total = 0
    for path in paths:
        if path.suffix.lower() in PARQUET:
            counts[path] = count_parquet_rows(path)
        elif path.suffix.lower() not in SPREADSHEETS:
            counts[path] = count_lines(path, layout.encoding)
        total += counts[path]
        limits.refuse_above(limits.ROWS, total, "rows or more", folder, "Export fewer, or at a lower rate")
    return counts


def _read_source(path: Path, layout: Table, lines: int, labelled: bool) -> Source:
    if path.suffix.lower() in PARQUET:
        return read_parquet(path, layout, labelled=labelled)
    if path.suffix.lower() in SPREADSHEETS:
        return read_spreadsheet(path, layout, labelled=labelled)
    return read_delimited(path, layout, lines, labelled=labelled)


def _gather_trials(parts: dict[Path, Part], folder: Path) -> pd.DataFrame:
    """All files' trials in their final order, indexed by the order in which they were read."""
    trials = pd.concat([part[0].assign(file=str(path)) for path, part in parts.items()], ignore_index=True)
    limits.refuse_above(limits.TRIALS, len(trials), "trials", folder)
    for role in NAMES:
        trials[role] = trials[role].map(unify(trials[role].tolist()))
    twice = trials[trials.duplicated(["observer", "trial"], keep=False)]
    if len(twice):
        first, second = twice.sort_values(["observer", "trial"], kind="stable").head(2).itertuples()
        raise VeracityError(
            f"{first.file} and {second.file} both hold trial {first.trial!r} of observer {first.observer!r}. "
            "Remove one, or narrow `files` in study.yaml"
        )
    order = {name: natural(name) for name in {*trials["observer"], *trials["trial"]}}
    names = list(zip(trials["observer"], trials["trial"], strict=True))
    return trials.iloc[sorted(range(len(names)), key=lambda i: (order[names[i][0]], order[names[i][1]]))]


def _gather_samples(parts: list[Part], eye: str, rank: np.ndarray) -> Samples:
    """Takes the eye's samples out of `parts`, so that they are not held twice."""
    trial, seconds, pupil = [np.empty(0, np.int32)], [np.empty(0)], [np.empty(0)]
    offset = 0
    for trials, eyes in parts:
        if samples := eyes.pop(eye, None):
            trial.append(rank[offset : offset + len(trials)].astype(np.int32)[samples.trial])
            seconds.append(samples.seconds)
            pupil.append(samples.pupil)
        offset += len(trials)
    order = np.argsort(np.concatenate(trial), kind="stable")
    return Samples(*(np.concatenate(pieces)[order] for pieces in (trial, seconds, pupil)))


def _mark_recorded_eyes(trials: pd.DataFrame, eyes: dict[str, Samples], layout: Table) -> None:
    """An eye with no valid sample in any trial of an observer, while the other has some, was not recorded."""
    seen = pd.DataFrame({eye: np.bincount(eyes[eye].trial, minlength=len(trials)) > 0 for eye in EYES})
    seen = seen.groupby(trials["observer"]).transform("any")
    for eye in EYES:
        named = eye in layout.eyes if layout.columns.eye else bool(getattr(layout.columns, eye))
        trials[f"has_{eye}"] = seen[eye] | (named & ~seen.any(axis=1))


def _as_stated(rate: float) -> float:
    """The rate as a tracker's manual would give it: 60, not 59.97."""
    return float(round(rate) if abs(rate - round(rate)) < 0.005 * rate else round(rate, 2))
