"""Fixed shapes made from traces of any length."""

import numpy as np

from veracity.sequences import Sequences, ranges
from veracity.signals.blocks import blocks
from veracity.study.study import Study


def sequences(study: Study, *channels: str) -> Sequences:
    """(frames, channels) for each trial."""
    return Sequences(np.stack([study.channels[name] for name in channels], axis=1, dtype=np.float32), study.offsets)


def to_windows(traces: Sequences, window: int) -> Sequences:
    """(frames, 1) -> (steps, window), with zeros filling the last window."""
    steps = (traces.lengths + window - 1) // window
    offsets = np.concatenate([[0], np.cumsum(steps)])
    values = np.zeros(offsets[-1] * window, np.float32)
    values[ranges(offsets[:-1] * window, traces.lengths)] = traces.values[:, 0]
    return Sequences(values.reshape(-1, window), offsets)


def bin_means(traces: Sequences, edges: np.ndarray) -> np.ndarray:
    """(traces, bins): a one-channel trace's mean between `edges`, which are shares of its length.

    A frame may be split between two bins.
    """
    bins = len(edges) - 1
    means = np.empty((len(traces), bins))
    even = np.array_equal(edges, np.linspace(0, 1, bins + 1))
    for rows, frames in blocks(traces.offsets):
        length = frames.shape[1]
        area = np.zeros((len(rows), length + 2))
        np.cumsum(traces.values[frames, 0], axis=1, dtype=float, out=area[:, 1:-1])
        # Even bins are computed without rounding their shares first, as the saved models' inputs were.
        at = np.linspace(0, length, bins + 1) if even else edges * length
        whole = at.astype(int)
        split_frames = area[:, whole + 1] - area[:, whole]
        sums = np.diff(split_frames * (at - whole) + area[:, whole])
        means[rows] = sums * bins / length if even else sums / np.diff(at)
    return means


def summary_features(pupil: Sequences, eyes: Sequences) -> np.ndarray:
    """(traces, 4): the pupil's mean and deviation, and each eye's change from its first tenth to its last."""
    features = np.empty((len(pupil), 4))
    for rows, frames in blocks(pupil.offsets):
        traces = pupil.values[frames, 0]
        pairs = eyes.values[frames]
        tenth = max(frames.shape[1] // 10, 1)
        changes = pairs[:, -tenth:].mean(axis=1) - pairs[:, :tenth].mean(axis=1)
        features[rows] = np.column_stack([traces.mean(axis=1), traces.std(axis=1), changes])
    return features
