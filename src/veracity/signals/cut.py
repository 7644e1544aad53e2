"""The strict protocol's cut: every trial to the same frames around its onset."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from veracity.params import Section
from veracity.sequences import ranges
from veracity.signals.auto import auto_or
from veracity.study.study import Study

_SHORTEST = 2  # frames
_LOST_ONE_IN = 20  # of a class's trials, at most
_ABORTED_BELOW, _FEW = 0.25, 2  # of the class's median length; and how many such trials even a small class gives up
_JITTER = 0.02  # of the length: no trial is lost for the sake of so little
_BEFORE_SECONDS = (0.2, 1.0)  # kept before the onset if most trials have it, and if nearly all do


class StrictParams(Section):
    frames: Annotated[Literal["auto"] | Annotated[int, Field(ge=_SHORTEST)], auto_or("a whole number of at least 2")]
    before: Annotated[Literal["auto"] | Annotated[int, Field(ge=0, le=10_000)], auto_or("a whole number up to 10,000")]

    def fixed_for(self, study: Study) -> Self:
        return self.model_copy(update={"frames": frames_to_keep(study, self), "before": _frames_before(study, self)})


def lengths_from_onset(study: Study) -> np.ndarray:
    return np.maximum(study.lengths - study.trials["onset"].to_numpy(), 0)


def frames_to_keep(study: Study, params: StrictParams) -> int:
    """From each onset on. `auto` is the most that 95% of each class's trials have."""
    if params.frames != "auto":
        return params.frames
    lengths = lengths_from_onset(study)
    labels, lengths = study.design.labels[lengths >= _SHORTEST], lengths[lengths >= _SHORTEST]
    if not len(lengths):
        return _SHORTEST
    most = min(_most_for_class(np.sort(lengths[labels == label])) for label in set(labels))
    return int(lengths[lengths >= most - max(_JITTER * most, 1)].min())


def cut(study: Study, params: StrictParams) -> Study:
    """A trial that starts late has a gap there. One that ends early stays shorter: it is never padded."""
    before, onsets = _frames_before(study, params), study.trials["onset"].to_numpy()
    frames = before + np.minimum(lengths_from_onset(study), frames_to_keep(study, params))
    if (onsets == before).all() and (frames == study.lengths).all():
        return study
    at = ranges(study.offsets[:-1] + onsets - before, frames)
    absent = (at < np.repeat(study.offsets[:-1], frames)) | (at >= np.repeat(study.offsets[1:], frames))
    channels = {name: np.where(absent, np.nan, values.take(at, mode="clip")) for name, values in study.channels.items()}
    return study.with_frames(frames, before, channels)


def _most_for_class(ordered: np.ndarray) -> int:
    aborted = int(np.count_nonzero(ordered < _ABORTED_BELOW * np.median(ordered)))
    return int(ordered[max(len(ordered) // _LOST_ONE_IN, min(aborted, _FEW))])


def _frames_before(study: Study, params: StrictParams) -> int:
    if params.before != "auto":
        return params.before
    if not len(study):
        return 0
    onsets, (least, most) = np.sort(study.trials["onset"]), (round(each * study.rate) for each in _BEFORE_SECONDS)
    return int(max(min(onsets[len(onsets) // 2], least), min(onsets[len(onsets) // _LOST_ONE_IN], most)))
