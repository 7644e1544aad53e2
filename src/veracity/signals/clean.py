"""Repair every trial's eyes, and keep account of what was repaired and dropped."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.params import Protocol
from veracity.signals.blocks import blocks
from veracity.signals.cut import StrictParams, cut, frames_to_keep, lengths_from_onset
from veracity.signals.normalize import baselines
from veracity.signals.repair import CleanParams, has_long_gap, repair
from veracity.signals.units import conversions, find_units, observer_sizes, unit_note
from veracity.study.study import EYES, Study

TOO_SHORT, NO_EYE, LONG_GAP = "too short", "no usable eye", "long gap"
_ADVICE = {
    TOO_SHORT: "are shorter than strict.frames",
    NO_EYE: "have more missing than clean.max_missing allows",
    LONG_GAP: "have a gap longer than clean.max_gap_ms",
}
_IMPOSSIBLE = 6  # times an observer's usual size, or as many times less: beyond even an area's range


class _Eye(NamedTuple):
    values: np.ndarray  # these two for each frame
    bad: np.ndarray
    used: np.ndarray  # and the rest for each trial
    long_gap: np.ndarray
    missing: np.ndarray
    repaired: np.ndarray
    noise: np.ndarray


def clean(study: Study, protocol: Protocol, strict: StrictParams, params: CleanParams) -> Study:
    """The usable trials, cut first under `strict`. The others are in `dropped`.

    left, right      the repaired traces, in the study's unit; where an eye is unusable, the other stands in
    repaired         for each frame, the share of the usable eyes that was interpolated
    length           frames from the onset before the cut
    baseline         the eyes' mean size just before the onset, or in the trial's first stretch
    noise            the mean size of the second differences of the good samples, before smoothing
    unit_factor      what the pupils were multiplied by; only if some observer was in another unit
    <eye>_used, <eye>_missing, <eye>_repaired    a flag, and counts of frames
    """
    params, length = params.under(protocol), lengths_from_onset(study)
    short = length < (frames_to_keep(study, strict) if protocol == "strict" else 1)
    study, sizes = _in_one_unit(cut(study, strict) if protocol == "strict" else study, params)
    left, right = eyes = [_clean_eye(study, eye, ~short, sizes, params) for eye in EYES]

    count = np.add(left.used, right.used, dtype=int).clip(1)
    columns = {"length": length, "noise": (left.noise + right.noise) / count}
    for name, eye, other in zip(EYES, eyes, eyes[::-1], strict=True):
        columns |= {f"{name}_used": eye.used, f"{name}_missing": eye.missing, f"{name}_repaired": eye.repaired}
        np.copyto(eye.values, other.values, where=np.repeat(~eye.used, study.lengths))
    repaired = np.add(left.bad, right.bad, dtype=np.float32) / np.repeat(count.astype(np.float32), study.lengths)
    channels = {**study.channels, "left": left.values, "right": right.values, "repaired": repaired}
    study = replace(study, trials=study.trials.assign(**columns), channels=channels)

    reasons = np.select(
        [left.used | right.used, short, left.long_gap | right.long_gap], ["", TOO_SHORT, LONG_GAP], NO_EYE
    )
    study = study.drop(reasons != "", reasons[reasons != ""])
    baseline = sum(baselines(study, study.channels[eye], params.baseline_ms) for eye in EYES) / len(EYES)
    return replace(study, trials=study.trials.assign(baseline=baseline))


def conform(study: Study, strict: StrictParams, params: CleanParams) -> Study:
    """A study that was cleaned before, in the frames and the unit that these parameters name."""
    frames, lengths = frames_to_keep(study, strict), lengths_from_onset(study)
    if (lengths != frames).any():
        study = study.drop(lengths < frames, TOO_SHORT).crop(None, frames)
    return study if params.units == "auto" else _in_one_unit(study, params)[0]


def check_classes_remain(study: Study) -> None:
    lost = study.dropped[study.dropped["reason"].isin(_ADVICE) & ~study.dropped["label"].isin(study.trials["label"])]
    if len(lost):
        label = lost["label"].min()
        reasons = lost["reason"][lost["label"] == label]
        raise VeracityError(f"no trial of class {label!r} is left: {explain(reasons)} (params.yaml)")


def explain(reasons: pd.Series) -> str:
    """How many trials cleaning dropped for each reason, with the parameter that decides it."""
    return " and ".join(f"{n} {_ADVICE[str(why)]}" for why, n in reasons.value_counts().items() if why in _ADVICE)


def _in_one_unit(study: Study, params: CleanParams) -> tuple[Study, np.ndarray]:
    """The converted study, and for each trial its observer's usual size."""
    sizes, observers = observer_sizes(study), study.trials["observer"]
    units = find_units(sizes) if params.units == "auto" else params.units
    factors = conversions(sizes, units).reindex(observers, fill_value=1).to_numpy()
    if (factors != 1).any():
        eyes = {eye: study.channels[eye] * np.repeat(factors, study.lengths) for eye in EYES}
        columns = {name: study.trials[name] * factors for name in ("baseline", "noise") if "repaired" in study.channels}
        trials = study.trials.assign(unit_factor=factors, **columns)
        study = replace(study, trials=trials, channels={**study.channels, **eyes})
        study = replace(study, notes=(*study.notes, unit_note(sizes, units)))
    return study, sizes.reindex(observers).to_numpy() * factors


