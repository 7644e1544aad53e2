"""A folder in, one table of trials out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.params import Params
from veracity.study import limits
from veracity.study.clock import resample
from veracity.study.labels import require_two_classes
from veracity.study.layout import Workbooks
from veracity.study.names import printable
from veracity.study.recording import Recording
from veracity.study.settings import read_layout
from veracity.study.study import EYES, NAMES, SIMULATED_MARKER, Study
from veracity.study.tables import read_tables
from veracity.study.workbooks import read_workbooks

RATE: float = Params.of().typed("ingest.rate", float)


def read_study(folder: str | Path, rate: float | None = RATE, *, labelled: bool = True) -> Study:
    """Read the study in `folder` at `rate` frames a second, or at its own rate if that is None.

    Unless `labelled`, trials need no label and the study needs no second class.
    """
    folder = Path(folder).expanduser()
    return on_clock(folder, read_recording(folder, labelled=labelled), rate)


def read_recording(folder: Path, *, labelled: bool) -> Recording:
    try:
        if not folder.is_dir():
            problem = "this is a file; give the folder that holds it" if folder.exists() else "no such folder"
            raise VeracityError(f"{folder}: {problem}")
        layout = read_layout(folder)
        if isinstance(layout, Workbooks):
            recording = read_workbooks(folder, layout, labelled=labelled)
        else:
            recording = read_tables(folder, layout, labelled=labelled)
        if labelled:
            require_two_classes(recording.trials["label"], folder)
    except OSError as error:
        raise VeracityError(printable(f"{error.filename or folder}: {error.strerror or error}")) from None
    except VeracityError as error:
        # Messages quote the user's files, and go to a terminal.
        raise type(error)(printable(str(error))) from None
    return recording


def on_clock(folder: Path, recording: Recording, rate: float | None) -> Study:
    rate = float(recording.rate if rate is None else rate)
    if not 0 < rate <= limits.FASTEST_HZ:
        raise VeracityError(f"the rate is {rate:g} Hz, but must be above 0 and at most {limits.FASTEST_HZ:g}")
    duration, period = (recording.trials[name].to_numpy() for name in ("duration", "period"))
    frames = np.sum(duration * rate + 1)
    limits.refuse_above(limits.FRAMES, frames, f"frames at {rate:g} Hz", folder, "Choose a lower rate")
    trials, eyes = recording.trials, recording.eyes
    covariates = trials.attrs.get("covariates", ())
    table = trials[[*NAMES, "has_left", "has_right", *(n for n in ("block", "source", *covariates) if n in trials)]]
    if "start" in trials:
        start = trials["start"].to_numpy()
        if (start < 0).mean() > 0.5:
            table["onset"] = np.maximum(np.round(-start * rate), 0).astype(np.int64)
            shift = start + table["onset"].to_numpy() / rate
            eyes = {name: replace(each, seconds=each.seconds + shift[each.trial]) for name, each in eyes.items()}
            duration = duration + shift
        order = pd.to_numeric(trials["order" if "order" in trials else "trial"], errors="coerce")
        if order.notna().all():
            table["order"] = order
    return Study.of_traces(
        folder.resolve().name,
        rate,
        table,
        {name: resample(samples, duration, period, rate) for name, samples in eyes.items()},
        covariates=covariates,
        features=recording.features,
        recorded_rate=recording.rate,
        signed=any((eyes[eye].pupil < 0).any() for eye in EYES),
        simulated=(folder / SIMULATED_MARKER).is_file(),
        notes=tuple(recording.notes),
    )
