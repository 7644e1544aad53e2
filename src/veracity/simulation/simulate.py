"""Simulated studies, whose truth is known. Sizes are in millimetres and times in seconds."""

from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from veracity.params import Section
from veracity.simulation.kinds import Kind, class_name, schedule
from veracity.study.study import EYES, Study

RATE = 60
DILATION_RISE = 0.7  # by then a lasting dilation has come 63% of the way
_GAINS = 0.3  # deviation of the logarithm of how strongly an observer responds
_CAMERA = 10  # degrees between the camera and the centre of the screen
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


def simulate(params: DemoParams, kind: Kind | None = None) -> Study:
    """A study that also has the channel `truth`: the eyes' mean without blinks or the tracker's noise."""
    kind = kind or Kind()
    rng = np.random.default_rng(params.seed)
    shortest = params.frames // 2
    longest = params.frames * 3 // 2
    baselines = rng.normal(3.8, 0.5, params.observers).clip(2.5)
    gains = rng.lognormal(0, _GAINS, params.observers)
    anisocoria = rng.normal(0, 0.08, params.observers)
    # Streams of their own, so that adding nuisances or a design to a study leaves the rest of it as it was.
    extra, planning = (np.random.default_rng([params.seed, *name]) for name in (b"nuisances", b"design"))
    onset = round(kind.before * RATE)
    longer = round(kind.longer * RATE)
    time = np.arange(-onset, longest + longer).clip(0) / RATE
    habits = [kind.habit * _wander(len(time), 1.0, extra) for _ in range(params.observers)]
    restlessness = extra.lognormal(0, kind.unevenness, params.observers)
    labels, places = schedule(kind, params.observers, params.videos, planning)
    dilations = _other_dilations(kind, labels, places, planning)
    orienting = 0.08 * _pulse(time, 0.5)
    dilation = rise(time, DILATION_RISE)
    lit = rise(time, 0.5)
    trials: list[dict[str, object]] = []
    traces = []
    for video in range(params.videos):
        video_length = int(rng.integers(shortest, longest + 1))
        own_response = kind.video_effect * _wander(len(time), 0.4, rng)
        if onset:
            own_response *= rise(time, 0.2)  # a video does nothing before it starts
        darkness = extra.normal(0, kind.light)
        for observer in range(params.observers):
            free_length = int(rng.integers(shortest, longest + 1))
            first = labels[observer, video] == 0
            place = int(places[observer, video])
            frames = onset + (video_length if params.length_leak else free_length) + first * longer
            effect = params.effect if first else 0.0
            dark = darkness + first * kind.light * (kind.darker or 0)
            evoked = own_response + dark * lit - orienting + effect * _response(kind, time, rng)
            size = restlessness[observer] * extra.lognormal(0, kind.unevenness)
            level = baselines[observer] + rng.normal(0, size * kind.arousal) + habits[observer]
            level += size * kind.drift * _wander(len(time), 0.6, rng)
            if kind.unrest:
                level += size * kind.unrest * _wander(len(time), 0.15, extra)
            level += dilations[observer, video] * dilation - kind.fatigue * place / params.videos
            truth = (level + gains[observer] * evoked).clip(1.5)
            gaze = np.empty((0, len(time))) if kind.glance is None else _gaze(first * kind.glance, time, planning)
            seen = truth * np.cos(np.radians(np.hypot(gaze[0] + _CAMERA, gaze[1]))) if len(gaze) else truth
            blink_rate = kind.blinks_per_second * (np.exp(8 * effect) if kind.response == "blinks" else 1)
            blink_rate *= kind.blinkier if first else 1
            noise = 0.015 * (kind.noisier if first else 1)
            eyes = _record(seen, anisocoria[observer], blink_rate, noise, rng)
            if rng.random() < kind.absent and observer > 1:
                continue
            if len(trials) < kind.aborted:
                frames = onset + params.frames // 3
            row = _row(kind, observer, video, labels[observer, video], place)
            trials.append(row if kind.darker is None else row | {"luminance": 50 - 100 * dark})
            traces.append([trace[:frames] for trace in (*eyes, truth, *gaze)])
    channels = dict(zip((*EYES, "truth", "x", "y"), zip(*traces, strict=True), strict=False))
    table = pd.DataFrame(trials).assign(onset=onset) if onset else pd.DataFrame(trials)
    covariates = () if kind.darker is None else ("luminance",)
    return Study.of_traces(
        "simulated", RATE, table, channels, covariates=covariates, recorded_rate=RATE, simulated=True
    )