def _clean_eye(study: Study, name: str, wanted: np.ndarray, sizes: np.ndarray, params: CleanParams) -> _Eye:
    values, onsets = study.channels[name], study.trials["onset"].to_numpy()
    for_trials = [np.zeros(len(study), kind) for kind in (bool, bool, np.int64, np.int64, float)]
    eye = _Eye(np.full(len(values), np.nan), np.zeros(len(values), bool), *for_trials)
    for rows, frames in blocks(study.offsets):
        traces = values[frames]
        missing = ~np.isfinite(traces) | (not study.signed) & (traces <= 0)
        eye.missing[rows] = np.count_nonzero(missing, axis=1)
        if params.method == "speed" and params.max_ratio:
            missing |= (traces > sizes[rows, None] * _IMPOSSIBLE) | (traces < sizes[rows, None] / _IMPOSSIBLE)
        enough = wanted[rows] & (_share_from_onset(missing, onsets[rows]) <= params.max_missing)
        if not enough.any():
            continue
        rows, frames, traces = rows[enough], frames[enough], traces[enough]
        repaired, bad = repair(traces, missing[enough], study.rate, params, study.signed)
        lost = _share_from_onset(bad, onsets[rows])
        eye.used[rows] = lost < 1
        if params.method == "speed" and params.max_gap_ms:
            eye.long_gap[rows] = (lost < 1) & has_long_gap(bad, onsets[rows], study.rate, params)
            eye.used[rows] = ~eye.long_gap[rows] & (lost <= params.most_repaired)
        eye.noise[rows] = np.where(eye.used[rows], _noise(traces, bad), 0)
        bad &= eye.used[rows, None]
        eye.values[frames], eye.bad[frames], eye.repaired[rows] = repaired, bad, np.count_nonzero(bad, axis=1)
    return eye._replace(missing=eye.missing * study.trials[f"has_{name}"].to_numpy())


def _share_from_onset(mask: np.ndarray, onsets: np.ndarray) -> np.ndarray:
    after = np.arange(mask.shape[1]) >= onsets[:, None]
    return np.count_nonzero(mask & after, axis=1) / np.maximum(mask.shape[1] - onsets, 1)


def _noise(traces: np.ndarray, bad: np.ndarray) -> np.ndarray:
    bends = np.abs(np.diff(np.where(bad, np.nan, traces), 2))
    seen = ~np.isnan(bends)
    return np.where(seen, bends, 0).sum(axis=1) / np.count_nonzero(seen, axis=1).clip(1)
