"""Give a recording's trials their names, labels and other values, and leave out what study.yaml says to."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from veracity.errors import VeracityError
from veracity.ingest.epochs import cut_epochs
from veracity.ingest.labels import REASONS, LabelError, Matcher, label_of
from veracity.ingest.rows import RUN, Found, first_names, mean_numbers, require_one_name, trial_of_rows
from veracity.ingest.sidefiles import SideFiles
from veracity.io.columns import Coded
from veracity.io.files import stem
from veracity.io.layouts import Bids, Tables
from veracity.io.messages import variables
from veracity.io.names import key, variable_name
from veracity.io.recording import Recording
from veracity.io.settings import Recordings
from veracity.io.table import without_blanks
from veracity.study.study import NAMES
from veracity.text import listed

_PLURALS = {"stimulus": "stimuli", "label": "labels", "block": "blocks", "source": "sources"}


@dataclass
class Namer:
    recording: Recording
    layout: Recordings
    in_path: dict[str, str]
    matcher: Matcher
    labelled: bool

    def trials(self, side_files: SideFiles) -> tuple[Found, dict[str, np.ndarray]]:
        """Every trial that was found, with only the rows that are read, and its names. Some have a reason to go."""
        layout, recording = self.layout, self.recording
        found = self._find()
        by_rows = self._choose_rows(found)
        if layout.log:
            names = self._names(found)
            keys = [names[name] if layout.is_role(name) else self._value(found, name) for name in layout.log.match]
            known = {role: each[0] for role, each in names.items() if len(set(each)) == 1} | self.in_path
            side_files.add_logged(found, layout.log, recording.path, known, keys)
        for name in layout.values:
            self._value(found, name)
        names = self._names(found)
        raw = self._to_classify(found, names)
        names["label"] = self.matcher.classify(Coded.of(raw), recording.path) if layout.labels else raw
        self._choose_trials(found, names, raw, by_rows)
        self._require_names(found, names, raw)
        columns = layout.columns
        extras = {name: found.values[name] for name in columns.covariates or ()}
        extras |= {variable_name(name): found.values[name] for name in columns.variables or ()}
        extras |= {"order": found.values[columns.order]} if columns.order else {}
        shown = {role: each for role, each in names.items() if role in (*NAMES, *self.in_path) or layout.states(role)}
        return found, shown | extras

    def _find(self) -> Found:
        layout, recording = self.layout, self.recording
        owners = trial_of_rows(recording, layout) if isinstance(layout, Tables) else None
        if layout.by_messages or owners is None:
            has_spans = any(name in recording.columns for name in layout.columns.trial or ())
            return cut_epochs(recording, layout, owners if has_spans else None)
        rows, count = np.flatnonzero(owners >= 0), owners.max(initial=-1) + 1
        if (np.diff(trial := owners[rows]) < 0).any():
            rows = rows[np.argsort(trial, kind="stable")]
        found = Found(rows, owners[rows], np.full(count, "", object), np.full(count, np.nan))
        if len(rows) == 1 or len(rows) > count:  # one row is a row of totals, or a mistyped name
            found.reason[np.bincount(trial, minlength=count) < 2] = "no samples"
        if outside := np.count_nonzero(recording.is_sample & (owners < 0)):
            found.notes.append(f"{recording.path.name}: {outside:,} samples belong to no trial and are left out")
        return found

    def _choose_rows(self, found: Found) -> set[str]:
        """Apply the rules on columns that speak of single rows, and return those columns."""
        recording, count = self.recording, len(found.reason)
        everything, is_sample = (found.rows, found.trial), recording.is_sample
        by_rows = {name for _, name in self.matcher.rules() if self._speaks_of_rows(name, is_sample, count)}
        for section, name in self.matcher.rules():
            if name in by_rows:
                stays = ~self.matcher.leaves_out(section, name, recording.columns[name])[found.rows]
                sampled = is_sample[found.rows]
                had, has = (np.bincount(found.trial[mask], minlength=count) for mask in (sampled, sampled & stays))
                gone = (has == 0) & ((had > 0) | (np.bincount(found.trial[stays], minlength=count) == 0))
                found.reason[gone & (found.reason == "")] = REASONS[section]
                stays &= ~gone[found.trial]
                if lost := int((had - has)[~gone].sum()):
                    found.notes.append(f"{recording.path.name}: {section}.{name} leaves out {lost:,} samples of trials")
                found.rows, found.trial = found.rows[stays], found.trial[stays]
        if not self.layout.by_messages:
            self._read_columns(found, everything)
        return by_rows

    def _speaks_of_rows(self, name: str, is_sample: np.ndarray, trials: int) -> bool:
        """An epoch keeps the rows around it whatever they belong to, unless the column changes from row to row."""
        if name not in self.recording.columns or name not in self.layout.values:
            return False
        column = self.recording.columns[name][is_sample]
        if self.layout.by_messages:
            return RUN * int(np.count_nonzero(np.diff(column.codes))) > len(column.codes)
        return int(np.count_nonzero(column.where(bool))) > trials

    def _read_columns(self, found: Found, everything: tuple[np.ndarray, np.ndarray]) -> None:
        """From the rows that are read; for a trial to which those give no value, from any of its rows, even an `NA`."""
        columns, count = self.layout.columns, len(found.reason)
        for name in filter(self.recording.columns.__contains__, self.layout.values):
            column = without_blanks(self.recording.columns[name][found.rows])
            values = first_names(column, found.trial, count)
            if (values == "").any():
                others = first_names(self.recording.columns[name][everything[0]], everything[1], count)
                values = np.where(values == "", others, values)
            may_vary = name in (*(columns.covariates or ()), *(columns.variables or ()), columns.order)
            means = mean_numbers(column, found.trial, count) if may_vary else None
            found.values[name] = values if means is None else means
        for role, plural in _PLURALS.items():
            for name in filter(found.values.__contains__, getattr(columns, role) or ()):
                column = without_blanks(self.recording.columns[name][found.rows])
                if role == "label" and columns.label == [name]:
                    column = column.rename(lambda each: each and (self._class_of(each) or each))
                require_one_name(column, found.trial, partial(self._two_names, found, name, plural))

    def _class_of(self, name: str) -> str:
        return label_of(name, self.layout.labels, self.recording.path, required=False)

    def _two_names(self, found: Found, column: str, what: str, at: int, first: str, second: str) -> VeracityError:
        names, trial = self._names(found), found.trial[at]
        return VeracityError(
            f"{self.recording.cell(found.rows[at], column)}: {title(names, trial)} has two {what}, {first!r} and "
            f"{second!r}. If these are two trials, list the columns that tell them apart in `columns.trial`"
        )

    def _value(self, found: Found, name: str) -> np.ndarray:
        """Only the label may be absent, when none is needed."""
        if name not in found.values:
            of_label = name in (self.layout.columns.label or ())
            if (self.labelled or not of_label) and (found.reason == "").any():
                logged = listed(map(repr, variables(self.recording.messages["text"])), 30)
                unlogged = f"{self.recording.path}: no variable {name!r} is logged, though study.yaml names it"
                hint = f". The variables are {logged}" if logged else ""
                raise (LabelError if of_label else VeracityError)(self.recording.absent.get(name, unlogged) + hint)
            found.values[name] = np.full(len(found.reason), "", object)
        return found.values[name]

    def _names(self, found: Found) -> dict[str, np.ndarray]:
        """A name joins what the path, the columns and the messages say."""
        count, names = len(found.reason), {}
        blank = [""] * count
        for role in (*NAMES, "block", "source"):
            values = [found.values.get(name, blank) for name in getattr(self.layout.columns, role) or ()]
            parts = [["/".join(each) if all(each) else "" for each in zip(*values, strict=True)]] if values else []
            parts += [list(found.captured[role])] if role in found.captured else []
            if role == "trial" and (parts or count > 1 or role not in self.in_path):
                parts = [[name or str(number) for number, name in enumerate(_joined(parts or [blank]), 1)]]
            if role == "observer" and not parts and role not in self.in_path:
                parts = [[stem(self.recording.path)] * count]
            if role in self.in_path:
                parts.insert(0, [self.in_path[role]] * count)
            names[role] = np.array(_joined(parts or [blank]), object)
        seen: Counter[tuple[str, ...]] = Counter()
        for at in np.argsort(found.reason != "", kind="stable"):
            seen[which := tuple(key(names[role][at]) for role in ("observer", "block", "trial"))] += 1
            names["trial"][at] += f"#{seen[which]}" if seen[which] > 1 else ""
        return names

    def _to_classify(self, found: Found, names: dict[str, np.ndarray]) -> np.ndarray:
        """The label as the files have it. With none, `labels` match the stimulus, the trial or the onset's message."""
        layout = self.layout
        if layout.states("label") or not (layout.labels or isinstance(layout, Bids)):
            return names["label"]
        if layout.states("stimulus") and layout.labels:
            return names["stimulus"]
        if not layout.labels:
            return found.captured["message"]
        whole = [re.sub(r"#\d+$", "", name) for name in names["trial"]]
        choices = [whole, [name.rpartition("/")[2] for name in whole], found.captured.get("message", whole)]
        return np.array(max(choices, key=lambda each: sum(map(bool, map(self._class_of, each)))), object)

    def _choose_trials(self, found: Found, names: dict[str, np.ndarray], raw: np.ndarray, by_rows: set[str]) -> None:
        """A pattern may give a trial's name as it will be shown, with its block or its file before it."""
        trials = [prefix + names["trial"] for prefix in ("", names["block"] + "/", stem(self.recording.path) + "/")]
        spellings = {role: [each] for role, each in names.items()} | {"trial": trials, "label": [names["label"], raw]}
        spellings["observer/trial"] = [names["observer"] + "/" + each for each in trials]
        for section, name in self.matcher.rules():
            values = [found.values[name]] if name in self.layout.values and name not in by_rows else []
            if self.layout.is_role(name) and not (name in by_rows and section == "keep"):
                values += spellings[name]
            if values:
                out = self.matcher.leaves_out(section, name, *map(Coded.of, values))
                found.reason[out & np.isin(found.reason, ["", "no onset", "no samples"])] = REASONS[section]

    def _require_names(self, found: Found, names: dict[str, np.ndarray], raw: np.ndarray) -> None:
        """A trial that was stopped before its variables were logged is left out. In a table, a blank is a mistake."""
        layout = self.layout
        needed = {"observer": True, "stimulus": layout.states("stimulus"), "label": self.labelled}
        for role in [role for role in needed if needed[role]]:
            blank = ((raw if role == "label" else names[role]) == "") & (found.reason == "")
            if blank.any() and not (layout.by_messages or layout.log):
                row = found.rows[np.searchsorted(found.trial, trial := int(blank.argmax()))]
                place = self.recording.cell(row, getattr(layout.columns, role)[0])
                kind = LabelError if role == "label" else VeracityError
                raise kind(f"{place}: {title(names, trial)} has no {role}")
            found.reason[blank] = f"no {role}"
        if self.labelled and (unknown := (names["label"] == "") & (found.reason == "")).any():
            label_of(raw[unknown.argmax()], layout.labels, self.recording.path, required=True)


def _joined(parts: Sequence[Sequence[str]]) -> list[str]:
    """Each trial's parts, but once where two say the same of every trial."""
    return ["/".join(filter(None, each)) for each in zip(*dict.fromkeys(map(tuple, parts)), strict=True)]


def title(names: dict[str, np.ndarray], trial: int) -> str:
    return f"trial {names['trial'][trial]!r} of observer {names['observer'][trial]!r}"
