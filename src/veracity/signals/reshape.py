"""All that a model may see of a study, and nothing else."""

from dataclasses import replace

import numpy as np

from veracity.study.study import EYES, NAMES, Study

CHANNELS = ("pupil", "left_scaled", "right_scaled", *EYES, "repaired")
_COLUMNS = (
    *NAMES,
    "source",
    "block",
    "order",
    "frames",
    "onset",
    "left_used",
    "right_used",
    "baseline",
    "noise",
    "reference",
)


def reshape(study: Study) -> Study:
    """The scaled `study` from each onset on, in single precision, without gaze, variables or the uncut lengths."""
    trials = study.trials[[name for name in _COLUMNS if name in study.trials]]
    channels = {name: study.channels[name].astype(np.float32, copy=False) for name in CHANNELS}
    study = replace(study, trials=trials, channels=channels, covariates=(), variables=())
    return study.crop(0, None) if trials["onset"].any() else study
