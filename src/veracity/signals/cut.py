"""The strict protocol's cut: every trial to the same number of frames from its onset."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, ValidatorFunctionWrapHandler, field_validator

from veracity.params import Section
from veracity.study.study import EYES

_ABORTED_BELOW = 0.25  # of the median length


class StrictParams(Section):
    frames: Literal["auto"] | Annotated[int, Field(ge=2)]

    @field_validator("frames", mode="wrap")
    @classmethod
    def _one_message(cls, value: object, check: ValidatorFunctionWrapHandler) -> object:
        try:
            return check(value)
        except ValueError:
            raise ValueError("it should be auto, or a whole number of at least 2") from None


def frames_to_keep(trials: pd.DataFrame, params: StrictParams) -> int:
    if params.frames != "auto":
        return params.frames
    lengths = trials.left.map(len)
    return int(lengths[lengths >= _ABORTED_BELOW * np.median(lengths)].min())


def cut(trials: pd.DataFrame, frames: int) -> pd.DataFrame:
    """Shorter trials stay as they are, marked `too_short`; they are never padded."""
    shortened = {eye: pd.Series([trace[:frames] for trace in trials[eye]], trials.index, object) for eye in EYES}
    return trials.assign(too_short=trials.left.map(len) < frames, **shortened)
