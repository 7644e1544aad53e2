"""One eye of all of a study's trials: which samples are rejected, whether enough remain, and the repaired traces."""

from typing import NamedTuple

import numpy as np

from veracity.describe.units import WIDEST_AREAS, WIDEST_DIAMETERS
from veracity.signals.blocks import Block, count
from veracity.signals.movements import at_pace
from veracity.signals.repair import CleanParams, fill, has_long_gap, reject
from veracity.signals.units import MEASURE
from veracity.study.study import Study


class Inspection(NamedTuple):
    """What was found in one eye. None of it depends on the filter or on `max_missing`."""

    rejected: np.ndarray  # for each frame; the rest are for each trial
    frames_missing: np.ndarray
    frames_rejected: np.ndarray
    share_missing: np.ndarray  # these two from the onset on, with impossible sizes among the missing
    share_rejected: np.ndarray
    long_gap: np.ndarray
    noise: np.ndarray

    @classmethod
    def of(cls, study: Study, eye: str, wanted: np.ndarray, sizes: np.ndarray, params: CleanParams) -> "Inspection":
        """Of the `wanted` trials, given each one's observer's usual pupil size. The others count as rejected."""
        found = cls(
            rejected=np.ones(len(study.channels[eye]), bool),
            frames_missing=np.zeros(len(study), np.int64),
            frames_rejected=np.zeros(len(study), np.int64),
            share_missing=np.ones(len(study)),
            share_rejected=np.ones(len(study)),
            long_gap=np.zeros(len(study), bool),
            noise=np.zeros(len(study)),
        )
        measure = study.fact(MEASURE)
        has_range = params.limits_sizes and not study.signed
        onsets = study.trials["onset"].to_numpy()
        recorded = study.trials[f"has_{eye}"].to_numpy(bool)
        for block in Block.all_of(study.offsets, recorded):
            rows = block.rows
            traces = block.take(study.channels[eye])
            missing = ~np.isfinite(traces)
            if not study.signed:
                missing |= traces <= 0
            found.frames_missing[rows] = count(missing)
            if has_range:
                missing |= _impossible(traces, sizes[rows], measure, params.pace(measure, study.rate))
            found.share_missing[rows] = _share_from_onset(missing, onsets[rows])

            seen = wanted[rows] & (found.share_missing[rows] < 1)
            if not seen.any():
                continue
            rejected = np.ones_like(missing)
            rejected[seen] = reject(traces[seen], missing[seen], study.rate, params, study.signed, measure)
            if has_range:
                never_near = (rejected | _beyond(traces, sizes[rows], widest(measure))).all(axis=1)
                rejected[never_near] = True
            block.put(found.rejected, rejected)
            found.frames_rejected[rows] = count(rejected)
            found.share_rejected[rows] = _share_from_onset(rejected, onsets[rows])
            found.long_gap[rows] = has_long_gap(rejected, onsets[rows], study.rate, params)
            found.noise[rows] = _noise(traces, rejected)
        return found

    def usable(self, params: CleanParams) -> np.ndarray:
        """For each trial, whether this eye can be used."""
        if not params.limits_gaps:
            return self._has_enough(params)
        return self._has_enough(params) & ~self.long_gap & (self.share_rejected <= params.most_repaired)

    def lost_to_a_gap(self, params: CleanParams) -> np.ndarray:
        """For each trial, whether this eye has enough samples, but a gap that is too long."""
        return self._has_enough(params) & self.long_gap & params.limits_gaps

    def _has_enough(self, params: CleanParams) -> np.ndarray:
        return (self.share_missing <= params.max_missing) & (self.share_rejected < 1)


def repaired(study: Study, eye: str, found: Inspection, params: CleanParams) -> np.ndarray:
    """The eye's channel, repaired in each trial that has a sample left after its onset, and NaN in the others."""
    seen = found.share_rejected < 1
    if not seen.any():
        return np.broadcast_to(np.nan, len(study.channels[eye]))
    values = np.full(len(study.channels[eye]), np.nan)
    for block in Block.all_of(study.offsets, seen):
        traces = block.take(study.channels[eye])
        block.put(values, fill(traces, block.take(found.rejected), study.rate, params))
    return values


def widest(measure: str | None) -> float:
    """A trace that never comes within this many times of its observer's usual size is no pupil's."""
    return WIDEST_AREAS if measure == "area" else WIDEST_DIAMETERS


def _impossible(traces: np.ndarray, sizes: np.ndarray, measure: str | None, pace: float | None) -> np.ndarray:
    """Sizes that no diameter reaches. An area does, so what may be one is believed where it moves at a pupil's pace."""
    beyond = _beyond(traces, sizes, WIDEST_DIAMETERS)
    if not pace or measure == "diameter":
        return beyond
    return beyond & ~at_pace(traces, beyond & (traces > 0), pace)


def _beyond(traces: np.ndarray, sizes: np.ndarray, times: float) -> np.ndarray:
    return (traces > sizes[:, None] * times) | (traces < sizes[:, None] / times)


def _share_from_onset(mask: np.ndarray, onsets: np.ndarray) -> np.ndarray:
    width = mask.shape[1]
    after = np.arange(width) >= onsets[:, None]
    return np.where(onsets < width, count(mask & after) / np.maximum(width - onsets, 1), 1)


def _noise(traces: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    """The mean size of the second differences of the good samples."""
    bends = np.abs(np.diff(np.where(rejected, np.nan, traces), 2))
    seen = ~np.isnan(bends)
    return np.where(seen, bends, 0).sum(axis=1) / count(seen).clip(1)
