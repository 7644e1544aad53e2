"""The trials' variables as columns: numbers as floats with NaN, and text with "" where there is none."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from veracity.ingest.found import Chosen, Columns
from veracity.io.names import as_number, key
from veracity.io.table import BLANK

# How programs write that there is none.
_NO_NUMBER = {*BLANK, ".", "-", "<na>", "null", "none", "undefined", "[]", "#div/0!", "#value!", "#num!"}


def join_variables(chosen: Sequence[Chosen]) -> Columns:
    """The texts of all the recordings' trials, end to end. A name in another case is the same variable."""
    total = sum(len(each.reason) for each in chosen)
    joined: Columns = {}
    usual: dict[str, str] = {}
    first = 0
    for each in chosen:
        own = slice(first, first + len(each.reason))
        for name, texts in each.variables.items():
            spelling = usual.setdefault(key(name), name)
            column = name if spelling in each.variables else spelling
            if column not in joined:
                joined[column] = np.full(total, "", object)
            joined[column][own] = texts
        first = own.stop
    return joined


def typed(texts: np.ndarray, is_kept: np.ndarray) -> pd.Series:
    """Numbers, if all the kept trials' values are."""
    codes, names = pd.factorize(texts)
    numbers = [np.nan if key(name) in _NO_NUMBER else as_number(name) for name in names]
    is_word = np.array([number is None for number in numbers], bool)
    is_number = ~np.isnan(np.array(numbers, float))
    if not is_word[codes[is_kept]].any() and (is_number.any() or not is_word.any()):
        return pd.Series(np.array(numbers, float)[codes])
    words = np.array(["" if key(name) in BLANK else name for name in names], object)
    return pd.Series(words[codes], dtype=str)


def stray_word(texts: np.ndarray) -> str | None:
    """One mistyped number makes text of them all, so say which it is."""
    names = sorted(name for name in set(texts) if key(name) not in _NO_NUMBER)
    words = [name for name in names if as_number(name) is None]
    return words[0] if 0 < 2 * len(words) < len(names) else None


def event_times(events: tuple[np.ndarray, np.ndarray] | None, onsets: np.ndarray) -> np.ndarray:
    """For each trial, the ms from its onset to its first event from then on, or else to its last one before."""
    trials, times = events or (np.empty(0, int), np.empty(0))
    since = np.round((times - onsets[trials]) * 1000, 3) + 0.0  # and never -0.0
    first_after = np.full(len(onsets), np.nan)
    last_before = np.full(len(onsets), np.nan)
    np.fmin.at(first_after, trials[since >= 0], since[since >= 0])
    np.fmax.at(last_before, trials, since)
    return np.where(np.isnan(first_after), last_before, first_after)
