"""Measures of a trial that have no unit and use no label: its time course, roughness, blinks and lopsidedness."""

from collections.abc import Sequence

import numpy as np

from veracity.signals.dataset import Dataset

_STILL = 1e-5  # of the pupil's size: smaller movements are rounding


def bin_edges(bins: int) -> np.ndarray:
    """As shares of the trial. Bins are narrow near the onset, where responses are quick and line up across trials."""
    return np.linspace(0, 1, bins + 1) ** 2


def measure_trials(dataset: Dataset, bins: int, spans: Sequence[int]) -> np.ndarray:
    """(trials, bins + spans + 2): bin means, the roughness over each span, blinking, and the eyes' difference."""
    study_size = dataset.cleaned.values.mean(dtype=float)
    measures, edges = np.empty((len(dataset.cleaned), bins + len(spans) + 2)), bin_edges(bins)
    for row, (eyes, repaired) in enumerate(zip(dataset.cleaned, dataset.repaired, strict=True)):
        left, right = eyes.T.astype(float) / study_size
        pupil, frames = (left + right) / 2, len(eyes)
        area = np.concatenate([[0], np.cumsum(pupil - 1)])
        course = np.diff(np.interp(edges * frames, np.arange(frames + 1), area)) / np.diff(edges * frames)
        roughness = [_roughness(area / pupil.mean(), span) for span in spans]
        # A blink takes both eyes at once. The root evens out the variance of what is nearly a count.
        blinking = np.sqrt(np.mean(repaired == 1))
        measures[row] = *course, *roughness, blinking, np.mean(left - right) / pupil.mean()
    return measures


def relative_to_observer(measures: np.ndarray, observers: np.ndarray, bins: int, prior_trials: float) -> np.ndarray:
    """Each measure less its observer's mean, with the time course in units of that observer's own deviation.

    A few trials say little about a deviation, so the study's counts for `prior_trials` more.
    """
    _, observers, counts = np.unique(observers, return_inverse=True, return_counts=True)
    centred = measures - (group_sums(measures, observers, len(counts)) / counts[:, None])[observers]
    squares = np.square(centred[:, :bins]).mean(axis=1)
    variances = (np.bincount(observers, squares) + prior_trials * squares.mean()) / (counts + prior_trials)
    centred[:, :bins] /= np.sqrt(variances + _STILL**2)[observers, None]
    return centred


def group_sums(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """(rows, columns) -> (count, columns)."""
    columns = values.shape[1]
    cells = groups[:, None] * columns + np.arange(columns)
    return np.bincount(cells.ravel(), values.ravel(), count * columns).reshape(count, columns)


def _roughness(area: np.ndarray, span: int) -> float:
    """The log power of the bend between three neighbouring means of `span` frames, from the trace's running sum."""
    span = min(span, (len(area) - 1) // 4)
    if not span:
        return 0.0
    means = (area[span:] - area[:-span]) / span
    bends = means[2 * span :] - 2 * means[span:-span] + means[: -2 * span]
    return float(np.log(np.square(bends).mean() + _STILL**2))