def true_difference(params: DemoParams, kind: Kind, time: np.ndarray) -> np.ndarray:
    """The first class minus the second in the population, for a response that has the same shape in every trial."""
    return params.effect * np.exp(_GAINS**2 / 2) * _response(kind, time.clip(0), np.random.default_rng(params.seed))


def _row(kind: Kind, observer: int, video: int, label: int, place: int) -> dict[str, object]:
    name = f"{'F' if video % 2 else 'T'}{video // 2 + 1}"
    row: dict[str, object] = {
        "observer": f"S{observer + 1:02}",
        "stimulus": name if kind.stimuli_named else "",
        "trial": name,
        "label": class_name(label),
    }
    if kind.order != "unknown":
        row["order"] = place
    if kind.block:
        row["block"] = str(place // kind.block + 1)
    if kind.clips:
        row["source"] = f"A{video // kind.clips + 1}"
    return row


def _other_dilations(kind: Kind, labels: np.ndarray, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(observers, videos): how far each trial dilates for reasons other than the effect."""
    observers, videos = labels.shape
    own = rng.normal(0, kind.own_effect, (observers, 1)) * (labels == 0)
    sources = rng.normal(0, kind.source_effect, (videos,))[np.arange(videos) // max(kind.clips, 1)]
    blocks = np.take_along_axis(rng.normal(0, kind.block_effect, labels.shape), places // max(kind.block, 1), axis=1)
    return kind.common * (np.exp(-3 * places / videos) if kind.fatigue else 1) + own + sources + blocks


def _gaze(glance: float, time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(x and y, frames), in degrees. It wanders, and soon after the onset it moves to a place of its own."""
    target = rng.normal(np.array([[glance], [0]]), 2)
    return target * rise(time, 0.25) + 0.5 * np.array([_wander(len(time), 0.3, rng) for _ in "xy"])


def _response(kind: Kind, time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The shape of the class difference, peaking at about 1."""
    match kind.response:
        case "dilation":
            return rise(time, DILATION_RISE)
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


def rise(time: np.ndarray, rise_time: float) -> np.ndarray:
    return 1 - np.exp(-((time / rise_time) ** 2))


def _pulse(time: np.ndarray, peak: float) -> np.ndarray:
    """The pupil's impulse response, in the gamma form of Hoeks and Levelt (1993)."""
    return (time / peak * np.exp(1 - time / peak)) ** 10.1


def _wander(frames: int, smoothness: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise of deviation 1 that is smooth over `smoothness` seconds."""
    bell = _bell(smoothness)
    return np.convolve(rng.normal(size=frames + len(bell) - 1), bell, "valid")


@cache
def _bell(smoothness: float) -> np.ndarray:
    reach = int(3 * smoothness * RATE)
    bell = np.exp(-((np.arange(-reach, reach + 1) / (smoothness * RATE)) ** 2))
    return bell / np.linalg.norm(bell)


def _record(
    truth: np.ndarray, anisocoria: float, blink_rate: float, noise: float, rng: np.random.Generator
) -> np.ndarray:
    """What a tracker makes of the pupil: (2 eyes, frames), with NaN where it saw nothing."""
    frames = np.arange(len(truth))
    apart = anisocoria + 0.01 * _wander(len(truth), 0.3, rng)
    eyes = truth + np.array([[1], [-1]]) * apart + rng.normal(0, noise, (2, len(truth)))
    for _ in range(rng.poisson(blink_rate * len(truth) / RATE)):
        middle = rng.uniform(0, len(truth))
        half = rng.uniform(0.05, 0.13) * RATE
        # The lid takes a few frames to close and to open, and meanwhile hides part of the pupil.
        visible = ((np.abs(frames - middle) - half) / 3).clip(0, 1)
        eyes *= np.where(visible < 0.25, np.nan, visible)
    eyes[rng.random(eyes.shape) < 0.002] = np.nan
    if rng.random() < 0.02:
        eyes[rng.integers(2), rng.integers(len(truth)) :] = np.nan  # the tracker loses one eye
    return eyes
