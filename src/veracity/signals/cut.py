"""The strict protocol's cut: every trial to the same number of frames from its onset."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, ValidatorFunctionWrapHandler, field_validator

from veracity.params import Section
from veracity.study.study import Study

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


def frames_to_keep(study: Study, params: StrictParams) -> int:
    if params.frames != "auto":
        return params.frames
    lengths = study.lengths - study.trials["onset"].to_numpy()
    return int(lengths[lengths >= _ABORTED_BELOW * np.median(lengths)].min())


def cut(study: Study, params: StrictParams) -> Study:
    """Shorter trials are never padded."""
    return study.crop(int(study.trials["onset"].min()), frames_to_keep(study, params))
