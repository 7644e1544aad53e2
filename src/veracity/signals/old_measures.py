"""Measures of a trial that have no unit and use no label: its time course, roughness, blinks and lopsidedness."""

from collections.abc import Sequence

import numpy as np

from veracity.signals.blocks import blocks
from veracity.signals.features import bin_means, sequences
from veracity.study.study import EYES, Study

_STILL = 1e-5  # of the pupil's size: smaller movements are rounding


def bin_edges(bins: int) -> np.ndarray:
    """As shares of the trial. Bins are narrow near the onset, where responses are quick and line up across trials."""
    return np.linspace(0, 1, bins + 1) ** 2


def measure_trials(study: Study, bins: int, spans: Sequence[int], size: float | None = None) -> np.ndarray:
    """(trials, bins + spans + 2): bin means, the roughness over each span, blinking, and the eyes' difference."""
    eyes, measures = sequences(study, *EYES).values, np.empty((len(study), bins + len(spans) + 2))
    size = size or eyes.mean(dtype=float)
    course = sum(bin_means(sequences(study, eye), bin_edges(bins)) for eye in EYES)
    measures[:, :bins] = course / (2 * size) - 1
    for rows, frames in blocks(study.offsets):
        left, right = np.moveaxis(eyes[frames].astype(float), -1, 0) / size
        pupil = (left + right) / 2
        level = pupil.mean(axis=1)
        areas = np.pad(np.cumsum(pupil - 1, axis=1), [(0, 0), (1, 0)]) / level[:, None]
        # A blink takes both eyes at once. The root evens out the variance of what is nearly a count.
        blinking = np.sqrt(np.mean(study.channels["repaired"][frames] == 1, axis=1))
        roughness = [_roughness(areas, span) for span in spans]
        measures[rows, bins:] = np.column_stack([*roughness, blinking, np.mean(left - right, axis=1) / level])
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


def _roughness(areas: np.ndarray, span: int) -> np.ndarray:
    """The log power of the bend between three neighbouring means of `span` frames, from the traces' running sums."""
    span = min(span, (areas.shape[1] - 1) // 4)
    if not span:
        return np.zeros(len(areas))
    means = (areas[:, span:] - areas[:, :-span]) / span
    bends = means[:, 2 * span :] - 2 * means[:, span:-span] + means[:, : -2 * span]
    return np.log(np.square(bends).mean(axis=1) + _STILL**2)
