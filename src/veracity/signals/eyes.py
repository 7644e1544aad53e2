"""One eye of all of a study's trials: which samples are rejected, whether enough remain, and the repaired traces."""

from typing import NamedTuple

import numpy as np

from veracity.signals.blocks import Block, count
from veracity.signals.repair import CleanParams, fill, has_long_gap, reject
from veracity.study.study import Study

IMPOSSIBLE = 6  # times an observer's usual size, or as many times less: beyond even an area's range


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
        onsets = study.trials["onset"].to_numpy()
        recorded = study.trials[f"has_{eye}"].to_numpy(bool)
        for block in Block.all_of(study.offsets, recorded):
            rows = block.rows
            traces = block.take(study.channels[eye])
            missing = ~np.isfinite(traces)
            if not study.signed:
                missing |= traces <= 0
            found.frames_missing[rows] = count(missing)
            if params.method == "speed" and params.max_ratio:
                missing |= traces > sizes[rows, None] * IMPOSSIBLE
                missing |= traces < sizes[rows, None] / IMPOSSIBLE
            found.share_missing[rows] = _share_from_onset(missing, onsets[rows])

            seen = wanted[rows] & (found.share_missing[rows] < 1)
            if not seen.any():
                continue
            rejected = np.ones_like(missing)
            rejected[seen] = reject(traces[seen], missing[seen], study.rate, params, study.signed)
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
    values = np.full(len(study.channels[eye]), np.nan)
    for block in Block.all_of(study.offsets, found.share_rejected < 1):
        traces = block.take(study.channels[eye])
        block.put(values, fill(traces, block.take(found.rejected), study.rate, params))
    return values


def _share_from_onset(mask: np.ndarray, onsets: np.ndarray) -> np.ndarray:
    width = mask.shape[1]
    after = np.arange(width) >= onsets[:, None]
    return np.where(onsets < width, count(mask & after) / np.maximum(width - onsets, 1), 1)


def _noise(traces: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    """The mean size of the second differences of the good samples."""
    bends = np.abs(np.diff(np.where(rejected, np.nan, traces), 2))
    seen = ~np.isnan(bends)
    return np.where(seen, bends, 0).sum(axis=1) / count(seen).clip(1)
