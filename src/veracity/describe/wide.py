"""The draft for tables with a row for each trial and a column for each time."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from veracity.describe.columns import naming_columns
from veracity.describe.draft import Draft
from veracity.describe.headers import set_encoding
from veracity.describe.paths import Found, set_files
from veracity.describe.time_column import likeliest_unit, set_time_unit
from veracity.describe.trackers import ANY_TRACKER
from veracity.describe.variables import set_variables
from veracity.io.header import Header
from veracity.io.peek import peek

_FEWEST_TIMES = 20
_MOST_ROWS = 2000
# Where columns are numbered one by one, only their names tell samples from a questionnaire's items or landmarks.
_OF_SAMPLES = re.compile(r"[tpxv]?\{time\}|.*(time|sample|frame|bin|pupil|ms).*\{time\}.*|.*ms", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)")


@dataclass(frozen=True)
class TimeColumns:
    pattern: str  # as `columns.samples` takes it
    names: list[str]
    step: float


def time_columns(names: Sequence[str]) -> TimeColumns | None:
    """The longest run of headers that differ only in a number that rises, such as `t0`, `t20`, `t40`."""
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for name in names:
        if parts := _NUMBERED.fullmatch(name):
            families[f"{parts[1]}{{time}}{parts[3]}"][name] = float(parts[2])
    pattern = max(families, key=lambda each: len(families[each]), default="")
    times = families[pattern]
    steps = np.diff(list(times.values()))
    if len(times) < _FEWEST_TIMES or (steps <= 0).any():
        return None
    step = float(steps.mean())
    if step == 1 and not _OF_SAMPLES.fullmatch(pattern):
        return None
    return TimeColumns(pattern, list(times), step)


def draft_wide(found: Found, header: Header) -> Draft:
    """`header` is the first file's, and has `time_columns`."""
    times = time_columns(header.names)
    assert times is not None
    rows = peek(found.first, header, _MOST_ROWS).drop(columns=times.names)
    names = naming_columns(ANY_TRACKER, rows)
    if names.get("trial") == names.get("stimulus"):  # each row is a trial already
        names.pop("trial", None)

    draft = Draft("a table with a row a trial", len(found.paths))
    draft.set("layout", "wide")
    set_files(draft, found, [] if "observer" in names else ["observer", "block"])
    set_encoding(draft, header)
    draft.set_tracker(None)
    if times.step == 1:
        draft.ask("rate", "needed: how many samples a second. If the columns count milliseconds, it is 1000")
    else:
        set_time_unit(draft, likeliest_unit(times.step, times.names[0]), times.step)
    for role, name in names.items():
        draft.set(f"columns.{role}", name)
    draft.set("columns.samples", times.pattern, f"{times.names[0]} to {times.names[-1]}. Are these the pupil's sizes?")
    eyes = ANY_TRACKER.find("eye", list(rows))[:1]
    if eyes:
        draft.set("columns.eye", eyes)
    set_variables(draft, [name for name in rows if name and name not in (*names.values(), *eyes)], header)
    draft.ask_for_names()
    return draft
