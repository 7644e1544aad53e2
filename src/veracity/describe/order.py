"""The order in which each observer's trials were shown, where no column gives it."""

import numpy as np
import pandas as pd

from veracity.describe.fact import Fact
from veracity.io.names import as_number, value_key

_STATE_IT = "`columns.order` can state it"


def work_out_order(trials: pd.DataFrame, clock: pd.DataFrame, *, restarts: bool) -> tuple[Fact, pd.Series | None]:
    """From a clock that runs on; else from trials' names that are numbers; else from the files' names.

    `clock` has each trial's `file`, `start`, `stop` and `marked` onset. `restarts`: it is stated to start again.
    """
    observers = trials["observer"]
    files = pd.Series(pd.factorize(clock["file"])[0])
    sessions = observers + "\n" + files.astype(str)
    # Files that each hold several classes are sessions. Files of one class say nothing of which came first.
    has_classes = trials["label"].groupby(sessions).nunique() > 1
    are_sessions = not restarts and has_classes.mean() > 0.5 and _follow_one_another(clock, sessions)
    runs_on = not restarts and _follow_one_another(clock, observers)
    if runs_on and not (are_sessions and _files_overlap(clock, sessions, observers)):
        fact = Fact("timestamps", "inferred", "each observer's trials follow one another on the clock")
        return fact, _ranks([clock["start"]], observers)

    numbers = _numbers_in(trials["trial"])
    are_items = _are_the_stimulis(trials)
    if numbers and not are_items:
        fact = Fact("trial numbers", "assumed", f"the timestamps do not give it; {_STATE_IT}")
        return fact, numbers[0] if len(numbers) == 1 else _ranks(numbers, observers)
    if are_sessions:
        fact = Fact("file names", "assumed", f"the timestamps give it only within each file; {_STATE_IT}")
        return fact, _ranks([files, clock["start"]], observers)
    names = "the stimuli's" if are_items else "not numbers"
    evidence = f"the timestamps do not give it, and the trials' names are {names}; {_STATE_IT}"
    return Fact("unknown", "inferred", evidence), None


def _ranks(keys: list[pd.Series], observers: pd.Series) -> pd.Series:
    """From 1 for each observer, by the first of the `keys` and then by the next."""
    places = np.argsort(np.lexsort(keys[::-1]))
    return pd.Series(places).groupby(observers).rank()


def _numbers_in(names: pd.Series) -> list[pd.Series]:
    """The parts of names such as `2/17`, if all are numbers."""
    parts = names.str.split("/", expand=True).fillna("")
    numbers = [parts[at].map({name: as_number(name) for name in set(parts[at])}).astype(float) for at in parts]
    return numbers if all(part.notna().all() for part in numbers) else []


def _are_the_stimulis(trials: pd.DataFrame) -> bool:
    """Whether the trials' names are item numbers: a stimulus's own name, or the same number for it with everybody."""
    names = trials["trial"].map(lambda name: value_key(name.rpartition("/")[2]))
    stimuli = trials["stimulus"].map(value_key)
    if (names == stimuli).all():
        return True
    pairs = len(set(zip(names, stimuli, strict=True)))
    is_one_to_one = pairs == names.nunique() == stimuli.nunique()
    return 1 < pairs < len(trials) and is_one_to_one


def _follow_one_another(clock: pd.DataFrame, groups: pd.Series) -> bool:
    """Whether each group's trials do. Their windows may overlap, but not their onsets."""
    codes = pd.factorize(groups)[0]
    start = clock["marked"].fillna(clock["start"]).to_numpy()
    stop = clock["marked"].fillna(clock["stop"]).to_numpy()
    order = np.lexsort((start, codes))
    in_one_group = np.diff(codes[order]) == 0
    earlier = order[:-1][in_one_group]
    later = order[1:][in_one_group]
    intervals = start[later] - start[earlier]
    if not (len(intervals) and (intervals > 0).all() and (start[later] >= stop[earlier]).all()):
        return False
    # Onsets on a clock that starts again are distinct too, but come much closer together than a trial lasts.
    length = np.median(clock["stop"] - clock["start"])
    return bool(np.median(intervals) > length / 4)


def _files_overlap(clock: pd.DataFrame, sessions: pd.Series, observers: pd.Series) -> bool:
    """Whether an observer's files cover the same time, though no two of their trials do."""
    files = clock.assign(observer=observers).groupby(sessions)
    extents = files.agg({"start": "min", "stop": "max", "observer": "first"})
    extents = extents.sort_values(["observer", "start"])
    previous_stop = extents.groupby("observer")["stop"].shift()
    return bool((extents["start"] < previous_stop).any())
