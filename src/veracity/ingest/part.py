"""One recording as it was parsed, and how its samples become frames."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from veracity.describe.clocks import Extents
from veracity.describe.facts import Evidence, Given, Reading
from veracity.ingest.found import Columns, Found
from veracity.ingest.resample import Grid, Samples, count_frames, resample
from veracity.ingest.spool import Spooled, spool
from veracity.io import limits
from veracity.io.eyelink import area_of_diameter, diameter_of_area
from veracity.io.settings import Epochs

LOWER_RATE = "Choose a lower rate, or a shorter `epochs.window_ms`"
_CONVERSIONS = {"diameter": diameter_of_area, "area": area_of_diameter}
_FOR_A_MEDIAN = 2000  # samples


@dataclass(frozen=True)
class Part:
    """`clock` has an entry for each trial that `is_read`. Its times are in seconds:

    start, stop          the first and last sample
    period               NaN if there are too few samples to tell
    marked               the onset, or NaN if only the clock can give it
    stopped              the last sample before the recording stopped
    first                the first value, by which a copy is told
    has_left, saw_left   whether the eye was recorded, and whether it has a valid sample; the same for the right

    With frames in place of samples, it gains:

    onset                time zero
    frames, before       how many it has, and how many precede the onset: fewer than none if it starts after that
    """

    found: Found
    is_read: np.ndarray  # for each trial that was found. Unwanted ones are read too, unless one has a fault
    clock: Columns
    evidence: Evidence
    reading: Reading
    samples: dict[str, Samples] = field(default_factory=dict)
    channels: dict[str, Spooled] = field(default_factory=dict)
    uses: dict[str, Any] = field(default_factory=dict)  # the labels and filters that were applied to its rows

    @property
    def extents(self) -> Extents:
        return Extents(self.clock["start"], self.clock["stop"], self.clock["period"], self.clock["marked"])

    @property
    def onsets(self) -> np.ndarray:
        """For each trial that was found; NaN if it is not known."""
        onsets = self.found.onset.copy()
        if "onset" in self.clock:
            onsets[self.is_read] = self.clock["onset"]
        return onsets

    def as_frames(self, onset: np.ndarray, epochs: Epochs, rate: float, scratch: Path) -> "Part":
        """With `channels` at `rate` in place of `samples`, and a frame on each `onset`."""
        start = self.clock["start"]
        stop = self.clock["stop"]
        period = np.nan_to_num(self.clock["period"], nan=1 / rate)
        samples = self.samples
        if epochs.window_ms:
            first = np.full(len(start), round(epochs.window_ms[0] * rate / 1000))
            end = np.full(len(start), round(epochs.window_ms[1] * rate / 1000))
            since = onset + first / rate - 1.5 * period
            until = onset + end / rate + period
            samples = {name: each.between(since, until) for name, each in samples.items()}
        else:
            first = np.round((start - onset) * rate)
            end = count_frames(stop - onset, period, rate)
        has_given_onset = ~np.isnan(self.clock["marked"]) | bool(epochs.window_ms) | (epochs.onset_ms is not None)
        before = -np.where(has_given_onset, np.minimum(first, 0), first).astype(np.int64)
        frames = np.maximum(before + end, 1)
        limits.refuse_above(limits.FRAMES, frames.sum(), f"frames at {rate:g} Hz", self.found.path, LOWER_RATE)

        grid = Grid(frames, onset - before / rate, start, stop, period)
        channels = {name: spool(resample(each, grid, rate), scratch) for name, each in samples.items() if len(frames)}
        clock = self.clock | {"onset": onset, "frames": frames, "before": before}
        return replace(self, clock=clock, samples={}, channels=channels)


def pupil_values(
    pupils: Columns, said: dict[str, Any], given: Given, told: Reading | None
) -> tuple[Columns, Evidence, Reading]:
    """Each eye's numbers with NaN for a lost sample, in the study's measure and unit; and what that rests on."""
    evidence, reading, codes_by_eye = given.read_alone(list(pupils.values()), said, told)
    values = {}
    for (eye, pupil), codes in zip(pupils.items(), codes_by_eye, strict=True):
        is_valid = np.ones(len(pupil), bool) if reading.signed else pupil > 0
        if codes:
            in_single_precision = np.array(codes, np.float32)
            is_valid &= ~np.isin(pupil, [*codes, *in_single_precision])
        pupil = np.where(is_valid, pupil, np.nan)
        if reading.measure:
            pupil = _CONVERSIONS[reading.measure](pupil)
        values[eye] = pupil if reading.factor == 1 else pupil * reading.factor
    some = np.concatenate([pupil[:: len(pupil) // _FOR_A_MEDIAN + 1] for pupil in values.values()])
    some = np.sort(some[~np.isnan(some)])
    return values, replace(evidence, size=float(some[len(some) // 2]) if len(some) else np.nan), reading
