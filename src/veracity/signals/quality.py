"""What cleaning measures of each trial: for the rules that exclude, and for the table of trials."""

import numpy as np
import pandas as pd

from veracity.signals.blocks import Block, medians
from veracity.signals.exclude import MEASURES
from veracity.signals.losses import is_lost
from veracity.signals.normalize import baseline_columns
from veracity.study.study import EYES, Study

FEWEST_OBSERVERS = 3  # a value that rests on fewer is too near to one person's to be committed

_GAZE = ("x", "y")
_NO_SPREAD = 1e-9  # of the baselines' size: below it, differences are rounding


def trial_quality(cleaned: Study) -> pd.DataFrame:
    """What became of each trial that cleaning was given, kept or not.

    Parameters
    ----------
    cleaned : a study that `vr.clean` returned.

    Returns
    -------
    A row a trial, by its index in the study as it was read. A measure is NaN where the trial could not be repaired.

    kept, reason    whether it remains, and why not
    missing         the share of its samples from the onset on that the tracker lost, over the eyes that were used
    baseline        the eyes' mean size just before the onset, or in the trial's first stretch
    baseline_z      how many standard deviations that is from the mean of the observer's baselines, either way
    gaze_distance   the furthest that the gaze went from where it was in the baseline, in the tracker's unit
    repaired        the share of the used eyes' frames that was interpolated
    """
    lost = cleaned.dropped[is_lost(cleaned.dropped["reason"])]
    kept = cleaned.trials.assign(reason="")
    trials = pd.concat([kept, lost.reindex(columns=kept.columns)]).sort_index() if len(lost) else kept
    eyes_used = sum(trials[f"{eye}_used"].astype(float) for eye in EYES)
    frames_repaired = sum(trials[f"{eye}_repaired"].astype(float) for eye in EYES)
    table = pd.DataFrame({"kept": trials["reason"] == "", "reason": trials["reason"]})
    table[list(MEASURES)] = trials[list(MEASURES)].astype(float)
    table["repaired"] = frames_repaired / (eyes_used * trials["frames"].astype(float))
    return table


def baseline_z(baselines: np.ndarray, observers: pd.Series) -> np.ndarray:
    """Each baseline's absolute z-score among its observer's. It is 0 where those do not vary, or there is one."""
    theirs = pd.Series(baselines).groupby(observers.to_numpy())
    means = theirs.transform("mean").to_numpy()
    deviations = theirs.transform("std").to_numpy()
    varies = deviations > _NO_SPREAD * np.abs(means)
    return np.abs(baselines - means) / np.where(varies, deviations, np.inf)


def gaze_distance(study: Study, unseen: np.ndarray, baseline_frames: int) -> np.ndarray:
    """How far each trial's gaze goes, from the onset on, from its median in the baseline. NaN with no gaze.

    The frames in which the pupil was `unseen` do not count, since a closing lid throws the gaze far off. Where that
    is the whole baseline, the gaze starts where it is next seen.
    """
    distances = np.full(len(study), np.nan)
    axes = [study.channels[name] for name in _GAZE if name in study.channels]
    onsets = study.trials["onset"].to_numpy()
    for block in Block.all_of(study.offsets) if axes else ():
        gaze = [block.take(axis) for axis in axes]
        seen = ~block.take(unseen)
        for each in gaze:
            seen &= np.isfinite(each)
        onset = onsets[block.rows, None]
        counted = seen & (np.arange(block.width) >= onset)

        rows = np.arange(len(block.rows))[:, None]
        baseline = baseline_columns(onset[:, 0], block.width, baseline_frames)
        skipped = (baseline < 0) | ~seen[rows, baseline.clip(0)]
        next_seen = counted.argmax(axis=1, keepdims=True)
        squares = np.zeros(seen.shape)
        for each in gaze:
            start = medians(each[rows, baseline.clip(0)], skipped)
            moved = each - np.where(np.isnan(start), each[rows, next_seen], start)
            squares += np.square(moved, out=moved)
        furthest = squares.max(axis=1, where=counted, initial=0)
        distances[block.rows] = np.where(counted.any(axis=1), np.sqrt(furthest), np.nan)
    return distances
