"""A workbook for each eye, a sheet for each stimulus and a column for each observer."""

from pathlib import Path

import numpy as np
import pandas as pd

from veracity.describe.signs import Signs, without_marks
from veracity.errors import VeracityError
from veracity.ingest.labels import REASONS, LabelError, Matcher, label_of
from veracity.ingest.part import Part
from veracity.ingest.resample import Samples, ranges
from veracity.io import limits
from veracity.io.columns import Coded
from veracity.io.files import SETTINGS, find_file
from veracity.io.layouts import Workbooks
from veracity.io.names import key, natural, unify
from veracity.io.spreadsheet import read_sheets
from veracity.io.workbook import read_observers
from veracity.study.study import EYES
from veracity.text import listed

# Keyed by observer and sheet.
Traces = dict[tuple[str, str], np.ndarray]


def read_workbooks(folder: Path, layout: Workbooks, *, labelled: bool) -> Part:
    if labelled and not layout.labels:
        raise LabelError(f"{folder / SETTINGS}: training needs `labels`, the sheets of each class")
    notes: list[str] = []
    paths = {eye: find_file(folder, name) for eye in EYES if (name := getattr(layout, eye))}
    if len(set(paths.values())) < len(paths):
        raise VeracityError(f"{folder / SETTINGS}: `left` and `right` are the same workbook. Give only one")
    eyes = _join({eye: _read_eye(path, layout, notes) for eye, path in paths.items()})
    if len(eyes) == 2 and not eyes["left"].keys() & eyes["right"].keys():
        raise VeracityError(f"{listed(paths.values())}: no sheet and observer's name is in both workbooks")
    names = sorted(set().union(*eyes.values()), key=lambda name: (natural(name[0]), natural(name[1])))
    limits.refuse_above(limits.TRIALS, len(names), "trials", folder)

    trials, matcher = pd.DataFrame(names, columns=["observer", "stimulus"]), Matcher(layout)
    trials["trial"], trials["label"] = trials["stimulus"], matcher.classify(Coded.of(trials["stimulus"]), folder)
    trials["label"] = trials["label"].astype(str)
    reason = left_out(trials, matcher)
    trials, dropped = trials[reason == ""].reset_index(drop=True), trials.assign(reason=reason)[reason != ""]
    names = list(zip(trials["observer"], trials["stimulus"], strict=True))
    if labelled and (unlabelled := trials["label"] == "").any():
        name = names[unlabelled.argmax()]
        path = next(paths[eye] for eye in eyes if name in eyes[eye])
        label_of(name[1], layout.labels, f"{path}, sheet {name[1]!r}", required=True)

    traces = {eye: [eyes.get(eye, {}).get(name, np.empty(0)) for name in names] for eye in EYES}
    lengths = np.array([[len(trace) for trace in traces[eye]] for eye in EYES], int)
    trials["has_left"], trials["has_right"] = lengths > 0
    stop = (lengths.max(axis=0) - 1) / layout.rate
    clock = pd.DataFrame({"stop": stop}).assign(start=0.0, period=1 / layout.rate, onset=np.nan, file=folder)
    pupils = [np.concatenate([np.empty(0), *traces[eye]]) for eye in EYES]
    signs, samples = sum(map(Signs.of, pupils), Signs()), {}
    for eye, pupil, counts in zip(EYES, pupils, lengths, strict=True):
        trial, pupil = np.repeat(np.arange(len(counts)), counts), without_marks(pupil, signed=signs.signed)
        samples[eye] = Samples(trial, ranges(np.zeros_like(counts), counts) / layout.rate, pupil)
    kept, times, gone = ({name: table[name].to_numpy() for name in table} for table in (trials, clock, dropped))
    return Part(kept, times, samples, gone, matcher, signs, signs.signed, notes)


def left_out(trials: pd.DataFrame, matcher: Matcher) -> np.ndarray:
    """For each trial, the reason that `keep` or `exclude` gives to leave it out, or ""."""
    named = trials.assign(**{"observer/trial": trials["observer"] + "/" + trials["trial"]})
    reason = np.full(len(trials), "", object)
    for section, name in matcher.rules():
        reason[matcher.leaves_out(section, name, Coded.of(named[name])) & (reason == "")] = REASONS[section]
    return reason


def _read_eye(path: Path, layout: Workbooks, notes: list[str]) -> Traces:
    traces: Traces = {}
    seen = set()
    for sheet in read_sheets(path):
        observers = read_observers(sheet, layout.decimal, notes)
        if not observers:
            notes.append(f"{path.name}: sheet {sheet.name!r} holds no samples")
            continue
        if key(sheet.name) in seen:
            raise VeracityError(f"{sheet}: another sheet has this name, but for case or spaces")
        seen.add(key(sheet.name))
        traces |= {(observer, sheet.name): trace for observer, trace in observers.items()}
    if not traces:
        raise VeracityError(f"{path}: no sheet holds samples under a row of observers' names")
    return traces


def _join(eyes: dict[str, Traces]) -> dict[str, Traces]:
    """Give each observer and each sheet one spelling across both workbooks."""
    observers = unify(observer for traces in eyes.values() for observer, _ in traces)
    sheets = unify(sheet for traces in eyes.values() for _, sheet in traces)
    return {
        eye: {(observers[observer], sheets[sheet]): trace for (observer, sheet), trace in traces.items()}
        for eye, traces in eyes.items()
    }
