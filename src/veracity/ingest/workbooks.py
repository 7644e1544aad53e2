"""A workbook for each eye, a sheet for each stimulus and a column for each observer."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from veracity.describe.clocks import place_onsets
from veracity.describe.facts import Given
from veracity.errors import VeracityError
from veracity.ingest.found import Chosen, Columns, Found
from veracity.ingest.labels import REASONS, Matcher, label_of, rules_of
from veracity.ingest.parsing import Source, ToldByFile
from veracity.ingest.part import Part, pupil_values
from veracity.ingest.resample import Samples
from veracity.ingest.settling import Told
from veracity.io import limits
from veracity.io.files import SETTINGS, find_file
from veracity.io.layouts import Workbooks
from veracity.io.names import key, natural, unify
from veracity.io.recording import EYES
from veracity.io.spreadsheet import read_sheets
from veracity.io.workbook import read_observers
from veracity.sequences import ranges
from veracity.text import listed

# Keyed by observer and sheet.
Traces = dict[tuple[str, str], np.ndarray]


class WorkbooksSource(Source[Workbooks]):
    def parse(self, told: ToldByFile) -> list[Part]:
        how = next((each[""] for each in told.values()), None)
        return [_parse(self.folder, self.layout, self.given, how, self.rate, self.scratch)]

    def choose(self, recordings: list[Found]) -> tuple[list[Chosen], list[str]]:
        (found,) = recordings
        matcher = Matcher(self.layout)
        sheets = found.captured["stimulus"]
        names = found.captured | {"trial": sheets, "label": matcher.classify(sheets, found.path)}
        reason = left_out(names, matcher)
        is_unlabelled = (names["label"] == "") & (reason == "")
        if self.labelled and is_unlabelled.any():
            sheet = sheets[is_unlabelled.argmax()]
            label_of(sheet, self.layout.labels, f"{found.path}, sheet {sheet!r}", required=True)
        return [Chosen(names, reason)], matcher.unmatched()


def _parse(folder: Path, layout: Workbooks, given: Given, told: Told | None, rate: float | None, scratch: Path) -> Part:
    """Every trial, with frames at `rate`, spooled in `scratch`, or with its samples if that is None."""
    notes: list[str] = []
    paths = {eye: find_file(folder, name) for eye in EYES if (name := getattr(layout, eye))}
    if len(set(paths.values())) < len(paths):
        raise VeracityError(f"{folder / SETTINGS}: `left` and `right` are the same workbook. Give only one")
    eyes = _join({eye: _read_eye(path, layout, notes) for eye, path in paths.items()})
    if len(eyes) == 2 and not eyes["left"].keys() & eyes["right"].keys():
        raise VeracityError(f"{listed(paths.values())}: no sheet and observer's name is in both workbooks")
    names = sorted(set().union(*eyes.values()), key=lambda name: (natural(name[0]), natural(name[1])))
    count = len(names)
    limits.refuse_above(limits.TRIALS, count, "trials", folder)

    found = Found(np.full(count, "", object), np.full(count, np.nan), path=next(iter(paths.values())), notes=notes)
    found.captured["observer"] = np.array([observer for observer, _ in names], object)
    found.captured["stimulus"] = np.array([sheet for _, sheet in names], object)
    traces = {eye: [eyes.get(eye, {}).get(name, np.empty(0)) for name in names] for eye in EYES}
    lengths = {eye: np.array([len(trace) for trace in traces[eye]]) for eye in EYES}
    pupils, evidence, reading = pupil_values(
        {eye: np.concatenate(traces[eye]) for eye in EYES}, {}, given, told.reading if told else None
    )

    stop = (np.maximum(*lengths.values()) - 1) / layout.rate
    clock = {"start": np.zeros(count), "stop": stop, "stopped": stop, "marked": found.onset}
    clock["period"] = np.full(count, 1 / layout.rate)
    samples = {}
    for eye, counts in lengths.items():
        seconds = ranges(np.zeros_like(counts), counts) / layout.rate
        samples[eye] = Samples(np.repeat(np.arange(count), counts), seconds, pupils[eye])
        clock[f"has_{eye}"] = counts > 0
    part = Part(found, np.ones(count, bool), clock, replace(evidence, timestamps="exact"), reading, samples)
    if not rate:
        return part
    onset = told.onset if told else place_onsets(part.extents, layout.epochs, "trial")
    return part.as_frames(onset, layout.epochs, rate, scratch)


def left_out(names: Columns, matcher: Matcher) -> np.ndarray:
    """For each trial, the reason that `keep` or `exclude` gives to leave it out, or ""."""
    names = names | {"trial": names["stimulus"], "observer/trial": names["observer"] + "/" + names["stimulus"]}
    reason = np.full(len(names["trial"]), "", object)
    for section, name, _ in rules_of(matcher.layout):
        reason[matcher.leaves_out(section, name, names[name]) & (reason == "")] = REASONS[section]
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
