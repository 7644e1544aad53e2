"""What is tested: a trace for each trial, on the question's clock and against its baseline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.params import Params
from veracity.signals.losses import check_classes_remain
from veracity.signals.normalize import baseline_frames
from veracity.signals.prepare import Preprocessing
from veracity.stats.selection import LATENCY_MS, LOCK, Selection, frames_in
from veracity.stats.settings import EffectParams
from veracity.study.study import EYES, Study

MOST_POINTS = 300  # after time zero. Longer trials are averaged in bins
_CELLS = 1 << 16  # trials × frames at once


@dataclass(frozen=True)
class Responses:
    study: Study  # cleaned, with a row for each trace
    settings: EffectParams
    traces: np.ndarray  # (trials, points): the mean of the eyes, with the baseline applied
    baselines: np.ndarray
    baseline_frames: range  # from the onset
    edges: np.ndarray  # (points + 1,) the frame, from time zero, at which each point starts
    period: slice  # the points that are tested

    @classmethod
    def of(cls, study: Study, settings: EffectParams, shown: range) -> "Responses":
        """From a `Selection`'s cleaned study, and its frames."""
        if not len(study):
            check_classes_remain(study)
            raise VeracityError(f"{study.name}: no trial is left")
        if settings.baseline == "divide" and study.signed:
            raise VeracityError(
                "params.yaml: effect.baseline is divide, but the values are signed, so a baseline may be zero"
            )
        of_baseline, baselines = _baselines(study, settings)
        tested = _tested_frames(study, settings, shown, of_baseline)
        edges = _edges(shown, tested)
        traces = np.empty((len(study), len(edges) - 1))
        locks = study.trials[LOCK].to_numpy()
        for rows, frames in _places(study, locks, range(edges[0], edges[-1])):
            pupil = _pupil(study, frames)
            is_binned = pupil.shape[1] > traces.shape[1]
            traces[rows] = (
                np.add.reduceat(pupil, edges[:-1] - edges[0], axis=1) / np.diff(edges) if is_binned else pupil
            )
        if settings.baseline != "none":
            traces -= baselines[:, None]
        if settings.baseline == "divide":
            traces /= baselines[:, None]
        start, stop = np.searchsorted(edges, [tested.start, tested.stop]).tolist()
        return cls(study, settings, traces, baselines, of_baseline, edges, slice(start, stop))

    @property
    def trials(self) -> pd.DataFrame:
        return self.study.trials

    @property
    def window_is_fixed(self) -> bool:
        return self.settings.window_ms is not None

    @property
    def times_ms(self) -> np.ndarray:
        """The middle of each point."""
        return (self.edges[:-1] + self.edges[1:] - 1) / 2 * 1000 / self.study.rate

    @property
    def baseline_ms(self) -> tuple[float, float]:
        return self._ms(self.baseline_frames)

    def frames(self, points: slice) -> range:
        return range(int(self.edges[points.start]), int(self.edges[points.stop]))

    def points(self, frames: range) -> slice:
        """Those that start within these frames."""
        start, stop = np.searchsorted(self.edges[:-1], [frames.start, frames.stop]).tolist()
        return slice(start, stop)

    def span_ms(self, points: slice) -> tuple[float, float]:
        return self._ms(self.frames(points))

    def mean(self, points: slice) -> np.ndarray:
        """Each trial's mean over the frames of these points."""
        widths = np.diff(self.edges)[points]
        return self.traces[:, points] @ (widths / widths.sum())

    def seen_mean(self, channel: str, frames: range, *, from_onset: bool = False) -> np.ndarray:
        """Each trial's mean of a channel where the eye was seen; NaN if it never was."""
        means = np.empty(len(self.study))
        zeros = np.zeros(len(self.study), np.int64) if from_onset else self.trials[LOCK].to_numpy()
        for rows, places in _places(self.study, zeros, frames):
            values = self.study.channels[channel][places]
            seen = np.isfinite(values) & (self.study.channels["repaired"][places] < 1)
            counts = np.where(seen.any(axis=1), seen.sum(axis=1), np.nan)
            means[rows] = values.sum(axis=1, where=seen) / counts
        return means

    def early_change(self) -> np.ndarray | None:
        """How far a straight line through each trace rises from 200 ms before its onset to 200 ms after.

        None unless half of the time before was recorded.
        """
        latency = max(round(LATENCY_MS * self.study.rate / 1000), 1)
        before = min(int(np.median(self.trials["onset"])), latency)
        if 2 * before < latency:
            return None
        frames = range(-before, latency)
        time = np.array(frames) - np.mean(frames)
        rise = time / (time @ time) * len(frames)
        changes = np.empty(len(self.study))
        for rows, places in _places(self.study, np.zeros(len(self.study), np.int64), frames):
            changes[rows] = (_pupil(self.study, places) - self.baselines[rows, None]) @ rise
        return changes / self.baselines if self.settings.baseline == "divide" else changes

    def _ms(self, frames: range) -> tuple[float, float]:
        return frames.start * 1000 / self.study.rate, frames.stop * 1000 / self.study.rate


