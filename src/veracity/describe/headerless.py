"""The draft for tables of numbers with no header, where only the values show what a column is."""

import pandas as pd

from veracity.describe.draft import Draft
from veracity.describe.paths import Found, drafted_files, set_files
from veracity.describe.time_column import clocks_among, numbers_in, set_time_unit
from veracity.io.recording import EYES

_PUPIL_MM = (1.5, 9)


def draft_headerless(found: Found, cells: list[list[str]]) -> Draft | None:
    """`cells` are the first file's first rows. None, if no column of them is a clock."""
    width = len(cells[0])
    names = [f"column_{number}" for number in range(1, width + 1)]
    rows = pd.DataFrame([row for row in cells if len(row) == width], columns=names)
    clocks = clocks_among(names, rows, [])
    clocks.sort(key=lambda clock: clock.step == 1)  # what only counts the rows comes last
    clock = clocks[0] if clocks else None
    if clock is None or clock.step is None or clock.unit is None:
        return None
    others = {name: numbers_in(rows[name]) for name in names if name != clock.column}
    roles = {"time": clock.column}
    pupils = [name for name, values in others.items() if _is_in_millimetres(values)]
    if len(pupils) <= len(EYES):
        roles |= dict(zip(EYES, pupils, strict=False))
    counters = [name for name, values in others.items() if _counts_trials(values)]
    if len(counters) == 1:
        roles["trial"] = counters[0]

    draft = Draft("a table with no header", len(found.paths))
    draft.set("layout", "table")
    set_files(draft, found, ["observer", "block"] if "trial" in roles else ["observer", "trial", "block"])
    by_column = {name: role for role, name in roles.items()}
    guess = f"guessed from the values alone, so check it. The first row is {', '.join(cells[0][:8])}"
    draft.set("header", [by_column.get(name, name) for name in names], guess)
    draft.set_tracker(None)
    set_time_unit(draft, clock.unit, clock.step)
    for role in roles:
        draft.set(f"columns.{role}", role)
    draft.ask("columns.left", "needed: which of `header` is the pupil's size")
    if "trial" not in roles and "{trial}" not in drafted_files(draft)[0]:
        draft.set_one_trial_a_file()
    draft.ask_for_names()
    return draft


def _is_in_millimetres(values: pd.Series) -> bool:
    sizes = values[values > 0]
    return _PUPIL_MM[0] < sizes.median() < _PUPIL_MM[1] and bool((sizes % 1).any())


def _counts_trials(values: pd.Series) -> bool:
    """Whether it rises by one now and then, and otherwise stays."""
    steps = values.diff().dropna()
    return set(steps) == {0, 1} and steps.median() == 0
