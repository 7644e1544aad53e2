"""The strict protocol's cut: every trial to the same frames around its onset."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from veracity.params import Section
from veracity.sequences import ranges
from veracity.signals.auto import auto_or
from veracity.study.study import Study

_SHORTEST = 2  # frames
_LOST_ONE_IN = 20  # of a class's trials, at most
_ABORTED_BELOW = 0.25  # of the class's median length
_FEW = 2  # aborted trials, which even a small class gives up
_JITTER = 0.02  # of the length: no trial is lost for the sake of so little
_BEFORE_IF_HALF_HAVE_IT = 0.2  # seconds
_BEFORE_AT_MOST = 1.0  # seconds


class StrictParams(Section):
    frames: Annotated[Literal["auto"] | Annotated[int, Field(ge=_SHORTEST)], auto_or("a whole number of at least 2")]
    before: Annotated[Literal["auto"] | Annotated[int, Field(ge=0, le=10_000)], auto_or("a whole number up to 10,000")]

    def fixed_for(self, study: Study) -> Self:
        """With numbers in place of `auto`."""
        return self.model_copy(update={"frames": frames_to_keep(study, self), "before": _frames_before(study, self)})


def lengths_from_onset(study: Study) -> np.ndarray:
    """Each trial's frames from its onset on. Where its window outlasts the recording, it ends with the recording."""
    lengths = study.lengths - study.trials["onset"].to_numpy()
    if "recorded" in study.trials:
        lengths = np.fmin(lengths, study.trials["recorded"].to_numpy(float)).astype(np.int64)
    return np.maximum(lengths, 0)


def as_recorded(study: Study) -> Study:
    """Without the frames that follow the end of each trial's recording."""
    frames = np.minimum(study.lengths, study.trials["onset"].to_numpy() + lengths_from_onset(study))
    return replace(study, trials=study.trials.assign(frames=frames))


def frames_to_keep(study: Study, params: StrictParams) -> int:
    """From each onset on. `auto` is the most that 95% of each class's trials have."""
    if params.frames != "auto":
        return params.frames
    lengths = lengths_from_onset(study)
    usable = lengths >= _SHORTEST
    if not usable.any():
        return _SHORTEST
    lengths = lengths[usable]
    classes, _ = pd.factorize(study.trials["label"].to_numpy()[usable])
    most = min(_most_for_class(lengths[classes == each]) for each in np.unique(classes))
    jitter = max(_JITTER * most, 1)
    return int(lengths[lengths >= most - jitter].min())


def cut(study: Study, params: StrictParams) -> Study:
    """A trial that starts late has a gap there. One that ends early stays shorter: it is never padded."""
    before = _frames_before(study, params)
    onsets = study.trials["onset"].to_numpy()
    frames = before + np.minimum(lengths_from_onset(study), frames_to_keep(study, params))
    if (onsets == before).all() and (frames == study.lengths).all():
        return study
    starts = study.offsets[:-1]
    taken = ranges(starts + onsets - before, frames)
    channels = {name: values.take(taken, mode="clip") for name, values in study.channels.items()}

    # What was taken from before a trial's first frame, or after its last, is a neighbour's.
    new_stops = np.cumsum(frames)
    too_early = np.maximum(before - onsets, 0)
    too_late = np.clip(onsets - study.lengths, 0, frames)
    absent = np.concatenate([ranges(new_stops - frames, too_early), ranges(new_stops - too_late, too_late)])
    for values in channels.values():
        values[absent] = np.nan
    return study.with_frames(frames, before, channels)


def _most_for_class(lengths: np.ndarray) -> int:
    aborted = int(np.count_nonzero(lengths < _ABORTED_BELOW * np.median(lengths)))
    given_up = max(len(lengths) // _LOST_ONE_IN, min(aborted, _FEW))
    return int(np.sort(lengths)[given_up])


def _frames_before(study: Study, params: StrictParams) -> int:
    if params.before != "auto":
        return params.before
    if not len(study):
        return 0
    onsets = np.sort(study.trials["onset"])
    half_have = min(onsets[len(onsets) // 2], round(_BEFORE_IF_HALF_HAVE_IT * study.rate))
    nearly_all_have = min(onsets[len(onsets) // _LOST_ONE_IN], round(_BEFORE_AT_MOST * study.rate))
    return int(max(half_have, nearly_all_have))
