"""Give the trials that were found their labels and variables, and leave out what study.yaml says to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from veracity.errors import VeracityError
from veracity.ingest.found import Chosen, Columns, Found
from veracity.ingest.join import Unjoined
from veracity.ingest.labels import REASONS, LabelError, Matcher, label_of, rules_of
from veracity.ingest.logs import Logs
from veracity.ingest.naming import are_counted, look_up, names_of, own_values, title, without_showing
from veracity.io.files import stem
from veracity.io.layouts import Bids
from veracity.io.names import key
from veracity.io.settings import Recordings
from veracity.io.table import BLANK
from veracity.study.study import NAMES
from veracity.text import listed

_FINAL = [*REASONS.values(), "no start"]  # reasons that no later rule replaces


@dataclass(frozen=True)
class Chooser:
    layout: Recordings
    folder: Path
    labelled: bool

    def choose(self, recordings: Sequence[Found], *, is_whole: bool = True) -> tuple[list[Chosen], list[str]]:
        """What becomes of each recording's trials, and notes. The log is checked against the study if it `is_whole`."""
        values = [own_values(found, self.layout) for found in recordings]
        logged: list[Columns] = [{} for _ in recordings]
        notes: list[str] = []
        matcher = Matcher(self.layout)
        if self.layout.log:
            logs = Logs(self.folder, self.layout, self.layout.log, matcher)
            logged = logs.join(list(map(self._unjoined, recordings, values)), is_whole=is_whole)
            notes = logs.notes
        chosen = [self._choose(*each, matcher) for each in zip(recordings, values, logged, strict=True)]
        if is_whole and self.labelled and not self.layout.labels:
            _leave_out_na(chosen)
        if is_whole and any(len(found) for found in recordings):
            for name in self.layout.columns.variables or ():
                if not any(name in each.variables for each in chosen):
                    raise self._absence(name, recordings[0], logged[0])
        return chosen, [*matcher.unmatched(), *notes]

    def _unjoined(self, found: Found, values: Columns) -> Unjoined:
        """The rules that need nothing from the log say which trials may lack a row in it."""
        layout = self.layout
        reason = self._by_columns(found, values, Matcher(layout))
        names = names_of(found, layout, values, reason != "")
        lacking = {role for role in names if not set(getattr(layout.columns, role) or ()) <= set(values)}
        spellings = _spellings(found, names, names["label"])
        known = {role: each for role, each in spellings.items() if not {*lacking, "label"} & set(role.split("/"))}
        reason = self._by_rules(found, values, known, reason, Matcher(layout))
        keys = {}
        for name in layout.log.match if layout.log else ():
            if layout.is_role(name):
                keys[name] = np.array([without_showing(each) for each in spellings[name][0]], object)
            elif name in values or not (reason == "").any():
                keys[name] = values.get(name, found.blanks())
            else:
                raise self._absence(name, found, {})
        is_singled_out = np.zeros(len(found), bool)
        if "observer/trial" in layout.exclude and "observer/trial" in known:
            is_singled_out = Matcher(layout).leaves_out("exclude", "observer/trial", *known["observer/trial"])
        return Unjoined.of(found, names, keys, reason, is_singled_out, is_counted=are_counted(found, layout))

    def _choose(self, found: Found, own: Columns, logged: Columns, matcher: Matcher) -> Chosen:
        layout = self.layout
        reason = self._by_columns(found, own, matcher)
        values = {name: logged[name] for name in layout.values if name in logged} | own
        names = names_of(found, layout, values, reason != "")
        raw = self._to_classify(found, names)
        names["label"] = matcher.classify(raw, found.path) if layout.labels else raw
        reason = self._by_rules(found, values, _spellings(found, names, raw), reason, matcher)
        if (reason == "").any():
            self._require_values(found, values, logged)
        self._require_names(found, names, raw, reason)

        shown = {role: each for role, each in names.items() if role in (*NAMES, *found.in_path) or layout.states(role)}
        if layout.columns.order:
            shown["order"] = values.get(layout.columns.order, found.blanks())
        return Chosen(shown, reason, self._variables(found, values, logged))

    def _by_columns(self, found: Found, values: Columns, matcher: Matcher) -> np.ndarray:
        """What a table's own columns leave out is no part of the study, and takes no trial's name."""
        if self.layout.by_messages:
            return found.reason.copy()
        columns = {name: each for name, each in values.items() if not self.layout.is_role(name)}
        return self._by_rules(found, columns, {}, found.reason, matcher)

    def _by_rules(
        self, found: Found, values: Columns, roles: dict[str, list[np.ndarray]], reason: np.ndarray, matcher: Matcher
    ) -> np.ndarray:
        """Each trial's reason to go, after the rules on these `values` and `roles`."""
        reason = reason.copy()
        for section, name, _ in rules_of(self.layout):
            spellings = []
            if name in found.of_rows:  # the rule was applied to the rows, and is only noted as having matched
                matcher.leaves_out(section, name, found.of_rows[name])
            elif name in values:
                spellings.append(values[name])
            if self.layout.is_role(name) and not (name in found.of_rows and section == "keep"):
                spellings += roles.get(name, [])
            if spellings:
                is_out = matcher.leaves_out(section, name, *spellings)
                reason[is_out & ~np.isin(reason, _FINAL)] = REASONS[section]
        return reason

    def _to_classify(self, found: Found, names: Columns) -> np.ndarray:
        """The label as the files have it. With none, `labels` match the stimulus, the trial or the onset's message."""
        layout = self.layout
        if layout.states("label"):
            return names["label"]
        if not layout.labels:
            has_events = isinstance(layout, Bids) and ("duration" in found.variables or layout.epochs.patterns)
            return found.captured["message"] if has_events else names["label"]
        if layout.states("stimulus"):
            return names["stimulus"]

        def count_labelled(candidates: Sequence[str]) -> int:
            return sum(bool(label_of(name, layout.labels, found.path, required=False)) for name in candidates)

        whole = [without_showing(name) for name in names["trial"]]
        last_parts = [name.rpartition("/")[2] for name in whole]
        messages = list(found.captured.get("message", whole))
        return np.array(max([whole, last_parts, messages], key=count_labelled), object)

    def _require_values(self, found: Found, values: Columns, logged: Columns) -> None:
        """Some files may lack one of `columns.variables`; and the label, when none is needed."""
        columns = self.layout.columns
        needed = self.layout.model_copy(update={"columns": columns.model_copy(update={"variables": None})}).values
        for name in needed:
            if name not in values and (self.labelled or name not in (columns.label or ())):
                raise self._absence(name, found, logged)

    def _absence(self, name: str, found: Found, logged: Columns) -> VeracityError:
        unlogged = f"{found.path}: no variable {name!r} is logged, though study.yaml names it"
        known = listed(map(repr, [*found.variables, *logged]), 30)
        hint = f". The variables are {known}" if known else ""
        kind = LabelError if name in (self.layout.columns.label or ()) else VeracityError
        return kind(found.absent.get(name, unlogged) + hint)

    def _require_names(self, found: Found, names: Columns, raw: np.ndarray, reason: np.ndarray) -> None:
        """A trial that lacks a name gets that as its `reason`. A mistake in a table's cells is refused."""
        layout = self.layout
        for trial, (place, problem) in found.faults.items():
            if reason[trial] == "":
                raise VeracityError(f"{place}: {title(found, layout, trial)} {problem}")
        reason[(names["observer"] == "") & (reason == "")] = "no observer"
        if layout.states("stimulus"):
            reason[(names["stimulus"] == "") & (reason == "")] = "no stimulus"
        if not self.labelled:
            return
        is_empty = (names["label"] == "") & _are_blank(raw)
        reason[is_empty & (reason == "")] = "no label"
        is_unknown = (names["label"] == "") & (reason == "")
        if is_unknown.any():
            label_of(raw[is_unknown.argmax()], layout.labels, found.path, required=True)

    def _variables(self, found: Found, values: Columns, logged: Columns) -> Columns:
        """Those that study.yaml lists, in its spelling, and then all that are logged."""
        columns = self.layout.columns
        variables = {name: values.get(name, found.blanks()) for name in columns.covariates or ()}
        variables |= {name: values[name] for name in columns.variables or () if name in values}
        respelt = {look_up(name, found.variables) for name in variables}
        variables |= {name: each for name, each in found.variables.items() if name not in respelt}
        for name, each in logged.items():
            same = look_up(name, variables)
            if same is None:
                variables[name] = each
            elif (variables[same] != each).any():
                variables[f"{name}_log"] = each
        return variables


def _are_blank(names: np.ndarray) -> np.ndarray:
    return np.array([key(name) in BLANK for name in names], bool)


def _leave_out_na(chosen: Sequence[Chosen]) -> None:
    """`NA` is how R writes an empty label, unless it is one of only two classes."""
    labels = {label for each in chosen for label in each.names["label"][each.reason == ""]}
    blank = {label for label in labels if key(label) in BLANK}
    for each in chosen if blank and len(labels - blank) > 1 else ():
        each.reason[_are_blank(each.names["label"]) & (each.reason == "")] = "no label"


def _spellings(found: Found, names: Columns, raw_labels: np.ndarray) -> dict[str, list[np.ndarray]]:
    """What a rule's pattern may fit: a trial's name also as it may be shown, with its block or its file before it."""
    trials = [prefix + names["trial"] for prefix in ("", names["block"] + "/", stem(found.path) + "/")]
    spellings = {role: [each] for role, each in names.items()}
    spellings["trial"] = trials
    spellings["label"] = [names["label"], raw_labels]
    spellings["observer/trial"] = [names["observer"] + "/" + each for each in trials]
    return spellings
