"""Studies of any design, made by planting known responses in real trials. Sizes are in mm, and times in seconds."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

import veracity as vr
from benchmarks.common import cleaned_real
from veracity.simulation.kinds import Kind
from veracity.simulation.simulate import RATE, rise

REAL = ("memory", "flash-lag", "cueing")
SIMULATED = "simulated"
BEFORE, AFTER = 12, 150  # frames
TIME = np.arange(-BEFORE, AFTER) / RATE


def lasting(time=TIME, latency=0.25):
    return rise((time - latency).clip(0), 0.5)


def passing(time=TIME):
    """The pupil's impulse response (Hoeks and Levelt 1993)."""
    scaled = time.clip(0) / 0.93
    return (scaled * np.exp(1 - scaled)) ** 10.1


@cache
def sessions(source):
    """For each observer, their cleaned traces, scaled to a usual size of 4 mm."""
    if source == SIMULATED:
        kind = Kind("trial", before=BEFORE / RATE, video_effect=0, unevenness=0.2)
        demo = {"observers": 30, "videos": 200, "frames": 2 * AFTER, "effect": 0, "seed": 1}
        study = vr.clean(vr.simulate({"demo": demo}, kind))
    else:
        study = cleaned_real(source)
    pupil = ((study.channels["left"] + study.channels["right"]) / 2).reshape(len(study), -1)
    frames = study.trials["onset"].iloc[0] + np.arange(-BEFORE, AFTER)
    pupil = pupil.take(frames, axis=1, mode="clip")
    if source == "cueing":  # areas
        pupil = np.sqrt(pupil)
    found = [pupil[rows] for rows in study.trials.groupby("observer").indices.values()]
    return [4 * traces / np.median(traces) for traces in found]


def draw_traces(source, counts, rng):
    """So many trials of each observer. Where the source has too few people, one gives other trials as a second."""
    people = [traces for traces in sessions(source) if len(traces) >= max(max(counts), 2 * np.median(counts))]
    shuffled = [people[at][rng.permutation(len(people[at]))] for at in rng.permutation(len(people))]
    drawn = []
    for observer, count in enumerate(counts):
        turn, person = divmod(observer, len(shuffled))
        drawn.append(shuffled[person][-count:] if turn else shuffled[person][:count])
    return np.vstack(drawn)


@dataclass
class Planted:
    """A study in the making. `truth` is the first term's size at each of TIME, in the population."""

    trials: pd.DataFrame
    pupil: np.ndarray
    truth: np.ndarray
    lengths: np.ndarray | None = None
    gaze: np.ndarray | None = None

    @classmethod
    def of(cls, source, rng, counts=(40,) * 20):
        """Two classes, `a` and `b`, in a random order within each observer."""
        observer = np.repeat(np.arange(len(counts)), counts)
        order = np.concatenate([np.arange(count) for count in counts])
        label = np.concatenate([rng.permutation(np.arange(count) % 2) for count in counts])
        trials = pd.DataFrame({"observer": observer, "order": order, "label": np.array(["a", "b"])[label]})
        return cls(trials, draw_traces(source, counts, rng), np.zeros(len(TIME)))

    @property
    def first(self):
        return (self.trials["label"] == "a").to_numpy()

    def by(self, column, values):
        """Each trial's entry among `values`, by its number in a column."""
        return values[self.trials[column].to_numpy()]

    def add(self, sizes, shape):
        self.pupil = self.pupil + np.outer(sizes, shape)

    def add_effect(self, size, shape, rng, spread=0.3):
        """To the first class. Each observer's own size varies by `spread` of it."""
        own = self.by("observer", rng.normal(size, abs(size) * spread, self.trials["observer"].max() + 1))
        self.add(own * self.first, shape)
        self.truth = self.truth + size * shape

    def study(self):
        lengths = np.full(len(self.pupil), len(TIME)) if self.lengths is None else self.lengths
        channels = {"left": self.pupil} | ({} if self.gaze is None else {"x": self.gaze})
        traces = {name: [row[:end] for row, end in zip(rows, lengths, strict=True)] for name, rows in channels.items()}
        names = {
            column: self.trials[column].astype(str) for column in ("observer", "stimulus") if column in self.trials
        }
        trials = self.trials.assign(**names, trial=self.trials["order"].astype(str), onset=BEFORE)
        return vr.Study.of_traces("planted", RATE, trials, traces)
