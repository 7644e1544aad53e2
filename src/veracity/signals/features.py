"""Fixed shapes made from traces of any length."""

import numpy as np

from veracity.sequences import Sequences


def to_windows(traces: Sequences, window: int) -> Sequences:
    """(frames, 1) -> (steps, window), with zeros filling the last window."""
    return Sequences.of(np.pad(trace[:, 0], (0, -len(trace) % window)).reshape(-1, window) for trace in traces)


def bin_means(traces: Sequences, bins: int) -> np.ndarray:
    """(traces, bins): the mean of each equal part of a one-channel trace. A frame may be split between two."""
    means = np.empty((len(traces), bins))
    for row, trace in enumerate(traces):
        area = np.concatenate([[0], np.cumsum(trace[:, 0], dtype=float)])
        edges = np.linspace(0, len(trace), bins + 1)
        means[row] = np.diff(np.interp(edges, np.arange(len(area)), area)) * bins / len(trace)
    return means


def summary_features(pupil: Sequences, eyes: Sequences) -> np.ndarray:
    """(traces, 4): the pupil's mean and deviation, and each eye's change from its first tenth to its last."""
    features = np.empty((len(pupil), 4))
    for row, (trace, pair) in enumerate(zip(pupil, eyes, strict=True)):
        tenth = max(len(pair) // 10, 1)
        features[row] = trace.mean(), trace.std(), *(pair[-tenth:].mean(axis=0) - pair[:tenth].mean(axis=0))
    return features
