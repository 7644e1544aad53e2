"""Find the bad samples in one eye's traces and draw straight lines over them."""

import math
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat

from veracity.params import Protocol, Section
from veracity.signals import artefacts
from veracity.signals.auto import auto_or
from veracity.signals.blocks import Runs, medians, quantiles
from veracity.signals.movements import under_a_lid, unreachable
from veracity.signals.smooth import bridge, low_pass
from veracity.signals.units import Units

ISLANDS_APART_MS = 40
SIGNED_SIZE = 4  # signed data has lost the pupil's size, so this many times a trace's range stands in for it
# Kret and Sjak-Shie leave gaps over 250 ms open, but a model needs whole trials, and a padded blink lasts up to 700 ms.
GAP_SHARE = 0.1
GAP_SECONDS = (1, 2)


class CleanParams(Section):
    # Saved models of formats 1 and 2 did not: they judged every sample by the trace's median alone.
    follows_the_pupil: ClassVar[bool] = True

    method: Literal["auto", "tukey", "speed"]
    max_missing: float = Field(ge=0, lt=1)
    baseline_ms: float = Field(gt=0)
    fence: float = Field(gt=0)
    max_ratio: Annotated[float, Field(gt=1)] | None
    mads: float = Field(gt=0)
    max_speed: float = Field(ge=0)
    island_ms: float = Field(ge=0)
    min_gap_ms: float = Field(ge=0)
    lids: bool
    padding_ms: float = Field(ge=0, le=10_000)
    trend_passes: int = Field(ge=0, le=20)
    max_gap_ms: Annotated[Literal["auto"] | PositiveFloat | None, auto_or("a positive number, or null")]
    low_pass_hz: float = Field(ge=0.01)
    low_pass_order: int = Field(ge=1, le=8)
    units: Annotated[Units, auto_or("mm, m, um or []")]

    def under(self, protocol: Protocol) -> Self:
        auto = {"strict": "speed", "paper": "tukey"}[protocol]
        return self.model_copy(update={"method": auto}) if self.method == "auto" else self

    @property
    def limits_sizes(self) -> bool:
        return self.method == "speed" and self.max_ratio is not None

    @property
    def limits_gaps(self) -> bool:
        """Whether an eye is given up for a long gap, or for too much repair."""
        return self.method == "speed" and self.max_gap_ms is not None

    @property
    def most_repaired(self) -> float:
        """The share of an eye that `speed` may replace: what may be missing, and half of the rest."""
        return (1 + self.max_missing) / 2

    def fastest(self, measure: str | None) -> float:
        """How fast a pupil can constrict, in its own sizes a second. An area changes twice as fast as its diameter."""
        return self.max_speed if measure == "diameter" else 2 * self.max_speed

    def pace(self, measure: str | None, rate: float) -> float | None:
        """The same for a frame, or None if no movement is believed for its pace."""
        return self.fastest(measure) / rate if self.follows_the_pupil and self.max_speed else None

    def longest_gap(self, frames: np.ndarray | int, rate: float) -> np.ndarray:
        """In frames: what `speed` may bridge in trials that have so many from their onset."""
        if self.max_gap_ms == "auto":
            return np.clip(GAP_SHARE * frames / rate, *GAP_SECONDS) * rate
        return np.full(np.shape(frames), (self.max_gap_ms or np.inf) * rate / 1000)


