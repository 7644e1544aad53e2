"""Find a recording's trials, by its messages or by its columns, and apply the filters that speak of single rows."""

from functools import partial
from typing import Any

import numpy as np

from veracity.ingest.epochs import cut_epochs
from veracity.ingest.found import Found, TrialRows
from veracity.ingest.labels import REASONS, label_of, rules_of
from veracity.ingest.rows import RUN, Runs, trial_of_rows
from veracity.ingest.timeline import span_extents
from veracity.io.layouts import Tables
from veracity.io.messages import find
from veracity.io.names import matches
from veracity.io.recording import Recording
from veracity.io.settings import Recordings
from veracity.io.table import without_blanks
from veracity.text import plural

_ROLES = ("stimulus", "label", "block", "source")


def find_trials(recording: Recording, layout: Recordings, in_path: dict[str, str]) -> tuple[Found, TrialRows]:
    """Every trial of the recording, whatever its label and whether or not it is wanted, and its rows."""
    owners = trial_of_rows(recording, layout) if isinstance(layout, Tables) else None
    if layout.by_messages or owners is None:
        has_spans = any(name in recording.columns for name in layout.columns.trial or ())
        found, own = cut_epochs(recording, layout, owners if has_spans else None)
    else:
        found, own = _by_columns(recording, layout, owners)
    found.path = recording.path
    observers = filter(None, map(recording.columns.get, layout.columns.observer or ()))
    found.identity = repr([[max(column.names, default="") for column in observers], recording.variables])
    found.in_path = in_path
    found.times = found.onset
    found.absent = dict(recording.absent)
    found.notes[:0] = recording.notes
    for name, value in recording.variables.items():
        found.variables.setdefault(name, np.full(len(found), value, object))

    named = [name for name in layout.values if name in recording.columns]
    if layout.by_messages:
        found.of_rows = {name: [] for name in named if _changes_from_row_to_row(recording, name)}
        return found, _filter_rows(recording, layout, found, own)
    runs = {name: Runs.of(recording.columns[name][own.rows], own.trial) for name in named}
    found.of_rows = {name: [] for name in named if runs[name].varies and _is_on_most_rows(recording, name, found)}
    left = _filter_rows(recording, layout, found, own)
    _read_columns(recording, layout, found, left, runs, is_filtered=left is not own)
    return found, left


def uses_of_rows(found: Found, layout: Recordings) -> dict[str, Any]:
    """The labels and filters that bear on this recording's single rows, so that changing them means parsing again."""
    uses: dict[str, Any] = {}
    for section, name, patterns in rules_of(layout):
        if name in found.of_rows:
            uses[f"{section}.{name}"] = patterns
    for role in _ROLES:
        names = getattr(layout.columns, role) or []
        if set(names) & set(found.changing):
            uses[role] = [names, layout.labels] if role == "label" else names
    return uses


def _by_columns(recording: Recording, layout: Recordings, owners: np.ndarray) -> tuple[Found, TrialRows]:
    count = owners.max(initial=-1) + 1
    rows = np.flatnonzero(owners >= 0)
    if (np.diff(owners[rows]) < 0).any():
        rows = rows[np.argsort(owners[rows], kind="stable")]
    own = TrialRows(rows, owners[rows])
    found = Found(np.full(count, "", object), np.full(count, np.nan))
    if len(rows) == 1 or len(rows) > count:  # one row is a row of totals, or a mistyped name
        found.reason[np.bincount(own.trial, minlength=count) < 2] = "no samples"
    if outside := np.count_nonzero(recording.is_sample & (owners < 0)):
        found.notes.append(f"{recording.path.name}: {outside:,} samples belong to no trial and are left out")
    for name, patterns in layout.epochs.events.items():
        found.events[name] = _events(recording, owners, patterns)
    return found, own


