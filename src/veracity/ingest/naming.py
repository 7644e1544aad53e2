"""A trial's names, joined from what the file's path, its columns and its messages say."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from veracity.ingest.found import Columns, Found
from veracity.io.files import stem
from veracity.io.names import key
from veracity.io.settings import Recordings
from veracity.study.study import NAMES

ROLES = (*NAMES, "block", "source")
_UNIT = re.compile(r"[\[(][^\[(]*[\])]$")


def look_up(name: str, columns: Columns) -> str | None:
    """The column that `name` means, whatever its case and spaces, and with or without a unit at its end."""
    if name in columns:
        return name
    alike = [other for other in columns if key(other) == key(name)]
    alike = alike or [other for other in columns if _UNIT.sub("", key(other)) == key(name)]
    return alike[0] if alike else None


def own_values(found: Found, layout: Recordings) -> Columns:
    """Those of the values that study.yaml names which the recording has itself."""
    values = {}
    for name in layout.values:
        if name in found.columns:
            values[name] = found.columns[name]
        elif variable := look_up(name, found.variables):
            values[name] = found.variables[variable]
    return values


def names_of(found: Found, layout: Recordings, values: Columns, left_out: np.ndarray) -> Columns:
    """Each trial's name in each role. A name that comes again gets a number, last where its trial is `left_out`."""
    names = {role: _in_role(role, found, layout, values) for role in ROLES}
    seen: Counter[tuple[str, ...]] = Counter()
    for trial in np.argsort(left_out, kind="stable"):
        identity = tuple(key(names[role][trial]) for role in ("observer", "block", "trial"))
        seen[identity] += 1
        if seen[identity] > 1:
            names["trial"][trial] += f"#{seen[identity]}"
    return names


def without_showing(trial: str) -> str:
    """`real1#2` is the second showing of `real1`."""
    return re.sub(r"#\d+$", "", trial)


def are_counted(found: Found, layout: Recordings) -> bool:
    """Whether nothing names the trials, so that their numbers only say where they come in the file."""
    is_one_file = "trial" in found.in_path and len(found) == 1
    return not (layout.columns.trial or "trial" in found.captured or is_one_file)


def title(found: Found, layout: Recordings, trial: int) -> str:
    """For an error message."""
    names = names_of(found, layout, own_values(found, layout), found.reason != "")
    return f"trial {names['trial'][trial]!r} of observer {names['observer'][trial]!r}"


def _in_role(role: str, found: Found, layout: Recordings, values: Columns) -> np.ndarray:
    blank = [""] * len(found)
    parts: list[Sequence[str]] = []
    if columns := [values.get(name, blank) for name in getattr(layout.columns, role) or ()]:
        parts.append(["/".join(cells) if all(cells) else "" for cells in zip(*columns, strict=True)])
    if role in found.captured:
        parts.append(list(found.captured[role]))
    is_in_path = role in found.in_path
    if role == "trial" and (parts or len(found) > 1 or not is_in_path):
        parts = [[name or str(number) for number, name in enumerate(_joined(parts or [blank]), 1)]]
    if role == "observer" and not (parts or is_in_path):
        parts = [[stem(found.path)] * len(found)]
    if is_in_path:
        parts.insert(0, [found.in_path[role]] * len(found))
    return np.array(_joined(parts) if parts else blank, object)


def _joined(parts: Sequence[Sequence[str]]) -> list[str]:
    """Each trial's parts, but once where two say the same of every trial."""
    distinct = dict.fromkeys(map(tuple, parts))
    return ["/".join(filter(None, each)) for each in zip(*distinct, strict=True)]
