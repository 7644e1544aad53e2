"""Trials of one observer that have the same name: another block's or session's, or a copy."""

import pandas as pd

from veracity.errors import VeracityError
from veracity.io.files import stem
from veracity.io.settings import Recordings

_SAME_START = 0.002  # seconds
_SAME_VALUE = 1e-3


def tell_apart(trials: pd.DataFrame, clock: pd.DataFrame, layout: Recordings, notes: list[str]) -> None:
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
    has_same_name = (named[names] == earlier[names]).all(axis=1)
    if layout.by_messages:  # trials are numbered in each file, so only a copy of the same samples is a mistake
        is_copy = (named["start"] - earlier["start"]).abs() < _SAME_START
        is_copy &= (named["first"] - earlier["first"]).abs() < _SAME_VALUE
    else:
        is_copy = named["start"] <= earlier["stop"]
    if (twice := has_same_name & is_copy).any():
        first = earlier[twice].iloc[0]
        second = named[twice].iloc[0]
        raise VeracityError(
            f"{first.file} and {second.file} both hold trial {first.trial!r} of observer {first.observer!r}. "
            "If one is a copy, remove it or narrow `files` in study.yaml. If they are blocks, put {block} in `files`"
        )
    for prefix in (stem, lambda path: f"{path.parent.name}/{stem(path)}"):
        files = clock["file"].map({path: prefix(path) for path in set(clock["file"])})
        if not trials[["observer", "trial"]].assign(file=files).duplicated().any():
            break
    else:
        file = named["file"][has_same_name].iloc[0]
        raise VeracityError(f"{file}: other files name the same trials. Put {{block}} in `files`")
    trials["trial"] = (files + "/" + trials["trial"]).astype(str)
    if not layout.by_messages:
        notes.append("an observer's files use the same names for trials, so each has its file's name before it")