def repair(
    traces: np.ndarray, missing: np.ndarray, rate: float, params: CleanParams, signed: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The repaired traces, a row each, and which of their samples were not used."""
    rejected = reject(traces, missing, rate, params, signed, measure=None)
    return fill(traces, rejected, rate, params), rejected


def reject(
    traces: np.ndarray, missing: np.ndarray, rate: float, params: CleanParams, signed: bool, measure: str | None
) -> np.ndarray:
    """Which samples are not to be used: the `missing` ones, and the artefacts."""
    traces = np.where(missing, np.nan, traces)
    stand_ins = None
    if signed:
        largest, smallest = quantiles(traces, missing, 1, 0)
        stand_ins = SIGNED_SIZE * (largest - smallest)
    if params.method == "tukey":
        return artefacts.beyond_fences(traces, missing, params.fence, stand_ins)

    sizes = medians(traces, missing) if stand_ins is None else stand_ins
    pace = None if signed else params.pace(measure, rate)
    bad = _with_islands(missing, rate, params)
    bad = artefacts.too_fast(traces, bad, sizes, params.mads, params.max_speed / rate, pace)
    if pace and params.lids:
        bad = under_a_lid(traces, bad, _frames(params.min_gap_ms, rate), pace)
    if params.max_ratio and not signed:
        bad = _with_far_stretches(traces, bad, sizes, rate, params, pace)
    return _with_trend_outliers(traces, _padded(bad, rate, params), sizes, rate, params)


def fill(traces: np.ndarray, rejected: np.ndarray, rate: float, params: CleanParams) -> np.ndarray:
    """With lines over the `rejected` samples and, under `speed`, low-pass filtered."""
    bridged = bridge(traces, rejected)
    if params.method == "tukey":
        return bridged
    smooth = low_pass(bridged, rate, params.low_pass_hz, params.low_pass_order)
    # The filter rings, but should show no size that the tracker did not.
    return smooth.clip(bridged.min(axis=1, keepdims=True), bridged.max(axis=1, keepdims=True))


def has_long_gap(bad: np.ndarray, onsets: np.ndarray, rate: float, params: CleanParams) -> np.ndarray:
    """For each trace, whether a line from the onset on stands in for too much to be believed."""
    gaps = Runs.of(bad)
    onset = onsets[gaps.rows]
    # Before the first good sample no line is drawn, so only what is lost of the response counts.
    lengths = np.where(gaps.starts == 0, gaps.stops - onset, gaps.lengths)
    limit = params.longest_gap(bad.shape[1] - onset, rate)
    too_long = (lengths > limit) & (gaps.stops > onset)
    return np.bincount(gaps.rows[too_long], minlength=len(bad)) > 0


def _with_far_stretches(
    traces: np.ndarray, bad: np.ndarray, sizes: np.ndarray, rate: float, params: CleanParams, pace: float | None
) -> np.ndarray:
    """Those far from the usual size, unless a pupil could have got there and away while the eye was shut."""
    ratio = params.max_ratio or np.inf
    far = artefacts.far_stretches(traces, bad, sizes, ratio)
    if not pace:
        return far.added_to(bad)
    # Without one stretch, the next has a new neighbour to be judged against.
    while len(far.rows):
        lost = unreachable(far, traces, _padded(bad, rate, params), ratio, pace)
        if not lost.any():
            break
        bad = far.where(lost).added_to(bad)
        far = far.where(~lost)
    return bad


def _with_trend_outliers(
    traces: np.ndarray, bad: np.ndarray, sizes: np.ndarray, rate: float, params: CleanParams
) -> np.ndarray:
    rejected = bad.copy()
    rows = np.arange(len(traces))  # those that the last pass changed
    for _ in range(params.trend_passes):
        last = rejected[rows]
        found = artefacts.off_trend(traces[rows], bad[rows], last, sizes[rows], params.mads, rate)
        found = _with_islands(found, rate, params)
        rejected[rows] = found
        rows = rows[(found != last).any(axis=1)]
        if not len(rows):
            break
    return rejected


def _padded(bad: np.ndarray, rate: float, params: CleanParams) -> np.ndarray:
    padding = math.ceil(_frames(params.padding_ms, rate))
    return artefacts.gap_edges(_with_islands(bad, rate, params), _frames(params.min_gap_ms, rate), padding)


def _with_islands(bad: np.ndarray, rate: float, params: CleanParams) -> np.ndarray:
    return artefacts.islands(bad, _frames(ISLANDS_APART_MS, rate), _frames(params.island_ms, rate))


def _frames(ms: float, rate: float) -> float:
    """Rounded, so that 50 ms at 60 Hz are three frames and not a hair more."""
    return round(ms * rate / 1000, 6)