def _events(recording: Recording, owners: np.ndarray, patterns: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The trial and time of each message that fits: the trial of its row, or else the one that covers its time."""
    messages = recording.messages.iloc[find(recording.messages["text"], patterns)[0]]
    times = messages["time"].to_numpy(float)
    trials = np.append(owners, -1)[messages.index]
    starts, ends = span_extents(recording.time, owners)
    for at in np.flatnonzero(trials < 0):
        covering = np.flatnonzero((starts <= times[at]) & (times[at] <= ends))
        trials[at] = covering[0] if len(covering) == 1 else -1
    return trials[trials >= 0], times[trials >= 0]


def _changes_from_row_to_row(recording: Recording, name: str) -> bool:
    """An epoch keeps the rows around it whatever they belong to, unless the column tells kinds of rows apart."""
    codes = recording.columns[name].codes[recording.is_sample]
    return RUN * int(np.count_nonzero(np.diff(codes))) > len(codes)


def _is_on_most_rows(recording: Recording, name: str, found: Found) -> bool:
    """And not just once for each trial."""
    is_named = recording.columns[name].where(bool) & recording.is_sample
    return int(np.count_nonzero(is_named)) > len(found)


def _filter_rows(recording: Recording, layout: Recordings, found: Found, own: TrialRows) -> TrialRows:
    """The rows that stay. A trial that loses all its samples gets the rule as its reason."""
    for section, name, patterns in rules_of(layout):
        if name not in found.of_rows:
            continue
        column = recording.columns[name]
        found.of_rows[name] = list(column.names)
        fits = column.where(partial(matches, patterns=patterns))[own.rows]
        stays = fits if section == "keep" else ~fits
        is_sample = recording.is_sample[own.rows]
        samples = np.bincount(own.trial[is_sample], minlength=len(found))
        samples_left = np.bincount(own.trial[is_sample & stays], minlength=len(found))
        rows_left = np.bincount(own.trial[stays], minlength=len(found))
        is_gone = np.where(samples > 0, samples_left, rows_left) == 0
        found.reason[is_gone & (found.reason == "")] = REASONS[section]
        if lost := int((samples - samples_left)[~is_gone].sum()):
            found.notes.append(f"{recording.path.name}: {section}.{name} leaves out {lost:,} samples of trials")
        own = own.where(stays & ~is_gone[own.trial])
    return own


def _read_columns(
    recording: Recording, layout: Recordings, found: Found, own: TrialRows, whole: dict[str, Runs], *, is_filtered: bool
) -> None:
    """From the rows that are read; for a trial to which those give no value, from any of its rows, even an `NA`."""
    roles = {name: role for role in _ROLES for name in getattr(layout.columns, role) or ()}
    names = {*roles, *(layout.columns.observer or ()), *(layout.columns.trial or ())}
    changing = {}
    for name, of_all_rows in whole.items():
        runs = Runs.of(recording.columns[name][own.rows], own.trial) if is_filtered else of_all_rows
        runs = runs.renamed(without_blanks(runs.names))
        values = runs.first_names(len(found))
        if (values == "").any():
            values = np.where(values == "", of_all_rows.first_names(len(found)), values)
        if len(runs.changes()):
            changing[name] = runs
            means = None if name in names else runs.means(len(found))
            values = values if means is None else means
        found.columns[name] = values
    found.changing = list(changing)
    for name in filter(changing.__contains__, roles):
        _note_two_names(recording, layout, found, own, changing[name], name, roles[name])

    stimuli = [] if layout.log else layout.columns.stimulus or []
    for name in filter(found.columns.__contains__, stimuli):
        for trial in np.flatnonzero((found.columns[name] == "") & (found.reason == "")):
            first_row = own.rows[np.searchsorted(own.trial, trial)]
            found.faults.setdefault(int(trial), (recording.cell(first_row, name), "has no stimulus"))


def _note_two_names(
    recording: Recording, layout: Recordings, found: Found, own: TrialRows, runs: Runs, column: str, role: str
) -> None:
    """A trial's rows may leave a column blank, or spell one class in two ways, but not disagree."""

    def class_of(name: str) -> str:
        return name and (label_of(name, layout.labels, recording.path, required=False) or name)

    if layout.columns.label == [column]:
        runs = runs.renamed(runs.names.rename(class_of))
    changes = runs.changes()
    trials, firsts = np.unique(runs.trial[changes], return_index=True)
    for trial, at in zip(trials.tolist(), changes[firsts], strict=True):
        first, second = runs.names[at - 1 : at + 1].texts()
        problem = (
            f"has two {plural(role)}, {first!r} and {second!r}. "
            "If these are two trials, list the columns that tell them apart in `columns.trial`"
        )
        found.faults.setdefault(trial, (recording.cell(own.rows[runs.first[at]], column), problem))
