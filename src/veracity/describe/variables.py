"""The values that trials have besides their samples: which columns hold them, and what their levels are."""

import re
from collections import Counter
from collections.abc import Container, Sequence

import pandas as pd

from veracity.describe.draft import Draft
from veracity.describe.luminance import is_luminance
from veracity.describe.messages import is_blank
from veracity.io.header import Header
from veracity.io.names import key, natural, tidy, value_key, variable_name
from veracity.text import listed

_MOST_LISTED = 16
_MOST_LEVELS = 8
_WIDEST = 40
_MOST_SPELLINGS = 4  # of one value in a trial; a column with more is not worth comparing them
# What trackers' software says of a recording or a picture, in columns of its own.
_BOOKKEEPING = re.compile(
    r"(recording|export|project|timeline|studio|section)[ _]?(id|name|date|start|dur|res|mon|fix|soft|proj|test|event)"
    r"|(presented |original )?media[ _]?(id|pos|width|height)|stimuliid|.*(calibration|validation) (acc|prec)",
    re.IGNORECASE,
)

BASELINE_ADVICE = [
    "The verdict subtracts each trial's baseline, which suits any design. If the condition was randomised trial by",
    "trial and could not be known before the onset, `effect.baseline: covariate` in params.yaml gains some power",
    "(docs/effect.md). It is wrong where conditions differ before the onset: in blocks, after a cue, between groups.",
]


def trial_variables(rows: pd.DataFrame, trials: pd.Series) -> list[str]:
    """The columns that have one value in each trial, if not on every row. `trials` numbers each row's."""
    constant = []
    for name, cells in rows.items():
        blanks = [cell for cell in cells.unique() if is_blank(cell)]
        values = cells[~cells.isin(blanks)]
        pairs = pd.DataFrame({"trial": trials, "value": values}).dropna().drop_duplicates()
        if len(pairs) > _MOST_SPELLINGS * pairs["trial"].nunique():
            continue
        if name and pairs["value"].map(value_key).groupby(pairs["trial"]).nunique().max() == 1:
            constant.append(str(name))
    return constant


def set_variables(draft: Draft, names: list[str], header: Header) -> None:
    """But for the tracker's bookkeeping, and for a name that two columns have."""
    counts = Counter(map(key, header.names))
    _set(draft, [name for name in names if counts[key(name)] == 1 and not _BOOKKEEPING.match(name)])


def keep_variables(draft: Draft, varying: Container[str]) -> None:
    """Only the whole study shows whether a value that is the same in its first rows ever differs."""
    names = draft.get("columns.variables") or []
    _set(draft, [name for name in names if variable_name(name) in varying])


def _set(draft: Draft, names: list[str]) -> None:
    if names:
        draft.set("columns.variables", names, "one value a trial, for formulas and filters")
    else:
        draft.remove("columns.variables")


def offer_covariates(draft: Draft, names: list[str]) -> None:
    if luminances := list(filter(is_luminance, names)):
        draft.ask("columns.covariates", "checked as confounds; not for what you manipulated", luminances)


def describe_variables(
    trials: pd.DataFrame, names: Sequence[str], most: int = _MOST_LISTED, *, is_public: bool = False
) -> list[str]:
    """A line for each of these variables that varies, with its kind and levels.

    The likeliest conditions come first: those with few and even levels, but for numbers that a session logs once.
    What `is_public` has only the levels of the design, and no person's or trial's own values.
    """
    tallies = {name: _tally(trials[name]) for name in names}
    varying = [name for name, tally in tallies.items() if len(tally) > 1]
    numbers = trials[varying].select_dtypes("number")
    values_an_observer = numbers.groupby(trials["observer"]).nunique().max()
    logged_once = set(values_an_observer.index[values_an_observer == 1])
    varying.sort(key=lambda name: (name in logged_once, len(tallies[name]), -tallies[name].min()))
    shown = varying[:most]
    width = max(map(len, shown), default=0)
    lines = []
    for name in shown:
        is_number = pd.api.types.is_numeric_dtype(trials[name])
        if is_public and not _is_of_the_design(trials, name, tallies[name]):
            levels = f"{len(tallies[name]):,} values"
        else:
            levels = _numbers(tallies[name]) if is_number else _words(tallies[name])
        line = f"{name:<{width}}  {'number' if is_number else 'factor'}: {levels}"
        if lacking := len(trials) - tallies[name].sum():
            line += f"; none in {lacking:,} trials"
        lines.append(line)
    if rest := varying[len(shown) :]:
        lines.append(f"and {listed(rest, 4)}")
    return lines


def varies(values: pd.Series) -> bool:
    return len(_tally(values)) > 1


def _tally(values: pd.Series) -> pd.Series:
    tally = values.astype(object).value_counts()
    return tally[tally.index != ""]


def _is_of_the_design(trials: pd.DataFrame, name: str, tally: pd.Series) -> bool:
    """Whether each level comes again: for another observer, if there is one."""
    if trials["observer"].nunique() == 1:
        return bool(tally.min() > 1)
    observers = trials["observer"].groupby(trials[name].astype(object)).nunique()
    return bool(observers[tally.index].min() > 1)


def _words(tally: pd.Series) -> str:
    levels = sorted((tidy(level)[:_WIDEST] for level in tally.index), key=natural)
    return listed(levels, _MOST_LEVELS if len(levels) <= _MOST_LEVELS else 3)


def _numbers(tally: pd.Series) -> str:
    levels = sorted(tally.index)
    if len(levels) > _MOST_LEVELS:
        return f"{levels[0]:g} to {levels[-1]:g}"
    return listed(f"{level:g}" for level in levels)
