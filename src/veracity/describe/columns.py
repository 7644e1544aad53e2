"""Which of a table's columns play which role, going by their names and by the first rows."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from veracity.describe.draft import Draft
from veracity.describe.messages import is_blank
from veracity.describe.time_column import numbers_in
from veracity.describe.trackers import ANY_TRACKER, PUPILS, TOBII_VALID, Tracker
from veracity.io.recording import EYES
from veracity.io.table import BAD, GOOD

_RIGHT = ("r", "right", "22")  # the last is ioHub's
_TOBII_LOST = "4"
_VAGUE_LABELS = ("type", "kind")  # where they never change, they say `diameter` as often as they name a class


def naming_columns(tracker: Tracker, rows: pd.DataFrame) -> dict[str, str]:
    """By role, the columns that say whose trial a row is, and which."""
    columns = {}
    for role in ("observer", "trial", "stimulus", "label", "block", "order"):
        counts = {name: _count_values(rows[name]) for name in tracker.find(role, list(rows))}
        varying = [name for name, count in counts.items() if count > 1]
        filled = [name for name, count in counts.items() if count > (name.lower() in _VAGUE_LABELS)]
        choices = varying + filled if role in ("trial", "stimulus") else filled
        if choices:
            columns[role] = choices[0]
    if "trial" not in columns and "stimulus" in columns and rows[columns["stimulus"]].nunique() > 1:
        return {"trial": columns["stimulus"]} | columns
    return columns


def measured_columns(tracker: Tracker, rows: pd.DataFrame) -> dict[str, str]:
    """By role, the columns of the pupils, their flags and the gaze."""
    columns = {}
    for role in (*PUPILS, "eye", "confidence", "model", "left_valid", "right_valid", "x", "y"):
        candidates = tracker.find(role, list(rows))
        choices = [name for name in candidates if _count_values(rows[name])]
        if role in PUPILS or role.endswith("_valid"):
            choices += candidates  # an eye may be empty in this file alone
        if choices:
            columns[role] = choices[0]
    only = columns.pop("only", None)
    if only and "left" not in columns and "right" not in columns:
        columns[_role_of_only_pupil(rows, columns.get("eye"))] = only
    if "pupil" not in columns:
        columns.pop("eye", None)
    for eye in EYES:
        if eye not in columns:
            columns.pop(f"{eye}_valid", None)
    return columns


def explain_codes(draft: Draft, tracker: Tracker, rows: pd.DataFrame, columns: Mapping[str, str]) -> None:
    """Say what the values of the eye's column and of the flags mean. A flag that cannot be understood is not used."""
    if "eye" in columns:
        initials = {side: name for name in rows[columns["eye"]].unique() for side in EYES if name.lower() == side[0]}
        if eyes := tracker.eyes or initials:
            draft.set("eyes", dict(eyes))
    for eye in EYES:
        flag = columns.get(f"{eye}_valid")
        if flag is None:
            continue
        valid = _good_flags(rows[flag], rows[columns[eye]]) if tracker is ANY_TRACKER else tracker.valid
        if valid is None:
            draft.remove(f"columns.{eye}_valid")
            draft.ask(f"columns.{eye}_valid", "if this flags lost samples, list its good values as `valid`", flag)
        elif valid:
            draft.set("valid", list(valid), "the flags of a good sample")


def portable(name: str, names: Sequence[str]) -> str:
    """A header without its date, which differs from file to file, or a unit that is hard to type."""
    if name.isascii() and not re.search(r"\(\d{4}", name):
        return name
    stem = _without_brackets(name)
    alike = [each for each in names if _without_brackets(each) == stem]
    return stem if len(alike) == 1 else name


def _without_brackets(name: str) -> str:
    return re.sub(r"(?<=.)\s*[(\[][^(\[]*$", "", name)


def _count_values(cells: pd.Series) -> int:
    return sum(not is_blank(cell) for cell in cells.unique())


def _role_of_only_pupil(rows: pd.DataFrame, eye: str | None) -> str:
    eyes = rows[eye].str.lower().unique() if eye else ["left"]
    if len(eyes) > 1:
        return "pupil"
    return "right" if eyes[0] in _RIGHT else "left"


def _good_flags(flags: pd.Series, pupil: pd.Series) -> Sequence[str] | None:
    """Empty, if they are those that need no saying; None, if they are not understood."""
    flags = flags.str.casefold()
    codes = set(flags) - {"", "na"}
    usual = set(flags[numbers_in(pupil) > 0].mode())
    if usual == {TOBII_VALID[0]} and _TOBII_LOST in codes:
        return TOBII_VALID
    are_plain = usual and usual <= set(GOOD) and codes <= {*GOOD, *BAD}
    return () if are_plain else None
