"""Repair every trial's eyes, and keep account of what was repaired and dropped."""

from dataclasses import replace

import numpy as np

from veracity.errors import VeracityError
from veracity.params import Protocol
from veracity.signals.cut import StrictParams, cut, frames_to_keep
from veracity.signals.repair import CleanParams, repair
from veracity.study.study import EYES, Study

TOO_SHORT, NO_EYE = "too short", "no usable eye"


def clean(study: Study, protocol: Protocol, strict: StrictParams, params: CleanParams) -> Study:
    """The usable trials, cut first under `strict`. The others are in `dropped`.

    left, right      the repaired traces; where an eye is unusable, the other stands in
    repaired         for each frame, the share of the usable eyes that was interpolated
    length           frames from the onset before the cut
    <eye>_used, <eye>_missing, <eye>_repaired    a flag, and counts of frames
    """
    length = study.lengths - study.trials["onset"].to_numpy()
    short = length < (frames_to_keep(study, strict) if protocol == "strict" else 1)
    study = cut(study, strict) if protocol == "strict" else study
    columns, traces, masks, owners = {"length": length}, {}, {}, study.owners
    for eye in EYES:
        repairs = [repair(trace, study.rate, params) for trace in study.traces(eye)]
        used = np.array([trace is not None for trace, _ in repairs]) & ~short
        traces[eye] = np.concatenate([bad * np.nan if trace is None else trace for trace, bad in repairs])
        masks[eye] = np.concatenate([bad for _, bad in repairs]) & used[owners]
        missing = np.bincount(owners[~(study.channels[eye] > 0)], minlength=len(study))
        columns[f"{eye}_used"] = used
        columns[f"{eye}_missing"] = missing * study.trials[f"has_{eye}"].to_numpy()
        columns[f"{eye}_repaired"] = np.bincount(owners[masks[eye]], minlength=len(study))
    eyes = np.sum([columns[f"{eye}_used"] for eye in EYES], axis=0)
    channels = {
        eye: np.where(columns[f"{eye}_used"][owners], traces[eye], traces[other]) for eye, other in (EYES, EYES[::-1])
    }
    channels["repaired"] = np.sum(list(masks.values()), axis=0) / np.maximum(eyes, 1)[owners]
    study = replace(study, trials=study.trials.assign(**columns), channels={**study.channels, **channels})
    return study.drop(short, TOO_SHORT).drop(eyes[~short] == 0, NO_EYE)


def check_classes_remain(study: Study) -> None:
    advice = {TOO_SHORT: "are shorter than strict.frames", NO_EYE: "have more missing than clean.max_missing allows"}
    lost = study.dropped[study.dropped["reason"].isin(advice) & ~study.dropped["label"].isin(study.trials["label"])]
    for label, reasons in lost.groupby("label")["reason"]:
        causes = " and ".join(f"{count} {advice[str(why)]}" for why, count in reasons.value_counts().items())
        raise VeracityError(f"no trial of class {label!r} is left: {causes} (params.yaml)")
