"""Sort one file's rows into trials, each with one observer, one stimulus and one label."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.study import limits
from veracity.study.columns import Coded, read_names
from veracity.study.labels import LabelError, label_of, matches
from veracity.study.layout import Table
from veracity.study.names import key
from veracity.study.sources import Source

BETWEEN_TRIALS = ("", "na", "nan", "#n/a")


@dataclass(frozen=True)
class Rows:
    """`index` is each row's place in the source, and `trial` its place in `trials`."""

    source: Source
    index: np.ndarray
    trial: np.ndarray
    trials: pd.DataFrame

    def name(self, trial: int) -> str:
        return f"trial {self.trials['trial'][trial]!r} of observer {self.trials['observer'][trial]!r}"

    def place(self, row: int, column: str) -> str:
        return self.source.place(int(self.index[row]), column)


def choose_rows(source: Source, layout: Table) -> np.ndarray:
    """Which rows `keep` lets through, and belong to a trial."""
    chosen = np.ones(len(source.columns[layout.columns.time]), bool)
    for column, patterns in layout.keep.items():
        chosen &= read_names(source, column).where(partial(matches, globs=patterns))
    for column in layout.columns.trial or ():
        chosen &= read_names(source, column).where(lambda name: key(name) not in BETWEEN_TRIALS)
    return chosen


def group_rows(source: Source, layout: Table, index: np.ndarray, in_path: dict[str, str], *, labelled: bool) -> Rows:
    """`in_path` has the names that the file's path gives."""

    def read(role: str) -> Coded:
        columns = getattr(layout.columns, role)
        if not columns or any(column not in source.columns for column in columns):
            return Coded.constant(in_path.get(role, ""), len(index))
        return reduce(Coded.join, (read_names(source, column) for column in columns)).take(index)

    observers, names = read("observer"), read("trial")
    if layout.columns.observer and (nameless := observers.where(lambda name: not name)).any():
        place = source.place(int(index[nameless.argmax()]), layout.columns.observer[0])
        raise VeracityError(f"{place}: the sample has no observer")
    trial, pairs = pd.factorize(observers.codes.astype(np.int64) * len(names.names) + names.codes)
    limits.refuse_above(limits.TRIALS, len(pairs), "trials", source.path, "Is `columns.trial` right?")
    trials = pd.DataFrame(
        {
            "observer": [observers.names[code] for code in pairs // len(names.names)],
            "trial": [names.names[code] for code in pairs % len(names.names)],
        }
    )
    rows = Rows(source, index, trial.astype(np.int32), trials)
    trials["stimulus"] = _one_a_trial(rows, read("stimulus"), layout.columns.stimulus, "stimuli")
    if layout.columns.stimulus:
        _require_named(rows, "stimulus", layout.columns.stimulus[0], VeracityError)

    for role, column in layout.columns.extras.items():
        trials[role] = _one_a_trial(rows, read_names(source, column).take(index), [column], "values")

    def classify(name: str) -> str:
        patterns = layout.labels
        return label_of(name, patterns, str(source.path), required=labelled) if patterns and name else name

    if layout.columns.label or "label" in in_path:
        trials["label"] = _one_a_trial(rows, read("label").rename(classify), layout.columns.label, "labels")
    else:
        named = trials["stimulus"].where(trials["stimulus"] != "", trials["trial"])
        trials["label"] = named.map({name: classify(name) for name in named.unique()}) if layout.labels else ""
    if labelled and layout.columns.label:
        _require_named(rows, "label", layout.columns.label[0], LabelError)
    return rows


def _one_a_trial(rows: Rows, coded: Coded, columns: list[str] | None, what: str) -> list[str]:
    """Each trial's one name. Rows may leave it blank, but not disagree."""
    named = np.flatnonzero(coded.where(bool))
    trial, codes = rows.trial[named], coded.codes[named]
    first = np.full(len(rows.trials), len(rows.trial))
    np.minimum.at(first, trial, named)
    chosen = np.append(coded.codes, -1)[first]
    if columns and (differs := chosen[trial] != codes).any():
        at = int(differs.argmax())
        raise VeracityError(
            f"{rows.place(named[at], columns[0])}: {rows.name(trial[at])} has two {what}, "
            f"{coded.names[chosen[trial[at]]]!r} and {coded.names[codes[at]]!r}. "
            "If these are two trials, list the columns that tell them apart in `columns.trial`"
        )
    return [coded.names[code] if code >= 0 else "" for code in chosen]


def _require_named(rows: Rows, role: str, column: str, kind: type[VeracityError]) -> None:
    if (blank := (rows.trials[role] == "").to_numpy()).any():
        trial = int(blank.argmax())
        row = int((rows.trial == trial).argmax())
        raise kind(f"{rows.place(row, column)}: {rows.name(trial)} has no {role}")
