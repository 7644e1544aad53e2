"""The trials' variables as a question uses them: found by name, filtered, and taken from the trial before."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io.names import key, tidy
from veracity.signals.exclude import fits
from veracity.signals.patterns import Pattern
from veracity.study.study import Study
from veracity.text import listed

PLACE = "place in the session"  # from 0 to 1
_ROLES = ("label", "observer", "stimulus", "source", "block", "trial", "order")


def find_column(study: Study, name: str, setting: str) -> str:
    """The column of the trials that `name` means, whatever its case. `setting` is where the user wrote it."""
    columns = study.trials.columns.tolist()
    if f"{name}_var" in columns:  # the user's own, which gave way to a column of ours, such as `length`
        return f"{name}_var"
    alike = [column for column in columns if column == name] or [each for each in columns if key(each) == key(name)]
    if alike:
        return alike[0]
    roles = [role for role in _ROLES if role in study.trials and is_known(study.trials[role]).any()]
    known = list(dict.fromkeys([*study.variables, *roles]))
    guess = "".join(f" Is it {each}?" for each in get_close_matches(name, known, 1))
    raise VeracityError(
        f"params.yaml: {setting} names {name!r}, but the trials have no such variable.{guess} They have "
        f"{listed(known, 40)}. A table's other columns are kept if study.yaml lists them in `columns.variables`"
    )


def is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def is_known(values: pd.Series) -> np.ndarray:
    """For each trial, whether it has a value."""
    if is_number(values):
        return np.isfinite(values.to_numpy(float, na_value=np.nan))
    return as_text(values) != ""


def as_text(values: pd.Series) -> np.ndarray:
    """With 1.0 as "1", and "" for no value."""
    codes, distinct = pd.factorize(values)
    return np.array([*map(tidy, distinct), ""], object)[codes]


def where(study: Study, rules: Mapping[str, Sequence[Pattern]]) -> Study:
    """The trials that fit a pattern under every name. Of those that were dropped before, too."""
    for name, patterns in rules.items():
        column = find_column(study, name, "effect.where")
        wanted = fits(study.trials[column], patterns)
        if not wanted.any():
            values = listed(sorted(set(as_text(study.trials[column])) - {""})) or "no value"
            raise VeracityError(f"params.yaml: effect.where leaves no trial, since {name} has {values}")
        of_dropped = study.dropped.reindex(columns=[column])[column]
        study = replace(study[wanted], dropped=study.dropped[fits(of_dropped, patterns)])
    return study


def previous(column: str) -> str:
    return f"previous({column})"


def with_sequence(study: Study, columns: Iterable[str]) -> Study:
    """With each trial's PLACE and its `previous` value of the `columns`, if the order of the trials is known.

    Trials that were dropped were shown all the same, so they count.
    """
    if "order" not in study.trials or not is_known(study.trials["order"]).any():
        return study
    columns = list(columns)
    wanted = list(dict.fromkeys(["observer", "order", *columns]))
    shown = study.trials[wanted]
    if len(study.dropped) and "order" in study.dropped:
        shown = pd.concat([shown, study.dropped.reindex(columns=wanted)])
    shown = shown.reset_index(drop=True)
    ordered = shown[is_known(shown["order"])].sort_values("order", kind="stable")
    sessions = ordered.groupby("observer", sort=False)
    added = {previous(column): sessions[column].shift() for column in columns}
    added[PLACE] = (sessions["order"].rank() - 0.5) / sessions["order"].transform("size")
    sequence = pd.DataFrame(added).reindex(range(len(study) + len(study.dropped)))
    of_trials = {name: values.array[: len(study)] for name, values in sequence.items()}
    of_dropped = {name: values.array[len(study) :] for name, values in sequence.items()}
    return replace(study, trials=study.trials.assign(**of_trials), dropped=study.dropped.assign(**of_dropped))
