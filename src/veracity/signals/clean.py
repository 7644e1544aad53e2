"""Repair every trial's eyes, and keep account of what was repaired and dropped."""

from typing import Any

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.signals.cut import cut
from veracity.signals.repair import CleanParams, repair
from veracity.study.study import EYES, NAMES

TOO_SHORT, NO_EYE = "too short", "no usable eye"


def clean(trials: pd.DataFrame, rate: float, params: CleanParams, frames: int | None) -> pd.DataFrame:
    """Every trial, first cut to `frames` if that is given.

    dropped          why the trial cannot be used; empty if it can
    left, right      the repaired traces; where an eye is unusable, the other stands in
    repaired         for each frame, the share of the usable eyes that was interpolated
    <eye>_recorded, <eye>_used, <eye>_missing, <eye>_repaired    flags, and counts of frames
    """
    trials = trials.assign(too_short=False) if frames is None else cut(trials, frames)
    cleaned = [_clean_trial(trial, rate, params) for trial in trials.to_dict("records")]
    return pd.DataFrame(cleaned)


def usable(cleaned: pd.DataFrame) -> pd.DataFrame:
    return cleaned[cleaned.dropped == ""]


def check_classes_remain(cleaned: pd.DataFrame) -> None:
    advice = {TOO_SHORT: "are shorter than strict.frames", NO_EYE: "have more missing than clean.max_missing allows"}
    for label, reasons in cleaned.groupby("label").dropped:
        if (reasons != "").all():
            causes = " and ".join(f"{count} {advice[str(why)]}" for why, count in reasons.value_counts().items())
            raise VeracityError(f"no trial of class {label!r} is left: {causes} (params.yaml)")


def _clean_trial(trial: dict[Any, Any], rate: float, params: CleanParams) -> dict[str, Any]:
    row = {name: trial[name] for name in NAMES} | {"frames": len(trial["left"])}
    traces, masks = {}, []
    for eye in EYES:
        trace, bad = repair(trial[eye], rate, params)
        used = trace is not None and not trial["too_short"]
        row[f"{eye}_recorded"], row[f"{eye}_used"] = trial[f"has_{eye}"], used
        row[f"{eye}_missing"] = np.count_nonzero(~(trial[eye] > 0)) if trial[f"has_{eye}"] else 0
        row[f"{eye}_repaired"] = np.count_nonzero(bad) if used else 0
        if used:
            traces[eye] = trace
            masks.append(bad)
    row["dropped"] = TOO_SHORT if trial["too_short"] else "" if traces else NO_EYE
    stand_in = next(iter(traces.values()), np.empty(0))
    row["repaired"] = np.mean(masks, axis=0) if masks else np.empty(0)
    return row | {eye: traces.get(eye, stand_in) for eye in EYES}
