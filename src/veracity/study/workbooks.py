"""A workbook for each eye, a sheet for each stimulus and a column for each observer."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.study import limits
from veracity.study.cells import read_sheets
from veracity.study.features import read_features
from veracity.study.files import find_file
from veracity.study.labels import LabelError, label_of
from veracity.study.layout import SETTINGS, Workbooks
from veracity.study.names import key, listed, natural, unify
from veracity.study.observers import read_observers
from veracity.study.recording import Recording, Samples
from veracity.study.study import EYES

# Keyed by observer and sheet.
Traces = dict[tuple[str, str], np.ndarray]


def read_workbooks(folder: Path, layout: Workbooks, *, labelled: bool) -> Recording:
    if labelled and not layout.labels:
        raise LabelError(f"{folder / SETTINGS}: training needs `labels`, the sheets of each class")
    notes: list[str] = []
    paths = {eye: find_file(folder, name) for eye in EYES if (name := getattr(layout, eye))}
    if len(set(paths.values())) < len(paths):
        raise VeracityError(f"{folder / SETTINGS}: `left` and `right` are the same workbook. Give only one")
    eyes = _join({eye: _read_eye(path, layout, labelled, notes) for eye, path in paths.items()})
    if len(eyes) == 2 and not eyes["left"].keys() & eyes["right"].keys():
        raise VeracityError(f"{listed(paths.values())}: no sheet and observer's name is in both workbooks")
    names = sorted(set().union(*eyes.values()), key=lambda name: (natural(name[0]), natural(name[1])))
    limits.refuse_above(limits.TRIALS, len(names), "trials", folder)

    trials = pd.DataFrame(names, columns=["observer", "stimulus"])
    labels = {name: label_of(name, layout.labels, "", required=False) for name in set(trials["stimulus"])}
    trials["trial"], trials["label"] = trials["stimulus"], trials["stimulus"].map(labels)
    traces = {eye: [eyes.get(eye, {}).get(name, np.empty(0)) for name in names] for eye in EYES}
    lengths = np.array([[len(trace) for trace in traces[eye]] for eye in EYES])
    trials["has_left"], trials["has_right"] = lengths > 0
    trials["duration"], trials["period"] = (lengths.max(axis=0) - 1) / layout.rate, 1 / layout.rate

    features = None
    if layout.features:
        features = read_features(find_file(folder, layout.features), layout, trials, labelled=labelled)
    samples = {eye: _valid_samples(traces[eye], layout.rate) for eye in EYES}
    return Recording(layout.rate, trials, samples, features, list(dict.fromkeys(notes)))


def _read_eye(path: Path, layout: Workbooks, labelled: bool, notes: list[str]) -> Traces:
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
        label_of(sheet.name, layout.labels, str(sheet), required=labelled)
        traces |= {(observer, sheet.name): trace for observer, trace in observers.items()}
    if not traces:
        raise VeracityError(f"{path}: no sheet holds samples under a row of observers' names")
    return traces


def _join(eyes: dict[str, Traces]) -> dict[str, Traces]:
    """Give each observer and each sheet one spelling across both workbooks."""
    observers = unify(observer for traces in eyes.values() for observer, _ in traces)
    sheets = unify(sheet for traces in eyes.values() for _, sheet in traces)
    joined: dict[str, Traces] = defaultdict(dict)
    for eye, traces in eyes.items():
        for (observer, sheet), trace in traces.items():
            joined[eye][observers[observer], sheets[sheet]] = trace
    return dict(joined)


def _valid_samples(traces: list[np.ndarray], rate: float) -> Samples:
    trial = np.repeat(np.arange(len(traces)), [len(trace) for trace in traces])
    frame = np.concatenate([np.arange(len(trace)) for trace in traces])
    pupil = np.concatenate(traces)
    valid = pupil > 0
    return Samples(trial[valid], frame[valid] / rate, pupil[valid])
