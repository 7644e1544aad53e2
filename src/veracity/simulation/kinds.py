"""The sorts of study that can be simulated, and who sees what in each. Sizes are in millimetres, times in seconds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from veracity.study.design import Level

CLASSES = ("genuine", "posed")


@dataclass(frozen=True)
class Kind:
    """The defaults are the demo's. The effect, and whatever else differs by class, goes to the first class."""

    label_belongs_to: Level = "stimulus"
    response: Literal["dilation", "ramp", "transient", "wave", "tonic", "oscillation", "blinks"] = "dilation"
    video_effect: float = 0.05  # deviation of each video's own response
    drift: float = 0.09  # deviation of the slow wandering within a trial
    arousal: float = 0.12  # deviation of an observer's level from trial to trial
    blinks_per_second: float = 0.25
    light: float = 0.0  # deviation of the lasting response to each video's brightness
    habit: float = 0.0  # deviation of the response that an observer gives to every video
    unrest: float = 0.0  # deviation of the quick wandering within a trial
    unevenness: float = 0.0  # deviation of the logarithm of the wandering's size, by observer and again by trial

    # The design.
    turns: tuple[int, ...] = (0, 1)  # the classes take these turns: (0, 0, 0, 0, 1) is 80 to 20, (0, 1, 2) is three
    before: float = 0.0  # how much is recorded before the onset
    clips: int = 0  # videos that share a source
    block: int = 0  # trials in a block; where labels belong to blocks, each observer's come in a random order
    order: Literal["unknown", "random", "by class"] = "unknown"
    stimuli_named: bool = True
    absent: float = 0.025  # the share of trials that were never recorded
    aborted: int = 0  # trials that stop a third of the way

    # Responses that are not the effect.
    common: float = 0.0  # the dilation in every class
    own_effect: float = 0.0  # deviation of each observer's own effect
    source_effect: float = 0.0  # deviation of the dilation to each source
    block_effect: float = 0.0  # deviation of the dilation in each block
    fatigue: float = 0.0  # over the session the pupil shrinks by this, and the common dilation fades

    # What else differs in the first class.
    longer: float = 0.0  # its trials
    noisier: float = 1.0  # times the tracker's noise
    blinkier: float = 1.0  # times the blinks
    glance: float | None = None  # degrees that the gaze moves aside, which foreshortens the pupil. None: no gaze
    darker: float | None = None  # its videos, in deviations of `light`. None: the study has no column `luminance`


def schedule(kind: Kind, observers: int, videos: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's class, and its place in its observer's session. Both are (observers, videos)."""
    observer, video = np.indices((observers, videos))
    places = video if kind.order == "unknown" else rng.permuted(video, axis=1)
    if kind.label_belongs_to == "block":
        turn = np.take_along_axis(rng.permuted(video[:, : -(-videos // kind.block)], axis=1), places // kind.block, 1)
    else:
        owners = {"source": video // max(kind.clips, 1), "stimulus": video, "observer": observer}
        turn = owners.get(kind.label_belongs_to, video + observer)
    labels = np.array(kind.turns)[turn % len(kind.turns)]
    if kind.order == "by class":
        places = np.argsort(np.argsort(labels * videos + places, axis=1), axis=1)
    return labels, places


def class_name(label: int) -> str:
    return CLASSES[label] if label < len(CLASSES) else f"posed {label}"
