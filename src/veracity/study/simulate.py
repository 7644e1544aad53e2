"""Simulated studies, whose truth is known. Sizes are in millimetres and times in seconds."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from veracity.params import Section
from veracity.study.study import EYES, Study

RATE = 60
CLASSES = ("genuine", "posed")
_MOST_SAMPLES = 15_000_000


class DemoParams(Section):
    seed: int = Field(ge=0)
    effect: float = Field(ge=-1, le=1)
    length_leak: bool
    observers: int = Field(ge=2, le=2000)
    videos: int = Field(ge=4, le=1000)
    frames: int = Field(ge=20, le=20_000)

    @model_validator(mode="after")
    def _fits_in_a_workbook(self) -> Self:
        if self.observers * self.videos * self.frames > _MOST_SAMPLES:
            raise ValueError(f"observers × videos × frames should be at most {_MOST_SAMPLES:,}")
        return self


@dataclass(frozen=True)
class Kind:
    """What sort of study it is. The defaults are the demo's; benchmarks vary them."""

    label_belongs_to: Literal["stimulus", "observer", "trial"] = "stimulus"
    response: Literal["dilation", "ramp", "transient", "wave", "tonic", "oscillation", "blinks"] = "dilation"
    video_effect: float = 0.05  # deviation of each video's own response
    drift: float = 0.09  # deviation of the slow wandering within a trial
    arousal: float = 0.12  # deviation of an observer's level from trial to trial
    blinks_per_second: float = 0.25
    light: float = 0.0  # deviation of the lasting response to each video's brightness
    habit: float = 0.0  # deviation of the response that an observer gives to every video
    unrest: float = 0.0  # deviation of the quick wandering within a trial
    unevenness: float = 0.0  # deviation of the logarithm of the wandering's size, by observer and again by trial


def simulate(params: DemoParams, kind: Kind | None = None) -> Study:
    """A study that also has the channel `truth`: the eyes' mean without blinks or the tracker's noise."""
    kind = kind or Kind()
    rng = np.random.default_rng(params.seed)
    shortest, longest = params.frames // 2, params.frames * 3 // 2
    baselines = rng.normal(3.8, 0.5, params.observers).clip(2.5)
    gains = rng.lognormal(0, 0.3, params.observers)
    anisocoria = rng.normal(0, 0.08, params.observers)
    # A stream of their own, so that adding these nuisances to a study leaves the rest of it as it was.
    extra = np.random.default_rng([params.seed, *b"nuisances"])
    habits = [kind.habit * _wander(longest, 1.0, extra) for _ in range(params.observers)]
    restlessness = extra.lognormal(0, kind.unevenness, params.observers)
    time = np.arange(longest) / RATE
    trials, traces = [], []
    for video in range(params.videos):
        video_length = int(rng.integers(shortest, longest + 1))
        own_response = kind.video_effect * _wander(longest, 0.4, rng)
        own_response += extra.normal(0, kind.light) * (1 - np.exp(-((time / 0.5) ** 2)))
        for observer in range(params.observers):
            free_length = int(rng.integers(shortest, longest + 1))
            frames = video_length if params.length_leak else free_length
            posed = {"stimulus": video, "observer": observer, "trial": video + observer}[kind.label_belongs_to] % 2
            effect = 0.0 if posed else params.effect
            evoked = own_response - 0.08 * _pulse(time, 0.5) + effect * _response(kind, time, rng)
            size = restlessness[observer] * extra.lognormal(0, kind.unevenness)
            level = baselines[observer] + rng.normal(0, size * kind.arousal) + habits[observer]
            level += size * kind.drift * _wander(longest, 0.6, rng)
            if kind.unrest:
                level += size * kind.unrest * _wander(longest, 0.15, extra)
            truth = (level + gains[observer] * evoked).clip(1.5)
            blink_rate = kind.blinks_per_second * (np.exp(8 * effect) if kind.response == "blinks" else 1)
            left, right = _record(truth, anisocoria[observer], blink_rate, rng)
            absent = rng.random() < 0.025
            if absent and observer > 1:
                continue
            name = f"{'F' if video % 2 else 'T'}{video // 2 + 1}"
            trials.append({"observer": f"S{observer + 1:02}", "stimulus": name, "trial": name, "label": CLASSES[posed]})
            traces.append((left[:frames], right[:frames], truth[:frames]))
    channels = dict(zip((*EYES, "truth"), zip(*traces, strict=True), strict=True))
    return Study.of_traces("simulated", RATE, pd.DataFrame(trials), channels, recorded_rate=RATE, simulated=True)


def _response(kind: Kind, time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The shape of the class difference, peaking at about 1."""
    match kind.response:
        case "dilation":
            return 1 - np.exp(-((time / 0.7) ** 2))
        case "ramp":
            return time / time[-1]
        case "transient":
            return _pulse(time, 0.6)
        case "wave":
            return _pulse(time, time[-1] * rng.uniform(0.15, 0.3))  # its latency varies from trial to trial
        case "tonic":
            return np.ones_like(time)
        case "oscillation":
            return 0.5 * np.sin(2 * np.pi * (2 * time + rng.random()))
        case "blinks":
            return np.zeros_like(time)


def _pulse(time: np.ndarray, peak: float) -> np.ndarray:
    """The pupil's impulse response, in the gamma form of Hoeks and Levelt (1993)."""
    return (time / peak * np.exp(1 - time / peak)) ** 10.1


def _wander(frames: int, smoothness: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise of deviation 1 that is smooth over `smoothness` seconds."""
    reach = int(3 * smoothness * RATE)
    bell = np.exp(-((np.arange(-reach, reach + 1) / (smoothness * RATE)) ** 2))
    return np.convolve(rng.normal(size=frames + 2 * reach), bell / np.linalg.norm(bell), "valid")


def _record(truth: np.ndarray, anisocoria: float, blink_rate: float, rng: np.random.Generator) -> np.ndarray:
    """What a tracker makes of the pupil: (2 eyes, frames), with NaN where it saw nothing."""
    frames = np.arange(len(truth))
    apart = anisocoria + 0.01 * _wander(len(truth), 0.3, rng)
    eyes = truth + np.array([[1], [-1]]) * apart + rng.normal(0, 0.015, (2, len(truth)))
    for _ in range(rng.poisson(blink_rate * len(truth) / RATE)):
        middle, half = rng.uniform(0, len(truth)), rng.uniform(0.05, 0.13) * RATE
        # The lid takes a few frames to close and to open, and meanwhile hides part of the pupil.
        visible = ((np.abs(frames - middle) - half) / 3).clip(0, 1)
        eyes *= np.where(visible < 0.25, np.nan, visible)
    eyes[rng.random(eyes.shape) < 0.002] = np.nan
    if rng.random() < 0.02:
        eyes[rng.integers(2), rng.integers(len(truth)) :] = np.nan  # the tracker loses one eye
    return eyes