def measure(study: Study, params: Params) -> Responses:
    """A question's traces, as its test measures them. Its formula plays no part.

    Parameters
    ----------
    study : Study
        As it was read, or as `strict` cleans it.
    params : Params
        With the question as their section `effect`.

    Returns
    -------
    Responses
    """
    selection, cleaned = select_and_clean(study, params)
    return Responses.of(cleaned, params.typed("effect", EffectParams), selection.shown)


def select_and_clean(study: Study, params: Params, previous: Iterable[str] = ()) -> tuple[Selection, Study]:
    preprocessing = Preprocessing.of(params)
    selection = Selection.of(study, params.typed("effect", EffectParams), preprocessing, previous)
    return selection, selection.cleaned(preprocessing)


def _pupil(study: Study, places: np.ndarray) -> np.ndarray:
    left, right = (study.channels[eye][places] for eye in EYES)
    return (left + right) / 2


def _places(study: Study, zeros: np.ndarray, frames: range) -> Iterator[tuple[slice, np.ndarray]]:
    """Some trials at a time: where these frames from each one's zero lie in a channel. Its ends are repeated."""
    offsets = study.offsets
    origins = offsets[:-1] + study.trials["onset"].to_numpy() + zeros
    step = max(_CELLS // len(frames), 1)
    for start in range(0, len(study), step):
        rows = slice(start, start + step)
        places = origins[rows, None] + np.arange(frames.start, frames.stop)
        yield rows, places.clip(offsets[:-1][rows, None], offsets[1:][rows, None] - 1)


def _baselines(study: Study, settings: EffectParams) -> tuple[range, np.ndarray]:
    """Its frames from the onset, and each trial's: the mean of the eyes' medians in them."""
    before = int(np.median(study.trials["onset"]))
    recorded = range(-before, int(np.median(study.lengths)) - before)
    if settings.baseline_window_ms:
        asked = frames_in(settings.baseline_window_ms, study.rate)
    else:
        assert study.cleaning
        width = baseline_frames(study, study.cleaning["clean"]["baseline_ms"])
        asked = range(-width, 0) if before else range(width)
    frames = _overlap(asked, recorded, "baseline_window_ms", study.rate)
    baselines = np.empty(len(study))
    for rows, places in _places(study, np.zeros(len(study), np.int64), frames):
        baselines[rows] = np.mean([np.median(study.channels[eye][places], axis=1) for eye in EYES], axis=0)
    return frames, baselines


def _tested_frames(study: Study, settings: EffectParams, shown: range, baseline: range) -> range:
    for key, span in (("window_ms", settings.window_ms), ("period_ms", settings.period_ms)):
        if span:
            return _overlap(frames_in(span, study.rate), shown, key, study.rate)
    if settings.lock:
        return shown
    start = min(round(LATENCY_MS * study.rate / 1000), shown.stop // 3)
    if settings.baseline != "none":
        start = max(start, baseline.stop)
    return range(min(start, shown.stop), shown.stop)


def _overlap(asked: range, recorded: range, key: str, rate: float) -> range:
    frames = range(max(asked.start, recorded.start), min(asked.stop, recorded.stop))
    if not frames:
        start, end = (f"{frame * 1000 / rate:,.0f}" for frame in (recorded.start, recorded.stop))
        raise VeracityError(f"params.yaml: effect.{key} holds no frame of the cut trials, from {start} to {end} ms")
    return frames


def _edges(shown: range, tested: range) -> np.ndarray:
    """Of bins that never straddle an end of what is tested."""
    step = ceil((shown.stop - min(tested.start, 0)) / MOST_POINTS)
    first = max(shown.start, min(tested.start, 0) - step * MOST_POINTS // 2)
    parts = [range(first, tested.start, step), tested[::step], range(tested.stop, shown.stop, step), [shown.stop]]
    return np.array([frame for part in parts for frame in part])
